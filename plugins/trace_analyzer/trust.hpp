// How far a run's figures can be trusted.
#pragma once

#include <shim/early.h>
#include <shim/windows.h>

#include <array>
#include <shim/run.hpp>
#include <shim/saving.hpp>

#include "device/problems.hpp"
#include "host/kept_stretch.hpp"
#include "host/unseen_bytes.hpp"
#include "interface.hpp"
#include "tools/range_names.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {

class Trust {
 public:
  static bool is_wanted(const Setup& setup);

  explicit Trust(const Setup& setup)
      : call_cost_ns_(setup.host().setting<int64_t>("call_cost_ns")),
        warm_up_runs_(setup.host().setting<uint64_t>("warm_up")),
        is_filtered_(*setup.run().info().filter != 0),
        is_early_(setup.run().info().occasion == SHIM_OCCASION_EARLY) {}

  void add(const shim_event& event) {
    if (event.type == SHIM_EVENT_CALL && (event.flags & SHIM_EVENT_UNFINISHED) == 0) {
      calls_ += (continues(event) ? 0 : 1) + event.repeat_count;
      const shim_repeat last = event.repeat_count != 0
                                   ? shim::repeats_of(event).back()
                                   : shim_repeat{event.start_ns, event.duration_ns};
      reach(last.start_ns, last.duration_ns);
    } else {
      add_unusual(event);
    }
  }

  void add_group(const shim_event& event) {
    calls_ += event.group->calls;
    reach(event.group->last.start_ns, event.group->last.duration_ns);
  }

  void merge(Trust&& other);
  void finish(Results& results) const { results.trust = this; }

  bool has_device_work() const { return device_events_ != 0; }
  int64_t elapsed_ns(const shim_run& run) const {
    return shim_recorded_ns(&run, run.from_ns, std::max(run.to_ns, last_end_ns_));
  }

  void report(const Results& results) const;

  // Says so if the run's calls, which took `calls_ns`, are all that is known and explain little.
  void note_unexplained(const shim::Run& run, int64_t calls_ns) const;

 private:
  void reach(int64_t end_ns, int64_t duration_ns) {
    add_to(end_ns, duration_ns);
    last_end_ns_ = std::max(last_end_ns_, end_ns);
  }

  void add_unusual(const shim_event& event);
  bool take_room(const shim_name& function, const shim_track& thread);
  std::optional<int64_t> overhead_ns(const shim_run& run) const;
  void note_doubts(const shim_run& run, const shim::Report& report) const;
  std::string describe_recorded() const;
  void note_recorded(const shim_run& run, const shim::Report& report) const;
  void add_figures(const shim_run& run, const shim::Report& report) const;

  struct Unfinished {
    const shim_name* name;
    const shim_track* track;
    std::string file;
    std::optional<int64_t> start_ns;  // totals do not know it
    int64_t open_ns;
  };

  int64_t call_cost_ns_;
  uint64_t warm_up_runs_;
  bool is_filtered_;
  bool is_early_;
  int64_t last_end_ns_ = 0;
  uint64_t calls_ = 0;
  uint64_t unfinished_calls_ = 0;
  uint64_t left_frames_ = 0;  // among those, and not listed
  uint64_t samples_ = 0;
  bool has_waits_ = false;
  bool has_device_ = false;
  bool has_leak_check_ = false;
  uint64_t device_events_ = 0;  // of work, and not the counters and marks beside it
  uint64_t simulated_events_ = 0;
  CommandProblems commands_;
  KeptStretch kept_;
  std::vector<Unfinished> unfinished_;  // the first few
  std::array<size_t, 2> unfinished_kept_{};

  SHIM_SAVED_EXCEPT((call_cost_ns_, warm_up_runs_, is_filtered_, is_early_), last_end_ns_, calls_,
                    unfinished_calls_, left_frames_, samples_, has_waits_, has_device_,
                    has_leak_check_, device_events_, simulated_events_, commands_, kept_,
                    unfinished_, unfinished_kept_);
};

}  // namespace trace_analyzer
