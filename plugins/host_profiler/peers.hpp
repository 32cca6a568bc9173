// A socket's name, which the connections with one peer share. It works in a signal handler.
#pragma once

#include <span>

namespace host_profiler {

// Writes it over `name`. False if it may yet change, as while the socket connects.
bool name_socket(int descriptor, std::span<char> name);

}  // namespace host_profiler
