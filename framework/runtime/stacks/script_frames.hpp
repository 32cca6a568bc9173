// The frames that interpreters have on the calling thread, to be put among the native ones.
// Signal-safe.
#pragma once

#include <shim/scripts.h>
#include <shim/stack.h>

#include <array>
#include <span>

namespace shim::stacks {

class PageCopies;

class ScriptFrames : private shim_script_walk {
 public:
  // See shim_scripts.
  static bool add_source(const shim_script_source* source);
  static bool has_sources();

  // Reads the innermost ones. With `copies`, they are those of the thread with that handle.
  ScriptFrames(size_t most, bool is_struck, uintptr_t handle = 0, PageCopies* copies = nullptr);

  bool is_interpreter(uintptr_t address) const;

  // Stores the next frames, as far as their places lie from `low` up to `high`. Returns how many.
  uint32_t take(uintptr_t low, uintptr_t high, std::span<uintptr_t> addresses);

 private:
  struct Placed {
    uintptr_t place;
    uint64_t word;
  };

  bool read_own(uintptr_t address, void* to, size_t bytes);
  bool insert(Placed frame);

  std::array<Placed, SHIM_MAX_STACK_FRAMES> frames_;
  std::array<uintptr_t, 64> readable_ends_{};  // of pages
  uintptr_t heap_end_ = 0;
  size_t most_;
  PageCopies* copies_;
  size_t count_ = 0;
  size_t next_ = 0;
  uint32_t running_sources_ = 0;  // a bit for each
};

}  // namespace shim::stacks
