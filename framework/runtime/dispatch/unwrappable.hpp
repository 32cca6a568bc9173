// Exported functions that must not be called from a stub.
#pragma once

#include <string_view>

namespace shim {

// Why not, as in "they return twice". Null for any other function.
const char* why_unwrappable(std::string_view symbol);

}  // namespace shim
