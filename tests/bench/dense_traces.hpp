// Kineto traces with as many events for each byte as PyTorch's have, and as varied.
#pragma once

#include "bench.hpp"

namespace shim::test {

enum class Dense : uint8_t {
  // Training with stacks, shapes and memory: mostly Python frames, and a kernel in 25 events.
  kTraining,
  // Inference that replays graphs: mostly kernels with few arguments, as ROCm's are.
  kGraphs
};

// Writes about that many bytes with no white space. Returns the words by which a report counts
// them.
std::string write_dense_trace(const Path& path, Dense kind, uint64_t bytes, int rank = 0,
                              int ranks = 1);

}  // namespace shim::test
