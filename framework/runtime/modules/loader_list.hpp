// Reads the list of modules that the loader keeps for debuggers, without the loader's lock.
//
// The loader may be changing the list, in another thread or under the signal handler that asks. So
// each link is probed before it is followed, and believed only if the module's own headers agree.
#pragma once

#include "runtime/modules/module.hpp"

namespace shim::modules {

// A module, or the gap between two, and how to tell later whether it is still there.
struct Region {
  enum class Kind : uint64_t {
    kUnsure,   // no module was found, but the list was changing
    kGap,      // its fingerprint is of the list's end, where new modules are added
    kLasting,  // a module that came with the program
    kPassing   // one that may be unloaded
  };

  bool is_module() const { return kind == Kind::kLasting || kind == Kind::kPassing; }

  Module module{};
  Kind kind = Kind::kUnsure;
  uintptr_t last_link = 0;  // for a gap
};

// Takes a system call for each library that may be unloaded.
Region region_in_list(uintptr_t address);

// Takes up to two system calls.
bool is_still_there(const Region& region);

// As the loader has it: empty for the program. Null if the module has gone.
const char* name_of(const Module& module);

}  // namespace shim::modules
