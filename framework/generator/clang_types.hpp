// From libclang's view of a type to the model's.
#pragma once

#include <clang-c/Index.h>

#include "generator/model.hpp"

namespace shim::generator {

std::string take(CXString text);

// The direct children, in order.
std::vector<CXCursor> children_of(CXCursor parent);

std::string file_of(CXCursor cursor);

// Its source text, before macros are expanded.
Strings tokens_of(CXCursor cursor);

// Also of a template's instance, which has no children.
std::vector<CXCursor> fields_of(CXType record);

bool is_reference(CXType canonical);

// Whether such a vector travels in a register depends on the flags that the library was built with.
bool holds_wide_vector(CXType type);

// As memory holds it, with no declaration.
Type describe_stored(CXType type);

// As a parameter or result holds it. Throws an Error that says why a wrapper cannot pass it on.
Type describe_passed(CXType type);

}  // namespace shim::generator
