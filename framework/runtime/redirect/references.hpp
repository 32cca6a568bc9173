// The words of a loaded object that the loader has filled with symbols' addresses.
#pragma once

#include <cerrno>
#include <cstring>

#include "arch/elf.hpp"
#include "base/text.hpp"
#include "runtime/redirect/loaded_object.hpp"

namespace shim {

// A word of an object's tables. The sanitizer forbids those that describe its own variables.
[[gnu::no_sanitize_address]] inline uint64_t stored_at(const void* address) {
  uint64_t word = 0;
  __builtin_memcpy(&word, address, sizeof word);
  return word;
}

inline void apply_or_throw(const LoadedObject& object, const std::vector<Patch>& patches) {
  if (!object.apply(patches)) {
    throw Error("cannot change the tables of {}: {}", object.path(), std::strerror(errno));
  }
}

// The patches that give each the address that `change` returns for its address and symbol's index.
template <class Change>
std::vector<Patch> changed_references(const LoadedObject& object, Change change) {
  std::vector<Patch> patches;
  for (const auto relocations : {object.data_relocations(), object.call_relocations()}) {
    for (const Elf64_Rela& relocation : relocations) {
      if (!arch::stores_address(ELF64_R_TYPE(relocation.r_info))) {
        continue;
      }
      auto* slot = reinterpret_cast<void*>(object.base() + relocation.r_offset);
      const uintptr_t target = stored_at(slot);
      if (const uintptr_t changed = change(target, ELF64_R_SYM(relocation.r_info));
          changed != target) {
        patches.push_back({slot, changed});
      }
    }
  }
  return patches;
}

}  // namespace shim
