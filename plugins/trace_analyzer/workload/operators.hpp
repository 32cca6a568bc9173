// The operators of one process: their own time, and the device work that they launched.
#pragma once

#include <shim/saving.hpp>

#include "device/scene.hpp"
#include "tools/merging.hpp"
#include "workload/operator_table.hpp"

namespace trace_analyzer::workload {

// Whether a filter may have shortened it, so that its rates would be too high.
inline bool is_cut(Interval time, const shim_run& run) {
  return *run.filter != 0 && ((run.from_ns > 0 && time.start_ns <= run.from_ns) ||
                              (run.to_ns > run.from_ns && time.end_ns >= run.to_ns));
}

class Operators {
 public:
  // Both in the order in which a thread's calls ended.
  void add_launch(const shim_event& call) { threads_[call.track].launch_ns = call.start_ns; }
  void add(const shim_event& call, bool is_whole);

  // After the last event. Each command, and each call that might have launched one.
  void add_command(const device::Scene& scene, const device::Command& command);
  void add_lost_launch(const device::HostCall& call);

  // These return the time that they have added.
  int64_t add_host_rows(OperatorTable& table, Peaks& peaks) const;
  int64_t add_device_rows(OperatorTable& table, Peaks& peaks) const;

  // Those that are within no other, of all threads.
  std::vector<Interval> outermost() const;

 private:
  // What calls with equal inputs have in common.
  struct Form {
    const char* name;
    const char* shapes;
    Cost cost;
    uint64_t calls = 0;
    int64_t self_ns = 0;
    int64_t total_ns = 0;
  };

  // A call within which something was launched.
  struct Launcher {
    Interval time;
    uint32_t form;
    uint32_t parent = device::kNone;
    bool has_launched = false;  // itself
    bool is_whole = true;       // none of its work is missing
    int64_t own_ns = 0;
    int64_t total_ns = 0;  // with that of the operators within
    const char* model = "";
    const char* kernel_type = nullptr;  // where that is not its operands'
  };

  // A call whose parent has not ended yet, if it has one.
  struct Ended {
    Interval time;
    uint32_t launcher;
    bool holds_cost;
  };

  struct Thread {
    int64_t launch_ns = INT64_MIN;  // the latest
    std::vector<Ended> ended;
    std::deque<Launcher> launchers;  // in order of their ends
  };

  uint32_t form_of(const shim_event& call, bool with_cost);
  // Calls `visit(launcher, is_innermost)` for each around the call.
  template <class Visit>
  void for_each_around(const device::HostCall& call, Visit visit);

  ByTrack<Thread> threads_;
  std::vector<Form> forms_;
  std::map<std::tuple<const char*, const char*, const char*, int64_t, int64_t>, uint32_t> indexes_;

  SHIM_SAVED_EXCEPT((indexes_), threads_, forms_);
};

// Adds the graph nodes that the trace describes, by operation. Returns their time.
int64_t add_node_rows(const DeviceWork& work, OperatorTable& table, Peaks& peaks,
                      const shim_run& run);

}  // namespace trace_analyzer::workload
