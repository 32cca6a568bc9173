// An API whose runtime reports each call by an id, with the arguments in a struct. Only its
// descriptions are generated, for an adapter that is written by hand.
#pragma once

#include "generator/clang_types.hpp"

namespace shim::generator {

// One function for each enumerator that the overlay's "callbacks" select.
std::vector<Function> read_callbacks(const std::vector<CXCursor>& cursors, const Json& overlay);

// The definitions of shim_callback_binding and shim_callback_count, if the model has such
// functions.
std::string emit_callback_lookup(const Model& model);

}  // namespace shim::generator
