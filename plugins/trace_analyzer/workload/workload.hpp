// Operators, steps and memory, from what <shim/workload.h> declares.
#pragma once

#include <shim/saving.hpp>

#include "interface.hpp"
#include "workload/memory.hpp"
#include "workload/operators.hpp"
#include "workload/steps.hpp"

namespace trace_analyzer {

class Workload {
 public:
  static bool is_wanted(const Setup& setup);

  explicit Workload(const Setup& setup);

  // Inline, since it runs for each of millions of calls.
  static bool wants(const shim_event& event) {
    return (event.attribute_count | event.flow_count) != 0 || is_range(*event.name);
  }

  bool wants_memory() const { return wants_memory_; }

  void add(const shim_event& event);
  void merge(Workload&& other) { processes_.merge(other.processes_); }
  void finish(Results& results, const device::Scene& scene);

  // Whether its operators say more than the host's functions do, and than the device's operations.
  bool explains_host() const { return !operators_.is_empty() && !are_nodes_; }
  bool explains_device() const { return explains_host() && 2 * operators_ns_ >= whole_ns_; }

  // By process index: the loading that has a finding of its own.
  const std::map<uint32_t, IntervalSet>& blamed_loading() const { return loading_; }

  void report_steps(const shim::Report& report) const;
  // For a run with a device, within its object.
  void report_operators(const shim::Report& report, bool is_simulated) const;
  void report_memory(const shim::Report& report) const;

 private:
  struct Process {
    workload::Operators operators;
    workload::Steps steps;
    workload::Memory memory;
  };

  void finish_steps(Advice& advice, const device::Scene& scene);
  void finish_operators(const device::Scene& scene);

  shim_run run_;
  bool wants_operators_;
  bool wants_memory_;
  workload::Peaks peaks_;
  std::map<uint32_t, Process> processes_;

  std::map<uint32_t, IntervalSet> loading_;
  workload::OperatorTable operators_;
  int64_t operators_ns_ = 0;
  int64_t whole_ns_ = 0;
  bool has_device_ = false;
  bool are_nodes_ = false;

  SHIM_SAVED_EXCEPT((run_, wants_operators_, wants_memory_, peaks_, loading_, operators_,
                     operators_ns_, whole_ns_, has_device_, are_nodes_),
                    processes_);
};

}  // namespace trace_analyzer
