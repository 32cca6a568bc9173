// The functions that stand for a program's own ranges and counters.
#pragma once

#include "runtime/dispatch/runtime.hpp"

namespace shim {

class Annotations {
 public:
  explicit Annotations(Runtime& runtime) : runtime_(&runtime) {}

  // The program keeps the bindings, so they outlast an attach.
  void move_to(Runtime& runtime) { runtime_ = &runtime; }

  shim_binding& binding(const char* name, bool is_counter);

 private:
  struct Annotation {
    shim_function function;
    shim_binding binding;
  };

  Runtime* runtime_;
  std::map<std::pair<std::string, bool>, Annotation> annotations_;
};

}  // namespace shim
