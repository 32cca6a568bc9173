#include "device/problems.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "device/work.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void CommandProblems::add(const shim_event& event) {
  if (!is_queue(*event.track)) {
    return;
  }
  if (event.type == SHIM_EVENT_COUNTER) {
    constexpr double kMostPending = 1e12;  // of a damaged file
    if (Pending& pending = pending_[event.track]; event.start_ns >= pending.time_ns) {
      pending = {event.start_ns,
                 event.value > 0 ? static_cast<uint64_t>(std::min(event.value, kMostPending)) : 0};
    }
    return;
  }
  const std::string_view problem = shim::text_attribute(event, SHIM_KEY_PROBLEM);
  failed_ += problem == SHIM_PROBLEM_FAILED ? 1U : 0U;
  without_times_ += problem == SHIM_PROBLEM_NO_TIMES ? 1U : 0U;
  without_delays_ += problem == SHIM_PROBLEM_NO_DELAYS ? 1U : 0U;
}

void CommandProblems::merge(CommandProblems&& other) {
  pending_.merge(other.pending_);
  failed_ += other.failed_;
  without_times_ += other.without_times_;
  without_delays_ += other.without_delays_;
}

uint64_t CommandProblems::unfinished() const {
  uint64_t count = 0;
  for (const auto& [queue, pending] : pending_) {
    count += pending.count;
  }
  return count;
}

void CommandProblems::note(const shim::Report& report) const {
  std::vector<std::string> parts;
  for (const auto& [count, what] :
       {std::pair(unfinished(), "never completed"),
        {failed_, "failed"},
        {without_times_, "had no usable start and end"},
        {without_delays_, "had no usable queued and submitted times"}}) {
    if (count != 0) {
      parts.push_back(fmt::format("{} {}", show_count(count), what));
    }
  }
  if (!parts.empty()) {
    report.note(fmt::format("device commands: {}", fmt::join(parts, ", ")), SHIM_CAVEAT);
  }
}

void CommandProblems::add_figures(const shim::Report& report) const {
  if (!pending_.empty()) {
    report.add("unfinished_commands", unfinished());
    report.add("failed_commands", failed_);
    report.add("commands_without_times", without_times_);
    report.add("commands_without_delays", without_delays_);
  }
}

}  // namespace trace_analyzer
