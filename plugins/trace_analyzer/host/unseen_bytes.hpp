// What processes read and wrote, as the kernel counts that, beyond what their calls account for.
#pragma once

#include <shim/traits.h>

#include <algorithm>
#include <deque>
#include <shim/run.hpp>
#include <shim/saving.hpp>

#include "host/files.hpp"

namespace trace_analyzer {

class UnseenBytes {
 public:
  void add(const shim_event& event, const CallFacts& facts, Access access) {
    if (facts.bytes && !is_buffered(access) && (event.name->traits & SHIM_TRAIT_UNACCOUNTED) == 0) {
      const uint32_t index = event.track->process->index;
      seen_.resize(std::max<size_t>(seen_.size(), index + 1));
      const auto bytes = static_cast<uint64_t>(*facts.bytes);
      seen_[index].read += is_reading(access) || facts.source != nullptr ? bytes : 0;
      seen_[index].written += is_reading(access) ? 0 : bytes;
    }
  }

  void merge(UnseenBytes&& other);

  struct Bytes {
    uint64_t read = 0;
    uint64_t written = 0;
  };

  static bool can_be_found(const shim::Run& run) {
    return std::ranges::any_of(run.processes(), [](const shim_process* process) {
      return (process->flags & SHIM_PROCESS_HAS_KERNEL_BYTES) != 0;
    });
  }

  // After the last event, of a run that no filter has narrowed.
  void finish(const shim_run& run);

  // Empty unless some process has the kernel's figures.
  const std::optional<Bytes>& sum() const { return sum_; }

  // One for each program with a notable amount.
  const std::vector<shim_unseen>& findings() const { return findings_; }

 private:
  std::vector<Bytes> seen_;  // by process
  std::optional<Bytes> sum_;
  std::deque<std::string> texts_;
  std::vector<shim_unseen> findings_;

  SHIM_SAVED_EXCEPT((sum_, texts_, findings_), seen_);
};

}  // namespace trace_analyzer
