// The TIME and SIZE of a flag. Each throws an Error that names the flag.
#pragma once

#include <cstdint>
#include <string>

namespace shim::ctl {

// In nanoseconds. It needs a unit, unless it is 0.
int64_t parse_time(const char* flag, const std::string& text);

// In bytes. It needs a unit; K, M and G alone are KiB, MiB and GiB.
int64_t parse_size(const char* flag, const std::string& text);

}  // namespace shim::ctl
