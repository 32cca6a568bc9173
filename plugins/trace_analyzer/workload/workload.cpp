#include "workload/workload.hpp"

#include <fmt/format.h>
#include <shim/workload.h>

#include "sections.hpp"
#include "tools/merging.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

// Empty if it has none. The first letter turns nearly every other key away.
std::string_view role_of(const shim_event& event) {
  const char* key = SHIM_KEY_ROLE;
  for (const shim_attribute& attribute : shim::attributes_of(event)) {
    if (*attribute.key == *key && attribute.text != nullptr &&
        std::strcmp(attribute.key, key) == 0) {
      return attribute.text;
    }
  }
  return {};
}

}  // namespace

// A filter that drops single events would give their time to others.
bool Workload::is_wanted(const Setup& setup) {
  return !setup.run().info().has_holes &&
         (setup.wants(section::kAdvice) || setup.wants(section::kSteps) ||
          setup.wants(section::kOperators) || setup.wants(section::kMemory));
}

Workload::Workload(const Setup& setup)
    : run_(setup.run().info()),
      wants_operators_(setup.wants(section::kOperators)),
      wants_memory_(setup.wants(section::kMemory)),
      peaks_(setup.host()) {}

void Workload::add(const shim_event& event) {
  const auto process = [&]() -> Process& { return processes_[process_index(event)]; };
  if ((event.track->flags & SHIM_TRACK_DEVICE) != 0) {
    return;
  }
  const std::string_view role = role_of(event);
  if (event.type != SHIM_EVENT_CALL) {
    if (wants_memory_ && role == SHIM_ROLE_MEMORY) {
      process().memory.add(event);
    } else if (event.type == SHIM_EVENT_SPAN && role == SHIM_ROLE_COMMUNICATION) {
      process().steps.add(event, role);
    }
    return;
  }
  if (event.flow_count != 0) {
    process().operators.add_launch(event);
  }
  if (role == SHIM_ROLE_OPERATOR) {
    process().operators.add(
        event, (event.flags & SHIM_EVENT_UNFINISHED) == 0 &&
                   !workload::is_cut(time_of(event.start_ns, event.duration_ns), run_));
    process().memory.add_operator(event);
    return;
  }
  if (!role.empty()) {
    process().steps.add(event, role);
  }
  if (is_range(*event.name) && role != SHIM_ROLE_STEP) {
    process().memory.add_range(event);
  }
}

void Workload::finish(Results& results, const device::Scene& scene) {
  run_ = results.run.info();
  has_device_ = !scene.work.spans().empty();
  finish_steps(results.advice, scene);
  if (wants_operators_) {
    finish_operators(scene);
  }
  results.has_operators = explains_host();
}

// Processes wait side by side, so the finding is that of the one that lost most.
void Workload::finish_steps(Advice& advice, const device::Scene& scene) {
  if (std::ranges::none_of(processes_,
                           [](const auto& each) { return each.second.steps.has_marks(); })) {
    return;
  }
  std::map<uint32_t, workload::DeviceTimes> devices;
  for (const WorkSpan& span : scene.work.spans()) {
    devices[span.track->process->index].work.push_back(&span);
  }
  for (const device::Command& command : scene.commands.all()) {
    const device::HostCall* call = scene.call_of(command);
    if (call == nullptr || call->time.end_ns >= command.time.start_ns) {
      continue;
    }
    // The many kernels of a graph share their call, and the wait of the last covers all.
    std::vector<Interval>& queued = devices[call->thread->process->index].queued;
    if (queued.empty() || queued.back().start_ns != call->time.end_ns) {
      queued.push_back({call->time.end_ns, command.time.start_ns});
    }
    queued.back().end_ns = command.time.start_ns;
  }
  std::optional<Finding> worst;
  for (auto& [index, process] : processes_) {
    process.steps.finish(process.operators.outermost(), std::move(devices[index]));
    std::optional<Finding> finding = process.steps.finding();
    if (!finding) {
      continue;
    }
    for (const Interval time : process.steps.loading()) {
      loading_[index].add(time);
    }
    if (!worst || finding->stake_ns > worst->stake_ns) {
      const shim_process& who = *process.steps.all().front().process;
      if (run_.process_count > 1 && who.rank >= 0) {
        finding->evidence.front().insert(0, fmt::format("on rank {}, ", who.rank));
      }
      worst = std::move(finding);
    }
  }
  if (worst) {
    advice.add(std::move(*worst));
  }
}

void Workload::finish_operators(const device::Scene& scene) {
  const auto operators_of = [this](const device::HostCall& call) -> workload::Operators& {
    return processes_[call.thread->process->index].operators;
  };
  for (const device::Command& command : scene.commands.all()) {
    add_capped(whole_ns_, command.time.length_ns());
    if (const device::HostCall* call = scene.call_of(command)) {
      operators_of(*call).add_command(scene, command);
      if (workload::is_cut(command.time, run_)) {
        operators_of(*call).add_lost_launch(*call);
      }
    }
  }
  for (uint32_t index = 0; scene.commands.has_calls() && index < scene.calls.all().size();
       ++index) {
    const device::HostCall& call = scene.calls[index];
    if (*run_.filter != 0 && !call.is_sync && scene.commands.launched_by(index) == device::kNone) {
      operators_of(call).add_lost_launch(call);
    }
  }
  for (const auto& [index, process] : processes_) {
    add_capped(operators_ns_, has_device_ ? process.operators.add_device_rows(operators_, peaks_)
                                          : process.operators.add_host_rows(operators_, peaks_));
  }
  are_nodes_ = has_device_ && operators_.is_empty();
  if (are_nodes_) {
    operators_ns_ = workload::add_node_rows(scene.work, operators_, peaks_, run_);
  }
  whole_ns_ = has_device_ && !are_nodes_ ? whole_ns_ : operators_ns_;
}

void Workload::report_steps(const shim::Report& report) const {
  std::vector<const workload::Steps*> all;
  for (const auto& [index, process] : processes_) {
    if (!process.steps.all().empty()) {
      all.push_back(&process.steps);
    }
  }
  report.section(section::kSteps, [&] {
    all.empty() ? report.note("the trace shows no steps", SHIM_IF_NAMED | SHIM_EXTRA)
                : workload::report_steps(report, all);
  });
}

void Workload::report_operators(const shim::Report& report, bool is_simulated) const {
  report.section(section::with(section::kOperators, flag_if(is_simulated, SHIM_SIMULATED)), [&] {
    if (operators_.is_empty()) {
      report.note(has_device_ ? "the trace links no device work to an operator"
                              : "the trace has no operators",
                  SHIM_IF_NAMED | SHIM_EXTRA);
      return;
    }
    // The summary has the nodes' times as operations.
    operators_.report(report,
                      has_device_ ? shim::Key{"device_ns", "device time", SHIM_WEIGHS}
                                  : shim::Key{"self_ns", "self time", SHIM_WEIGHS},
                      whole_ns_, {"operators", flag_if(are_nodes_, SHIM_EXTRA)});
    if (has_device_ && !are_nodes_) {
      report.time({"without_operator_ns", "device time outside any operator",
                   SHIM_OPTIONAL | SHIM_UNCOMPARED |
                       flag_if(operators_ns_ >= whole_ns_ - whole_ns_ / 20, SHIM_EXTRA)},
                  whole_ns_ - operators_ns_);
    }
    peaks_.note(report);
  });
}

void Workload::report_memory(const shim::Report& report) const {
  report.section(section::kMemory, [&] {
    std::vector<workload::MemoryPeak> peaks;
    for (const auto& [index, process] : processes_) {
      append(peaks, process.memory.peaks());
    }
    peaks.empty() ? report.note("the trace has no memory events", SHIM_IF_NAMED | SHIM_EXTRA)
                  : workload::report_memory(report, std::move(peaks));
  });
}

}  // namespace trace_analyzer
