#include "workload/operators.hpp"

#include <shim/workload.h>

#include "tools/sums.hpp"

namespace trace_analyzer::workload {

using device::kNone;

uint32_t Operators::form_of(const shim_event& call, bool with_cost) {
  Form form{call.name->name, "", {}};
  for (const auto& [key, text, number] : shim::attributes_of(call)) {
    const std::string_view name = key;
    if (text != nullptr) {
      form.shapes = name == SHIM_KEY_INPUT_SHAPES ? text : form.shapes;
      form.cost.data_type = name == SHIM_KEY_DATA_TYPE ? text : form.cost.data_type;
    } else if (with_cost) {
      form.cost.flops = name == SHIM_KEY_FLOPS ? number : form.cost.flops;
      form.cost.bytes = name == SHIM_KEY_MOVED_BYTES ? number : form.cost.bytes;
    }
  }
  const auto [entry, is_new] = indexes_.try_emplace(
      {form.name, form.shapes, form.cost.data_type, form.cost.flops, form.cost.bytes},
      static_cast<uint32_t>(forms_.size()));
  if (is_new) {
    forms_.push_back(form);
  }
  return entry->second;
}

void Operators::add(const shim_event& call, bool is_whole) {
  Thread& thread = threads_[call.track];
  const Interval time = time_of(call.start_ns, call.duration_ns);
  const uint32_t launcher =
      thread.launch_ns >= time.start_ns ? static_cast<uint32_t>(thread.launchers.size()) : kNone;
  int64_t self_ns = time.length_ns();
  bool holds_cost = false;
  for (; !thread.ended.empty() && thread.ended.back().time.start_ns >= time.start_ns;
       thread.ended.pop_back()) {
    const Ended& inner = thread.ended.back();
    self_ns = std::max<int64_t>(self_ns - inner.time.length_ns(), 0);
    holds_cost |= inner.holds_cost;
    if (inner.launcher != kNone) {
      thread.launchers[inner.launcher].parent = launcher;
    }
  }
  const uint32_t index = form_of(call, !holds_cost && is_whole);
  Form& form = forms_[index];
  ++form.calls;
  add_capped(form.self_ns, self_ns);
  add_capped(form.total_ns, time.length_ns());
  thread.ended.push_back({time, launcher, holds_cost || form.cost.is_known()});
  if (launcher != kNone) {
    thread.launchers.push_back({time, index});
  }
}

// The first to end after the call is around it, or within those that are.
template <class Visit>
void Operators::for_each_around(const device::HostCall& call, Visit visit) {
  const auto thread = threads_.find(call.thread);
  if (thread == threads_.end()) {
    return;
  }
  std::deque<Launcher>& all = thread->second.launchers;
  const int64_t end_ns = std::max(call.time.end_ns, call.time.start_ns + 1);
  const auto first = std::ranges::partition_point(
      all, [end_ns](const Launcher& each) { return each.time.end_ns < end_ns; });
  bool is_innermost = true;
  for (auto index = static_cast<size_t>(first - all.begin()); index < all.size();
       index = all[index].parent) {
    if (all[index].time.start_ns <= call.time.start_ns) {
      visit(all[index], std::exchange(is_innermost, false));
    }
  }
}

void Operators::add_command(const device::Scene& scene, const device::Command& command) {
  for_each_around(*scene.call_of(command), [&](Launcher& launcher, bool is_innermost) {
    launcher.has_launched |= is_innermost;
    add_capped(launcher.own_ns, is_innermost ? command.time.length_ns() : 0);
    add_capped(launcher.total_ns, command.time.length_ns());
    launcher.model = scene.commands.stream_of(command).track->model;
    launcher.kernel_type = *command.data_type != 0 ? command.data_type : launcher.kernel_type;
  });
}

void Operators::add_lost_launch(const device::HostCall& call) {
  for_each_around(call, [](Launcher& launcher, bool) { launcher.is_whole = false; });
}

int64_t Operators::add_host_rows(OperatorTable& table, Peaks& peaks) const {
  int64_t sum_ns = 0;
  for (const Form& form : forms_) {
    OperatorTable::Totals& row = table.row(form.name, form.shapes, form.cost.data_type);
    row.merge({form.calls, form.self_ns, {}});
    row.achieved.add(form.cost, form.total_ns, peaks.ideal_of(form.cost, ""), form.calls);
    add_capped(sum_ns, form.self_ns);
  }
  return sum_ns;
}

int64_t Operators::add_device_rows(OperatorTable& table, Peaks& peaks) const {
  int64_t sum_ns = 0;
  for (const auto& [track, thread] : threads_) {
    for (const Launcher& launcher : thread.launchers) {
      if (!launcher.has_launched) {
        continue;
      }
      const Form& form = forms_[launcher.form];
      Cost cost = form.cost;
      cost.data_type = launcher.kernel_type != nullptr ? launcher.kernel_type : cost.data_type;
      OperatorTable::Totals& row = table.row(form.name, form.shapes, cost.data_type);
      row.merge({1, launcher.own_ns, {}});
      if (launcher.is_whole) {
        row.achieved.add(cost, launcher.total_ns, peaks.ideal_of(cost, launcher.model));
      }
      add_capped(sum_ns, launcher.own_ns);
    }
  }
  return sum_ns;
}

std::vector<Interval> Operators::outermost() const {
  std::vector<Interval> times;
  for (const auto& [track, thread] : threads_) {
    for (const Ended& call : thread.ended) {
      times.push_back(call.time);
    }
  }
  return times;
}

int64_t add_node_rows(const DeviceWork& work, OperatorTable& table, Peaks& peaks,
                      const shim_run& run) {
  std::vector<const Task*> nodes;
  for (const Task& task : work.tasks()) {
    if (task.graph_data != nullptr) {
      nodes.push_back(&task);
    }
  }
  std::ranges::stable_sort(nodes, {}, &Task::device);  // so that sums do not depend on the parts
  int64_t sum_ns = 0;
  for (const Task* node : nodes) {
    const GraphData& data = *node->graph_data;
    const Cost cost{data.flops, data.moved_bytes, node->data_type};
    const int64_t time_ns = node->active.length_ns();
    OperatorTable::Totals& row =
        table.row(node->operation_name(), data.inputs.shapes != nullptr ? data.inputs.shapes : "",
                  cost.data_type);
    row.merge({1, time_ns, {}});
    add_capped(sum_ns, time_ns);
    std::optional<Ideal> ideal;
    if (data.ideal_compute_ns >= 0) {
      ideal = {static_cast<double>(data.ideal_compute_ns),
               static_cast<double>(
                   std::max({data.ideal_memory_ns, data.inputs.ideal_ns, data.outputs.ideal_ns}))};
    }
    if (!is_cut(node->active.extent(), run)) {
      row.achieved.add(
          cost, time_ns,
          ideal ? peaks.with_given(*ideal, cost) : peaks.ideal_of(cost, node->track->model));
    }
  }
  return sum_ns;
}

}  // namespace trace_analyzer::workload
