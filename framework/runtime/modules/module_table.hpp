// Finds the module at an address. Lock-free and signal-safe.
//
// The process's table starts empty, and keeps what has been found in the loader's list. Nothing
// tells of what glibc unloads for itself, so an entry is checked before its module is read.
#pragma once

#include <array>

#include "runtime/modules/loader_list.hpp"

namespace shim::modules {

// For one stack or one question: it checks each entry only once.
class ModuleFinder {
 public:
  // A check is a system call. It is spared for a caller that reads nothing in the module, if the
  // table is told of each dlclose.
  enum class Use { kReading, kNaming };

  explicit ModuleFinder(Use use = Use::kReading) : use_(use) {}

  // Valid until the next call.
  const Region& region_at(uintptr_t address) {
    return last_.module.contains(address) ? last_ : look_up(address);
  }

  // Null if there is none.
  const Module* at(uintptr_t address) {
    return region_at(address).is_module() ? &last_.module : nullptr;
  }

 private:
  const Region& look_up(uintptr_t address);

  Use use_;
  Region last_;
  std::array<uint64_t, 8> checked_{};  // fingerprints, each with its region's start
  size_t checked_count_ = 0;
};

// Call after a library is loaded and after each dlclose, or never. The argument says whether one
// has been unloaded since the last call.
void notice_change(bool follows_unloading);

// Grows whenever an earlier answer may have become wrong.
uint64_t change_count();

}  // namespace shim::modules
