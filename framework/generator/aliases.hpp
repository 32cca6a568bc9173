// The symbols that a call of a function becomes in a program that is built with other flags.
#pragma once

#include <clang-c/Index.h>

#include "generator/model.hpp"

namespace shim::generator {

// `cursors` are the declarations of the same headers, read with such flags.
void add_aliases(const std::vector<CXCursor>& cursors, const Json& overlay, Model& model);

// After that: __printf_chk passes its arguments to __vprintf_chk, as printf does to vprintf.
void pair_variadic_aliases(const Json& overlay, Model& model);

}  // namespace shim::generator
