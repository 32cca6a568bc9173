// Runs the body of a driver's callback, which may come on one of the program's threads.
#pragma once

#include <cerrno>
#include <shim/host.hpp>

namespace device_trace {

template <class Body>
void run_unnoticed(const shim::Host& host, Body body) {
  const int error_number = errno;
  const shim::Unintercepted unintercepted(host);
  shim::contain(host.raw(), body);
  errno = error_number;
}

}  // namespace device_trace
