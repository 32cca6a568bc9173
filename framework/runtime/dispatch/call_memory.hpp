// A thread's stack of memory for its calls in progress. It works in a signal handler.
#pragma once

#include <cstddef>

namespace shim {

// All zero bytes are an empty one.
class CallMemory {
 public:
  using Mark = char*;

  // Aligned to 16 bytes. Null if there is no more.
  void* allocate(size_t bytes);

  Mark mark() const { return top_; }
  // Frees what came after the mark; with null, everything.
  void release(Mark mark);
  // Also what it keeps for later calls.
  void unmap();

 private:
  struct alignas(16) Block {
    Block* previous;
    size_t bytes;

    char* begin() { return reinterpret_cast<char*>(this + 1); }
    char* end() { return reinterpret_cast<char*>(this) + bytes; }
  };

  Block* block_;
  Block* spare_;  // so that a run of calls makes no system call
  char* top_;
};

}  // namespace shim
