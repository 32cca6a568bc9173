// Keeps stubs from changing what a program does where it looks at addresses of code.
#pragma once

#include <map>
#include <set>

#include "runtime/dispatch/runtime.hpp"
#include "runtime/redirect/loaded_object.hpp"

namespace shim {

class StubDisguise {
 public:
  explicit StubDisguise(Runtime& runtime) : runtime_(runtime) {}

  // Call this after stubs may have been put into symbol tables, or libraries loaded. It adds its
  // own changes to symbol tables to those that were made for the stubs.
  void renew(const std::vector<LoadedObject>& objects, std::vector<Patch>& patches);

 private:
  void give_true_addresses(const LoadedObject& user, const std::vector<LoadedObject>& objects);
  bool is_taken_within(const LoadedObject& library, uintptr_t function);

  Runtime& runtime_;
  uint64_t unloads_ = 0;
  // Both go by the objects' ends.
  std::set<uintptr_t> examined_;
  std::map<uintptr_t, std::vector<uintptr_t>> taken_addresses_;
};

}  // namespace shim
