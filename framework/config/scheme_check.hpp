// The rules that a scheme itself must keep.
#pragma once

#include "config/problems.hpp"

namespace shim {

void check_scheme(const Json& document, const Place& place, Problems& problems);

// Letters, digits, '_' and '-': safe in a dotted path, a list and a file name.
bool is_identifier(std::string_view text);

}  // namespace shim
