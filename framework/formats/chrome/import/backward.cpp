// Autograd runs a device's backward pass on threads of its own, while the caller waits in its
// ranges.
#include <shim/relations.h>
#include <shim/traits.h>

#include <algorithm>

#include "formats/chrome/import/kineto.hpp"

namespace shim::chrome {
namespace {

// Older releases record only the nodes, such as AddmmBackward.
bool is_backward(const shim_name& function) {
  const std::string_view api = function.api;
  const std::string_view name = function.name;
  return (api == "cpu_op" || api == "Operator") &&
         (name.starts_with("autograd::engine::") || name.starts_with("torch::autograd::") ||
          name.find("Backward") != std::string_view::npos);
}

struct AutogradThread {
  AutogradThread(const Trace& trace, Lane& lane, const std::vector<bool>& backward_subjects) {
    int64_t backward_end_ns = INT64_MIN;
    for (Row& row : lane.rows) {
      const shim_name& name = trace.name_of(row);
      if (backward_subjects[row.subject]) {
        backward_end_ns = std::max(backward_end_ns, row.end_ns());
      } else if (row.start_ns < backward_end_ns) {
        if (row.last_flow != 0) {
          launches.push_back(&row);
        }
      } else if ((name.traits & SHIM_TRAIT_RANGE) != 0 && row.shape == Shape::kSlice) {
        ranges.push_back(&row);
        has_steps = has_steps || std::string_view(name.name).starts_with("ProfilerStep#");
      } else {
        ++forward_calls;
      }
    }
  }

  std::vector<Row*> launches;  // within the backward pass
  std::vector<Row*> ranges;    // outside it
  bool has_steps = false;
  size_t forward_calls = 0;
};

void lend(Trace& trace, const AutogradThread& caller, const AutogradThread& helper) {
  const uint32_t key = trace.texts.id(SHIM_KEY_RANGE_ID);
  std::vector<size_t> open;
  size_t next = 0;
  for (Row* launch : helper.launches) {
    for (; next < caller.ranges.size() && caller.ranges[next]->start_ns <= launch->start_ns;
         ++next) {
      open.push_back(next);
    }
    while (!open.empty() && caller.ranges[open.back()]->end_ns() <= launch->start_ns) {
      open.pop_back();
    }
    if (!open.empty()) {
      const auto id = static_cast<int64_t>(open.back() + 1);
      if (Row& range = *caller.ranges[open.back()]; !trace.find_attribute(range, key)) {
        trace.add_attribute(range, SHIM_KEY_RANGE_ID, id);
      }
      trace.add_attribute(*launch, SHIM_KEY_FOR_RANGE, id);
    }
  }
}

}  // namespace

void lend_ranges(Trace& trace) {
  std::vector<bool> backward_subjects;
  backward_subjects.reserve(trace.subjects.size());
  for (const Subject& subject : trace.subjects) {
    backward_subjects.push_back(is_backward(*subject.name));
  }
  if (std::ranges::count(backward_subjects, true) == 0) {
    return;
  }
  std::map<uint32_t, std::vector<AutogradThread>> processes;
  for (Lane& lane : trace.lanes) {
    if (lane.role == Role::kThread) {
      processes[lane.pid].emplace_back(trace, lane, backward_subjects);
    }
  }
  for (const auto& [pid, threads] : processes) {
    const AutogradThread& caller =
        *std::ranges::max_element(threads, {}, [](const AutogradThread& thread) {
          return std::tuple(thread.has_steps, !thread.ranges.empty(), thread.forward_calls);
        });
    for (const AutogradThread& helper : threads) {
      if (&helper != &caller) {
        lend(trace, caller, helper);
      }
    }
  }
}

}  // namespace shim::chrome
