// The signatures of a library's exported functions, from its DWARF or that of its debug file.
#pragma once

#include "base/json.hpp"

namespace shim::signatures {

// `wanted` lists objects with a "symbol" and its "address". The result has "types", and "functions"
// in that order, with null for any whose signature is not certain. runtime/dispatch/signatures.cpp
// reads it. Throws an Error if the file is no ELF file.
Json read_signatures(const Path& library, const Json& wanted);

}  // namespace shim::signatures
