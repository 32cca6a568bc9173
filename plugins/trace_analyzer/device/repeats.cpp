#include "device/repeats.hpp"

#include <set>

namespace trace_analyzer {
namespace {

// In its sample, the Gaudi analyzer ends a run at exactly those pauses that follow a multiple of
// eight spans, although no engine comes twice and some longer pauses end nothing.
constexpr uint64_t kSpansInAGroup = 8;

struct OpenRun {
  uint32_t task = 0;
  Coverage time;
  std::set<const shim_track*> engines;

  // The second test separates the runs of a node that has fewer engines than a group.
  bool ends_before(const WorkSpan& span) const {
    return span.time.start_ns >= time.extent().end_ns &&
           (time.count() % kSpansInAGroup == 0 || engines.contains(span.track));
  }
};

}  // namespace

void separate_repeats(std::vector<WorkSpan>& spans, std::deque<Task>& tasks) {
  std::unordered_map<uint32_t, OpenRun> runs;
  for (WorkSpan& span : spans) {
    if (!tasks[span.task].holds_repeats) {
      continue;
    }
    const auto [entry, is_first] = runs.try_emplace(span.task, OpenRun{span.task, {}, {}});
    OpenRun& run = entry->second;
    if (!is_first && run.ends_before(span)) {
      run = {static_cast<uint32_t>(tasks.size()), {}, {}};
      tasks.push_back(tasks[span.task]);
    }
    run.time.add(span.time);
    run.engines.insert(span.track);
    span.task = run.task;
  }
}

}  // namespace trace_analyzer
