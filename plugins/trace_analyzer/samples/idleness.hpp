// Which waits hold nobody up. That follows from what the threads did, and never from a name.
#pragma once

#include <set>
#include <vector>

#include "samples/wait_tally.hpp"

namespace trace_analyzer::samples {

class Idleness {
 public:
  explicit Idleness(const WaitTally& tally);

  bool is_idle(const ThreadTally& thread, const WaitSpot& spot) const;

  // Of a sample that spins: whether it is on the way to where its thread waits for work.
  bool is_idle_spin(const shim_track& track, const shim_frame* stack) const;

 private:
  using ProcessId = std::pair<std::string_view, uint32_t>;
  using Functions = std::vector<std::string_view>;  // outermost first

  static Functions functions_of(const shim_frame* stack);
  void find_resting_places(const WaitTally& tally);

  const WaitTally& tally_;
  std::set<WaitSpot> resting_places_;
  std::set<Functions> resting_paths_;
  std::map<ProcessId, int64_t> children_ns_;  // the lives of its recorded children
};

// Whether the thread was still in its latest wait when its process ended.
bool never_woke(const ThreadTally& thread);

}  // namespace trace_analyzer::samples
