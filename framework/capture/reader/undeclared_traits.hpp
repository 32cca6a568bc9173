// Traits that are guessed from a function's name.
#pragma once

#include <cstdint>

namespace shim {

// For a function whose source declares no traits: a capture of format 1, an adapter or an overlay
// without them, or another tool's trace. `kind` is a shim_kind.
uint64_t undeclared_traits(const char* api, const char* name, uint16_t kind);

}  // namespace shim
