// The process's service behind <shim/stack.h>.
#pragma once

#include <shim/onlooker.h>
#include <shim/stack.h>

#include <span>

namespace shim::capture {
class Recorder;
}

namespace shim::stacks {

uint32_t unwind(const void* signal_context, std::span<uintptr_t> addresses);
void write(capture::Recorder& recorder, shim_writer& writer, std::span<const uintptr_t> addresses);

// See shim_onlooker.unwind.
uint32_t unwind(const shim_sleeper& sleeper, std::span<uintptr_t> addresses);

// See unwind.hpp.
bool meets_signal_frame(uintptr_t limit);

// Leaves the frames of the library at that address out of stacks.
void hide_library(const void* address);

// Call before a new library's code runs, and after each dlclose, with the number unloaded so far.
void notice_library(uint64_t unloads);

void begin_capture();

}  // namespace shim::stacks
