// Turns the room that -fpatchable-function-entry leaves in a loaded file's functions into jumps.
#pragma once

#include <functional>

#include "arch/stubs.hpp"
#include "runtime/functions/code_symbols.hpp"

namespace shim::functions {

bool has_patchable_entries(const CodeFile& file);

class PatchedEntries {
 public:
  struct Site {
    uint64_t offset;  // in its file's addresses
    uint64_t original;
    uint32_t bytes;  // that the jump takes the place of
  };

  // Those that are wanted and cannot be patched.
  struct Trouble {
    size_t count = 0;
    std::string cause;
    const char* remedy = "";
  };

  // Each function that `wants` takes now begins with a call of `hook`. None of them may be running.
  PatchedEntries(const LoadedObject& object, const CodeFile& file, const CodeSymbols& symbols,
                 const std::function<bool(uint64_t offset)>& wants, arch::Function hook);
  // Only once the file is unloaded, or no function jumps any more.
  ~PatchedEntries();
  PatchedEntries(const PatchedEntries&) = delete;
  PatchedEntries& operator=(const PatchedEntries&) = delete;

  const Trouble& trouble() const { return trouble_; }

  // False after the file was unloaded, even if it has come back at the same address.
  bool are_in(const LoadedObject& object) const;

  // That whose call of the hook returns to the address, or null.
  const Site* site_of(uintptr_t address) const;
  arch::Function rest_of(const Site& site) const;

  // Other threads may be running the function meanwhile.
  void divert(const Site& site, arch::Function target) const;
  void restore(const Site& site) const;

 private:
  void add_site(uintptr_t address, const CodeSymbols& symbols,
                const std::function<bool(uint64_t offset)>& wants);
  bool patch(arch::Function hook);
  char* code_of(const Site& site) const;

  LoadedObject object_;
  std::vector<Site> sites_;
  Trouble trouble_;
  char* room_ = nullptr;  // the hub and a thunk for each site, and then their slots
  size_t room_bytes_ = 0;
  uintptr_t* slots_ = nullptr;
};

}  // namespace shim::functions
