// For hash tables whose keys are pairs or tuples of numbers and addresses.
#pragma once

#include <cstddef>
#include <functional>
#include <tuple>

namespace trace_analyzer {

struct TupleHash {
  template <class Tuple>
  size_t operator()(const Tuple& tuple) const {
    return std::apply(
        []<class... Members>(const Members&... members) {
          size_t hash = 0;
          ((hash = hash * 0x9E3779B97F4A7C15 + std::hash<Members>()(members)), ...);
          return hash;
        },
        tuple);
  }
};

}  // namespace trace_analyzer
