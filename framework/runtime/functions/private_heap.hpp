// Lets ordinary code, which allocates, run in a signal handler or within the program's allocator.
#pragma once

#include "runtime/redirect/loaded_object.hpp"

namespace shim::functions {

// From now on that library's calls of malloc and its kin come here first. False if the kernel
// refuses.
bool route_allocations(const LoadedObject& library);

// Runs `work` on a stack of our own, with such allocations served from a heap of our own, and in
// the C locale, since libc allocates for others. False if memory has run out. The caller keeps
// threads and signals away.
bool run_privately(void (*work)(void*), void* data);

template <class Work>
bool run_privately(Work work) {
  return run_privately([](void* data) { (*static_cast<Work*>(data))(); }, &work);
}

}  // namespace shim::functions
