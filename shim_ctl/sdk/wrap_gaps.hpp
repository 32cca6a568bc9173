// What a library exports and the wrapped headers lack.
#pragma once

#include "base/json.hpp"

namespace shim::ctl {

// Makes the summary's "not_in_headers" of the generator's "header_of". It is absent unless
// every library is found.
void find_header_gaps(const Strings& libraries, const Json& overlay, Json& summary);

// A few lines, however many functions there are.
void print_header_gaps(const Json& summary);

}  // namespace shim::ctl
