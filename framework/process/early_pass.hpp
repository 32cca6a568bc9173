// The shared pass over a run whose program still runs, in steps that are short enough for another
// thread to take over between any two. See <shim/early.h>.
#pragma once

#include <list>
#include <set>

#include "capture/reader/growing_capture.hpp"
#include "capture/reader/pinned_clock.hpp"
#include "process/shared_pass.hpp"

namespace shim {

// Its functions throw an Error once the run is of a kind that cannot be read early.
class EarlyPass {
 public:
  // Creates the plan's plugins, which must all allow that, and calls `work`.
  static void open(const Plan& plan, const capture::PinnedClock& clock,
                   const std::function<void(EarlyPass&)>& work);

  using Pause = std::function<void()>;

  // Both call `pause` between their steps. The first finds what has been written since the last
  // time. The second reads that, and says whether there was any.
  void look(const Pause& pause);
  bool read(const Pause& pause);

  // After the program's end: completes each process for which that is quicker than a new reading,
  // or with `takes_all` each that was begun. Returns packed EarlyParts, or nothing if it has none.
  std::string finish(int64_t program_pid, int64_t ended_unix_ns, bool takes_all);

 private:
  struct Reading {
    Reading(capture::OpenedCapture file, capture::ClockFit& clock, RunFacts& facts)
        : capture(std::move(file), clock, facts) {}

    capture::GrowingCapture capture;
    std::optional<SharedPass::Parts> parts;  // unless it is read in one step
  };

  EarlyPass(RunReader& run, SharedPass& pass, SavedParts& saved, const capture::ClockFit& clock);

  void admit(const Pause& pause);
  void step(Reading& reading);
  SharedPass::Parts& parts_for(Reading& reading);
  void merge_small();

  RunReader& run_;
  SharedPass& pass_;
  capture::ClockFit clock_;
  EarlyParts done_;
  std::set<std::string> admitted_;  // by their files' names
  std::list<Reading> readings_;
  capture::GroupedChunk chunk_;
  // Short processes share their parts while they come in order, since a merge costs more than they.
  std::optional<SharedPass::Parts> small_;
  uint32_t latest_small_ = 0;
};

}  // namespace shim
