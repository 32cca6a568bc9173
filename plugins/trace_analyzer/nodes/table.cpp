#include "nodes/table.hpp"

namespace trace_analyzer {
namespace {

// When a device's two compute units were active.
class ComputeUnits {
 public:
  void add(const WorkSpan& span) {
    const std::string_view unit = span.track->unit;
    if (unit == "MME" || unit == "TPC") {
      (unit == "MME" ? mme_ : tpc_).add(span.time);
      either_.add(span.time);
    }
  }

  const IntervalSet& other_than(std::string_view unit) const {
    if (unit == "MME") {
      return tpc_;
    }
    return unit == "TPC" ? mme_ : either_;
  }

 private:
  IntervalSet mme_;
  IntervalSet tpc_;
  IntervalSet either_;
};

void measure(Node& node, const ComputeUnits& units) {
  std::map<uint32_t, Coverage> engines;
  IntervalSet active;
  for (const WorkSpan* span : node.spans) {
    engines[span->track->index].add(span->time);
    active.add(span->time);
  }
  node.unexposed_ns = active.overlap_ns(units.other_than(node.task->track->unit));
  node.engines = std::ssize(engines);
  for (const auto& [index, engine] : engines) {
    const int64_t time_ns = engine.extent().length_ns();
    node.min_engine_ns = std::min(node.min_engine_ns, time_ns);
    node.max_engine_ns = std::max(node.max_engine_ns, time_ns);
    node.mean_engine_ns += static_cast<long double>(time_ns);
    node.mean_engine_active_ns += static_cast<long double>(engine.length_ns());
  }
  const auto count = static_cast<long double>(node.engines);
  node.mean_engine_ns /= count;
  node.mean_engine_active_ns /= count;
  for (const auto& [index, engine] : engines) {
    const auto distance =
        static_cast<long double>(engine.extent().length_ns()) - node.mean_engine_ns;
    node.engine_variance_ns2 += distance * distance / count;
  }
}

}  // namespace

std::string NodeRow::name() const {
  return node->task->name + (iteration > 1 ? " iter " + std::to_string(iteration) : "");
}

NodeTable::NodeTable(const DeviceWork& work) {
  std::vector<ComputeUnits> units(work.devices().size());
  for (const WorkSpan& span : work.spans()) {
    const Task& task = work.tasks()[span.task];
    units[task.device].add(span);
    if (task.node_id) {
      spans_by_task_.push_back(&span);
    }
  }
  std::ranges::stable_sort(spans_by_task_, {}, &WorkSpan::task);
  for (std::span rest(spans_by_task_); !rest.empty();) {
    Node& node = nodes_.emplace_back();
    node.task = &work.tasks()[rest.front()->task];
    node.spans = rest.first(node.task->active.count());
    rest = rest.subspan(node.spans.size());
    measure(node, units[node.task->device]);
  }
  std::ranges::stable_sort(nodes_, {}, [](const Node& node) {
    return std::tuple(node.task->device, std::string_view(node.task->track->unit),
                      node.task->active.extent().start_ns);
  });
  count_iterations();
}

void NodeTable::count_iterations() {
  struct Counts {
    uint64_t in_run = 0;
    std::map<int64_t, uint64_t> by_window;
  };
  std::map<std::tuple<uint32_t, int64_t, std::optional<int64_t>, const char*>, Counts> counts;
  for (const Node& node : nodes_) {
    const Task& task = *node.task;
    Counts& count = counts[{task.device, task.recipe_id, task.node_id, task.name}];
    rows_.push_back({&node, ++count.in_run});
    rows_by_window_[{task.track->process, task.window}].push_back(
        {&node, ++count.by_window[task.window]});
  }
}

}  // namespace trace_analyzer
