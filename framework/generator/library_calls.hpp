// The library's functions that rules call. An adapter does not link its library.
#pragma once

#include <clang-c/Index.h>

#include "generator/model.hpp"

namespace shim::generator {

std::vector<LibraryCall> find_library_calls(const std::vector<CXCursor>& cursors,
                                            const Json& overlay);

// The names behind shim_bindings: the wrapped functions, then those that rules only call.
Strings bound_names(const Model& model);

// Appends to `bindings` the rows of the latter, and returns the code that makes plain calls link.
std::string emit_library_calls(const std::string& api, const Model& model, std::string& bindings);

}  // namespace shim::generator
