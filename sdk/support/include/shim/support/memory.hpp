// Memory for code that runs inside somebody else's program.
#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace shim {

// Zeroed pages that never count against what the program may lock, also after mlockall. Null if
// there are none. It works in a signal handler, and munmap frees them.
inline void* map_unlocked(size_t bytes, int flags = 0) {
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (page == MAP_FAILED) {
    return nullptr;
  }
  munlock(page, 1);  // and a mapping that is stretched stays as it is
  void* pages = mremap(page, 1, bytes, MREMAP_MAYMOVE);
  if (pages == MAP_FAILED) {
    munmap(page, 1);
    return nullptr;
  }
  return pages;
}

}  // namespace shim
