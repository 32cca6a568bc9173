// The code that a thread of another process runs for shim_ctl, and the memory that they share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <string_view>

namespace shim::arch {

// The code loads `library` and calls its `function` with this, in a new thread if `create_thread`
// is set. The borrowed thread's stack lies just below. If nobody takes that thread back within
// `patience`, it returns to the program by itself.
struct alignas(64) Errand {
  std::array<uint64_t, 5> return_frame;
  uint64_t signal_mask;
  std::array<uint64_t, 15> registers;

  // Of libc, in that process.
  uintptr_t errno_location;
  uintptr_t create_thread;
  uintptr_t detach_thread;
  uintptr_t open_library;
  uintptr_t find_symbol;
  uintptr_t loader_error;       // or 0
  int64_t loader_error_offset;  // from errno to what dlerror has in store, or 0
  uint64_t open_flags;

  uint64_t is_thread_free;  // the borrowed one has done its part
  uint64_t is_done;
  uint64_t is_thread_back;
  int64_t pid;  // a forked child has a copy of all this
  uint64_t new_thread;
  int64_t thread_failure;  // an errno
  timespec patience;

  alignas(64) std::array<char, 64> function;
  std::array<char, 1024> reply;  // the function's, or the loader's
  std::array<char, 4096> library;
  std::array<char, 16384> vectors;
  std::array<char, 128 << 10> request;
};

// It runs at any address.
std::string_view errand_code();

}  // namespace shim::arch
