// Functions whose names the program makes up as it runs; see shim_source_host.named.
#pragma once

#include "runtime/dispatch/runtime.hpp"

namespace shim {

class NamedFunctions {
 public:
  explicit NamedFunctions(Runtime& runtime) : runtime_(&runtime) {}

  // The program keeps the bindings, so they outlast an attach.
  void move_to(Runtime& runtime) { runtime_ = &runtime; }

  shim_binding& binding(const shim_function& model, const char* name);

 private:
  struct Named {
    const shim_function* model;
    std::string name;
    shim_function function;
    shim_binding binding;
  };

  // A hash table that only grows, and so can be read without a lock. It stays half empty.
  using Table = std::array<std::atomic<Named*>, size_t{2} * SHIM_MAX_NAMES>;

  // The one that has the name, or the empty one where it belongs.
  static std::atomic<Named*>& slot_of(Table& table, const shim_function& model,
                                      std::string_view name);
  Named* find(const shim_function& model, std::string_view name) const;
  Named& add(const shim_function& model, std::string_view name);

  Runtime* runtime_;
  std::atomic<Table*> table_ = nullptr;  // made for the first name, and never freed
  std::atomic<size_t> count_ = 0;
};

}  // namespace shim
