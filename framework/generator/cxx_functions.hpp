// The functions and methods of C++ headers, as functions of C that have their symbols.
#pragma once

#include "generator/clang_types.hpp"

namespace shim::generator {

// Source that must follow the headers before their functions can be read.
std::string cxx_questions(const std::vector<CXCursor>& declarations, const Json& overlay);

void read_cxx_functions(const std::vector<CXCursor>& declarations, const Json& overlay,
                        Model& model);

}  // namespace shim::generator
