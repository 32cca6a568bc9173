// What each step of a process waited for.
#pragma once

#include <map>
#include <optional>
#include <shim/saving.hpp>

#include "advice.hpp"
#include "device/work.hpp"
#include "tools/merging.hpp"

namespace trace_analyzer::workload {

// Each moment is in one part; what is in none of these is the host's own work.
struct Step {
  int64_t host_ns() const {
    return time.length_ns() - loading_ns - compute_ns - communication_ns - copy_ns - stalled_ns;
  }

  const shim_process* process;
  std::string name;
  Interval time;
  int64_t loading_ns = 0;
  int64_t compute_ns = 0;
  int64_t communication_ns = 0;
  int64_t copy_ns = 0;
  int64_t stalled_ns = 0;    // work had been launched, and none ran
  int64_t in_loader_ns = 0;  // also while a device worked
  bool has_loader = false;   // or else nothing is known of its loading
};

// The devices of one process.
struct DeviceTimes {
  std::vector<const WorkSpan*> work;
  std::vector<Interval> queued;  // from the end of each launch to the start of its work
};

// The steps of one process.
class Steps {
 public:
  // A call with any role but an operator's, or a span of communication.
  void add(const shim_event& call, std::string_view role);

  bool has_marks() const { return !threads_.empty(); }

  // After the last event. Without device work, the operators are what computes.
  void finish(const std::vector<Interval>& operators, DeviceTimes devices);

  const std::vector<Step>& all() const { return steps_; }
  // The call whose ends were taken for the steps', or null if they are marked.
  const char* ended_by() const { return ended_by_; }
  // When the steps' thread was in its loader, in order.
  const std::vector<Interval>& loading() const { return loading_; }

  // If loading bounds them.
  std::optional<Finding> finding() const;

 private:
  struct Mark {
    Interval time;
    const char* name;
    const char* remedy;
  };

  struct Thread {
    const shim_process* process = nullptr;
    std::vector<Mark> steps;
    std::vector<Mark> ends;
    std::vector<Mark> loads;
    std::vector<Interval> communication;
  };

  void take_marked(const Thread& thread, const std::vector<Interval>& operators);
  void take_ends(const Thread& thread, const std::vector<Interval>& operators);

  ByTrack<Thread> threads_;
  std::vector<Step> steps_;
  std::vector<Interval> loading_;
  Mark longest_load_{{}, "", ""};
  const char* ended_by_ = nullptr;
  bool has_device_ = false;

  SHIM_SAVED_EXCEPT((steps_, loading_, longest_load_, ended_by_, has_device_), threads_);
};

// Of all processes. Adds to the open section.
void report_steps(const shim::Report& report, std::span<const Steps* const> processes);

}  // namespace trace_analyzer::workload
