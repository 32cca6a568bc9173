// Numbers as people read them.
#pragma once

#include <cstdint>
#include <string>

namespace shim {

std::string show_count(uint64_t count);
std::string show_duration(int64_t nanoseconds);
std::string show_bytes(uint64_t bytes);
std::string show_percent(int64_t part, int64_t whole);

// A time since the run's start, exact enough for --from and --to.
std::string show_moment(int64_t time_ns);

// As in "1 process" and "2,000 processes".
std::string count_of(uint64_t count, const char* singular, const char* plural);

}  // namespace shim
