// Turns addresses into a module's id and an address within it, and defines those ids. Signal-safe.
#pragma once

#include "runtime/modules/module_table.hpp"
#include "runtime/recorder/recorder.hpp"
#include "runtime/stacks/word_table.hpp"

namespace shim::stacks {

class ModuleIds {
 public:
  // A word of a stack record.
  uint64_t locate(capture::Recorder& recorder, modules::ModuleFinder& finder, uintptr_t address);

  // For a new capture, and for when a library may have taken the place of another.
  void forget() { entries_.clear(); }

 private:
  uint32_t id_of(capture::Recorder& recorder, const modules::Module& module);

  WordTable<2048> entries_{};  // a hash of a module's place and fingerprint, and its id
};

}  // namespace shim::stacks
