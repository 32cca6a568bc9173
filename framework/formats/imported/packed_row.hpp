// A row as it lies on a shelf. It is followed by what `extras` names, and then by its attributes.
#pragma once

#include "formats/imported/trace.hpp"

namespace shim::imported {

struct PackedRow {
  enum Extra : uint8_t {
    kWideTimes = 1,  // the start and the duration, as two int64_t
    kFlows = 2       // their number as a uint32_t, and each PackedFlow
  };

  uint32_t gap_ns;  // from the start of the row before it in its block, or from 0
  uint32_t duration_ns;
  uint32_t subject;
  Shape shape;
  uint8_t flags;
  uint8_t extras;
} __attribute__((packed));

struct PackedFlow {
  uint64_t id;
  uint32_t name;
} __attribute__((packed));

}  // namespace shim::imported
