#include "runtime/redirect/undo.hpp"

#include <map>

#include "runtime/redirect/references.hpp"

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
  object.apply(changed_references(
      object, [](uintptr_t target, size_t /*symbol*/) { return behind_wrappers(target); }));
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
