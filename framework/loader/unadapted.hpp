// Well-known libraries that a plan has no adapter for.
#pragma once

#include <optional>

#include "base/unseen.hpp"
#include "config/plan.hpp"

namespace shim {

class UnadaptedLibraries {
 public:
  explicit UnadaptedLibraries(const Plan& plan) : plan_(plan) {}

  std::optional<Unseen> examine(const char* soname) const;

 private:
  const Plan& plan_;
};

}  // namespace shim
