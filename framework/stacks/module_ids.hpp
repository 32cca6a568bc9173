// Turns addresses into a module's id and an address within it, and defines those ids. Signal-safe.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "trace/recorder.hpp"

namespace shim::stacks {

class ModuleIds {
 public:
  // A word of a stack record.
  uint64_t locate(capture::Recorder& recorder, uintptr_t address);

  // For a new capture, and for when a library may have taken the place of another.
  void forget();

 private:
  uint32_t id_of(capture::Recorder& recorder, const dl_find_object& module);

  // The number of a module's first page, and its id.
  std::array<std::atomic<uint64_t>, 2048> entries_{};
};

}  // namespace shim::stacks
