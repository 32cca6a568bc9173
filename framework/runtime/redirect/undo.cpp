#include "runtime/redirect/undo.hpp"

#include <cstring>
#include <map>

#include "arch/elf.hpp"

namespace shim {
namespace {

struct UndoLog {
  struct Change {
    uint64_t original;
    uint64_t latest;
  };

  std::map<void*, Change> changes;
  std::map<uint64_t, const shim_any_function*> reals;  // by wrapper
};

UndoLog* undo_log = nullptr;

uint64_t stored_at(const void* address) {
  uint64_t word = 0;
  std::memcpy(&word, address, sizeof word);
  return word;
}

// One wrapper may stand in front of another.
uint64_t behind_wrappers(uint64_t address) {
  constexpr int kMostWrappers = 16;
  for (int count = 0; count < kMostWrappers; ++count) {
    const auto known = undo_log->reals.find(address);
    if (known == undo_log->reals.end() || *known->second == nullptr) {
      break;
    }
    address = reinterpret_cast<uint64_t>(*known->second);
  }
  return address;
}

void restore_tables(const LoadedObject& object) {
  std::vector<Patch> patches;
  for (const auto& [address, change] : undo_log->changes) {
    if (object.contains(address) && stored_at(address) == change.latest) {
      patches.push_back({address, change.original});
    }
  }
  object.apply(patches);
}

void restore_references(const LoadedObject& object) {
  std::vector<Patch> patches;
  for (const auto relocations : {object.data_relocations(), object.call_relocations()}) {
    for (const Elf64_Rela& relocation : relocations) {
      auto* slot = reinterpret_cast<void*>(object.base() + relocation.r_offset);
      if (!arch::stores_address(ELF64_R_TYPE(relocation.r_info))) {
        continue;
      }
      if (const uint64_t target = stored_at(slot); undo_log->reals.contains(target)) {
        patches.push_back({slot, behind_wrappers(target)});
      }
    }
  }
  object.apply(patches);
}

}  // namespace

void prepare_to_undo() { undo_log = undo_log != nullptr ? undo_log : new UndoLog(); }

void note_wrapper(const Redirect& redirect) {
  if (undo_log != nullptr && redirect.wrapper != nullptr) {
    undo_log->reals[reinterpret_cast<uint64_t>(redirect.wrapper)] = redirect.real;
  }
}

void note_redirects(const Redirects& redirects, const std::vector<Patch>& patches) {
  if (undo_log == nullptr) {
    return;
  }
  for (const auto& [name, redirect] : redirects) {
    note_wrapper(redirect);
  }
  for (const Patch& patch : patches) {
    UndoLog::Change& change = undo_log->changes[patch.address];
    // Otherwise it is new, or its library has been loaded again.
    const uint64_t now = stored_at(patch.address);
    change = {now == change.latest ? change.original : now, patch.value};
  }
}

void undo_redirects() {
  if (undo_log == nullptr) {
    return;
  }
  const std::vector<LoadedObject> objects = LoadedObject::all();
  for (const auto restore : {restore_tables, restore_references}) {
    for (const LoadedObject& object : objects) {
      restore(object);
    }
  }
  undo_log->changes.clear();
}

}  // namespace shim
