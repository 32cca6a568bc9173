// Turns addresses into a module's id and an address within it, and defines those ids. Signal-safe.
#pragma once

#include <dlfcn.h>

#include "runtime/recorder/recorder.hpp"
#include "runtime/stacks/word_table.hpp"

namespace shim::stacks {

class ModuleIds {
 public:
  // A word of a stack record.
  uint64_t locate(capture::Recorder& recorder, uintptr_t address);

  // For a new capture, and for when a library may have taken the place of another.
  void forget() { entries_.clear(); }

 private:
  uint32_t id_of(capture::Recorder& recorder, const dl_find_object& module);

  WordTable<2048> entries_{};  // the number of a module's first page, and its id
};

}  // namespace shim::stacks
