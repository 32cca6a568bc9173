// Notices that a function is called whose signature is not known, and changes nothing about the
// call.
#pragma once

#include "arch/stubs.hpp"
#include "base/unseen.hpp"
#include "runtime/recorder/run_files.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

// The result's wrapper is null once all wires are in use. The caller keeps threads apart.
Redirect lay_wire(const arch::Wire& wire);

// A call through the result makes the report name `unseen`. For `only_for`, see arch::Wire.
Redirect lay_tripwire(Unseen unseen, int32_t only_for = 0);

// Disarms them all. A later attach gets the same ones for the same functions.
void release_tripwires();

// For libc: syscall(2), by which programs without liburing begin to use io_uring.
Redirects io_uring_tripwire();
Unseen unseen_io_uring();

void note_unseen(const capture::RunFiles& run, const Unseen& unseen);

}  // namespace shim
