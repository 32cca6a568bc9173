// The clocks of a run's hosts, from their anchors and from the messages between them.
#pragma once

#include "capture/reader/opened_capture.hpp"
#include "capture/reader/pinned_clock.hpp"

namespace shim::capture {

class RunClocks {
 public:
  // Gives each capture its clock, and the run its start. `made_unix_ns` is for a run with neither
  // captures nor programs.
  void fit(CaptureList captures, int64_t made_unix_ns, RunFacts& facts);

  // After that: takes this line instead, if the run has one clock and its outermost anchors agree.
  void pin(const PinnedClock& pinned, CaptureList captures, RunFacts& facts);

  size_t count() const { return clocks_.size(); }

  // Reads the whole run for its messages, and corrects the clocks and the start. A team shares that
  // reading, and the run's cache spares it.
  static void align(CaptureList captures, EventSource& source, Cores cores, RunFacts& facts,
                    Team* team);

 private:
  std::map<std::string, ClockFit> clocks_;
};

}  // namespace shim::capture
