// The messages between blocks of ranks. The report lists only the heaviest pairs of a large job,
// and a matrix of those alone would look as if the other ranks were silent.
#pragma once

#include <shim/events.h>

#include <array>

#include "base/json.hpp"

namespace shim::ctl {

class RankBlocks {
 public:
  void add(const shim_event& event);

  // As a job's `pairs`, with each block under its first rank. It is for a run of one job.
  Json json() const;

 private:
  static constexpr uint32_t kBlocks = 32;  // as in web/report/matrix.js

  struct Traffic {
    uint64_t messages = 0;
    uint64_t bytes = 0;
  };

  std::array<std::array<Traffic, kBlocks>, kBlocks> traffic_{};
  uint32_t ranks_in_block_ = 1;
};

}  // namespace shim::ctl
