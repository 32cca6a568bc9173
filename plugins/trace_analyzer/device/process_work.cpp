#include "device/process_work.hpp"

namespace trace_analyzer::device {

ProcessWork::ProcessWork(const Scene& scene, const shim_process& process)
    : commands_(scene.commands) {
  // A window begins with the launch of its first work.
  std::map<int64_t, Interval> windows;
  for (uint32_t index = 0; index < commands_.all().size(); ++index) {
    const Command& command = commands_[index];
    if (commands_.stream_of(command).track->process == &process) {
      by_end_.push_back(index);
      Interval& window = windows.try_emplace(command.window, command.time).first->second;
      window.end_ns = std::max(window.end_ns, command.time.end_ns);
      if (const HostCall* call = scene.call_of(command)) {
        window.start_ns = std::min(window.start_ns, call->time.start_ns);
      }
    }
  }
  std::ranges::stable_sort(by_end_, {},
                           [this](uint32_t index) { return commands_[index].time.end_ns; });
  std::vector<Interval> extents;
  extents.reserve(windows.size());
  for (const auto& [number, extent] : windows) {
    extents.push_back(extent);
  }
  std::ranges::sort(extents, {}, &Interval::start_ns);
  Coverage observed;
  for (const Interval extent : extents) {
    if (observed.count() != 0 && extent.start_ns > observed.extent().end_ns) {
      between_windows_.add({observed.extent().end_ns, extent.start_ns});
    }
    observed.add(extent);
  }
}

uint32_t ProcessWork::last_ended(int64_t moment_ns) const {
  const auto later = std::ranges::partition_point(
      by_end_, [&](uint32_t index) { return commands_[index].time.end_ns <= moment_ns; });
  return later != by_end_.begin() ? *std::prev(later) : kNone;
}

int64_t ProcessWork::unobserved_ns(Interval time) const {
  return between_windows_.overlap_ns(time);
}

std::vector<const Part*> chain_of_parts(const Scene& scene, uint32_t command) {
  const auto time_of = [&scene](const Part* part) {
    return scene.work.tasks()[part->task].active.extent();
  };
  std::vector<const Part*> by_end;
  std::unordered_map<uint32_t, const Part*> by_task;
  for (const Part& part : scene.commands.parts_of(command)) {
    by_end.push_back(&part);
    by_task[part.task] = &part;
  }
  std::ranges::stable_sort(by_end, {}, [&](const Part* part) { return time_of(part).end_ns; });
  // For each, the first to start of those that end no earlier.
  std::vector<const Part*> earliest = by_end;
  for (size_t index = earliest.size(); index-- > 1;) {
    if (time_of(earliest[index]).start_ns < time_of(earliest[index - 1]).start_ns) {
      earliest[index - 1] = earliest[index];
    }
  }

  std::vector<const Part*> chain;
  for (const Part* part = by_end.empty() ? nullptr : by_end.back(); part != nullptr;) {
    chain.push_back(part);
    const int64_t start_ns = time_of(part).start_ns;
    const auto if_earlier = [&](const Part* other) {
      return time_of(other).start_ns < start_ns ? other : nullptr;
    };
    const auto ended = static_cast<size_t>(
        std::ranges::partition_point(
            by_end, [&](const Part* other) { return time_of(other).end_ns <= start_ns; }) -
        by_end.begin());
    const Part* before = ended != 0 ? if_earlier(by_end[ended - 1]) : nullptr;
    // The source of its data, unless something else held it longer, such as its engines' last user.
    const auto source = by_task.find(part->source);
    if (source != by_task.end() && if_earlier(source->second) != nullptr &&
        (before == nullptr || time_of(source->second).end_ns >= time_of(before).end_ns)) {
      before = source->second;
    }
    // With nothing ended, it followed what was still running.
    part = before != nullptr || ended == by_end.size() ? before : if_earlier(earliest[ended]);
  }
  return chain;
}

}  // namespace trace_analyzer::device
