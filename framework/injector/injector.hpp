// Has another process call a function of a library, at a moment when that is safe.
//
// One thread is borrowed. If the process has others, it only starts a new one for the work, which
// may then wait for any lock. A process with one thread gets no second, as glibc would be slower
// for good.
#pragma once

#include <sys/types.h>

#include "base/files.hpp"

namespace shim::injector {

struct Task {
  std::string library;
  std::string_view function;  // takes an arch::Errand
  std::string request;
  bool may_load;  // or else the library must be there already
};

// Returns the function's reply, or the loader's message. Throws an Error that says what would help.
std::string run_in(pid_t pid, const Task& task);

}  // namespace shim::injector
