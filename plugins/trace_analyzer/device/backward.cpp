#include "device/backward.hpp"

#include <algorithm>
#include <shim/event.hpp>
#include <string_view>
#include <tuple>
#include <utility>

#include "device/work.hpp"

namespace trace_analyzer::device {
namespace {

bool is_from_pytorchs_trace(const shim_name& function) {
  const std::string_view api = function.api;
  return api == "cpu_op" || api == "Operator" || api == "user_annotation";
}

// Older releases record only the nodes, such as AddmmBackward.
bool is_backward_operator(const shim_name& function) {
  const std::string_view name = function.name;
  return is_from_pytorchs_trace(function) && function.api != std::string_view("user_annotation") &&
         (name.starts_with("autograd::engine::") || name.starts_with("torch::autograd::") ||
          name.find("Backward") != std::string_view::npos);
}

}  // namespace

bool BackwardPasses::is_within_pass(const shim_event& event) {
  return std::string_view(event.track->name).starts_with("pt_autograd_") ||
         std::ranges::any_of(shim::callers_of(event), [this](const shim_caller& caller) {
           const auto [known, is_new] = is_backward_.try_emplace(caller.name);
           if (is_new) {
             known->second = is_backward_operator(*caller.name);
           }
           return known->second;
         });
}

void BackwardPasses::add_launch(const shim_event& call, uint32_t launch) {
  if (is_within_pass(call)) {
    launches_.push_back({call.start_ns, launch, call.track->index});
  } else {
    ++threads_[call.track->index].forward_launches;
  }
}

bool BackwardPasses::may_wait(const shim_event& range) {
  // A run's forward pass comes first, which spares other programs' ranges from being kept.
  constexpr int64_t kShortestPassNs = 10'000;
  return range.duration_ns >= kShortestPassNs &&
         (threads_.contains(range.track->index) || is_from_pytorchs_trace(*range.name)) &&
         !is_within_pass(range);
}

void BackwardPasses::add_range(const shim_event& range, uint32_t range_run) {
  Thread& thread = threads_[range.track->index];
  thread.has_steps |= std::string_view(range.name->name).starts_with("ProfilerStep#");
  thread.ranges.push_back({time_of(range.start_ns, range.duration_ns), range_run});
}

std::vector<BackwardPasses::Loan> BackwardPasses::take_loans() {
  std::map<uint32_t, Thread> threads = std::exchange(threads_, {});
  std::vector<Launch> launches = std::exchange(launches_, {});
  if (threads.empty() || launches.empty()) {
    return {};
  }
  auto& [caller, thread] = *std::ranges::max_element(threads, {}, [](const auto& each) {
    return std::tuple(each.second.has_steps, !each.second.ranges.empty(),
                      each.second.forward_launches);
  });
  // They came in order of their ends, so of two that begin together the outer one is now first.
  std::reverse(thread.ranges.begin(), thread.ranges.end());
  std::ranges::stable_sort(thread.ranges, {},
                           [](const Range& range) { return range.time.start_ns; });
  std::ranges::sort(launches, {}, &Launch::start_ns);

  std::vector<Loan> loans;
  std::vector<Range> open;
  auto next = thread.ranges.begin();
  for (const Launch& launch : launches) {
    for (; next != thread.ranges.end() && next->time.start_ns <= launch.start_ns; ++next) {
      open.push_back(*next);
    }
    while (!open.empty() && open.back().time.end_ns <= launch.start_ns) {
      open.pop_back();
    }
    if (!open.empty() && launch.thread != caller) {
      loans.push_back({launch.index, open.back().run});
    }
  }
  return loans;
}

}  // namespace trace_analyzer::device
