// Notices that a function is called whose signature is not known, and changes nothing about the
// call.
#pragma once

#include "base/unseen.hpp"
#include "runtime/recorder/run_files.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

// A call through the result makes the report name `unseen`. Its wrapper is null once all wires are
// in use. The caller keeps threads apart.
Redirect lay_tripwire(Unseen unseen);

// For libc: syscall(2), by which programs without liburing begin to use io_uring.
Redirects io_uring_tripwire();
Unseen unseen_io_uring();

// Works in a signal handler.
void report_tripped_wires(const capture::RunFiles& run);

void note_unseen(const capture::RunFiles& run, const Unseen& unseen);

}  // namespace shim
