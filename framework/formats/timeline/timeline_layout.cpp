#include "formats/timeline/timeline_layout.hpp"

#include <shim/waits.h>

#include <utility>

namespace shim {
namespace {

// Some viewers go by ids and not by sort indexes, so both follow the order of the lanes.
uint32_t ordered_id(const shim_track& track, size_t row) {
  constexpr uint32_t kFirst = 10'000'000;
  constexpr uint32_t kIdsOfLane = 100;
  return kFirst + track.index * kIdsOfLane +
         static_cast<uint32_t>(std::min<size_t>(row, kIdsOfLane - 1));
}

uint32_t wanted_pid(const shim_track& track) {
  constexpr uint32_t kFirstRankId = 6'000'000;
  if (is_device(track)) {
    return ordered_id(track, 0);
  }
  const shim_process& process = *track.process;
  return process.rank >= 0 ? kFirstRankId + static_cast<uint32_t>(process.rank) : process.pid;
}

// Ranks come first, then other processes, then devices.
std::optional<int64_t> order_of(const shim_track& first) {
  if (is_device(first)) {
    return first.index + 1;
  }
  if (const shim_process& process = *first.process; process.rank >= 0) {
    return int64_t{process.rank} - process.rank_count;
  }
  return std::nullopt;
}

}  // namespace

std::string label_of(const shim_process& process) {
  Strings details{process.host_name, format("pid {}", process.pid)};
  std::erase(details, "");
  return format("{}{} ({})", process.rank >= 0 ? format("rank {}: ", process.rank) : "",
                process.command, join(details, ", "));
}

// Viewers need every process and thread id to be unique, which exec and other hosts break.
uint32_t TimelineLayout::claim(uint32_t wanted) {
  while (wanted == 0 || !taken_ids_.insert(wanted).second) {
    wanted = next_spare_id_++;
  }
  return wanted;
}

TimelineLayout::Track& TimelineLayout::find_track(const shim_track& track) {
  Track& found = tracks_[track.index];
  if (found.track == nullptr) {
    Group& group = groups_[{track.process->index, track.device, splits_units_ ? track.unit : ""}];
    if (group.first == nullptr) {
      group = {&track, claim(wanted_pid(track))};
    }
    group.first = track.index < group.first->index ? &track : group.first;
    group.is_simulated = group.is_simulated || is_simulated(track);
    found.track = &track;
    found.group = &group;
  }
  return found;
}

TimelineRow TimelineLayout::place(const shim_event& event, int64_t end_ns) {
  const shim_track& track = *event.track;
  Track& rows = find_track(track);
  Group& group = *rows.group;
  if (event.type == SHIM_EVENT_COUNTER) {
    return {group.pid, group.pid};
  }
  if (event.type != SHIM_EVENT_SPAN && !is_device(track)) {
    if (rows.own_tid == 0 && (shim_is_sample(&event) || shim_is_wait(&event))) {
      rows.own_tid = claim(0);  // the thread's id is for its calls
    } else if (rows.own_tid == 0) {
      // A main thread shares its process's id.
      const bool is_main =
          track.thread_id == track.process->pid && !std::exchange(group.has_main_thread, true);
      rows.own_tid = is_main ? group.pid : claim(track.thread_id);
    }
    return {group.pid, rows.own_tid};
  }
  const size_t row = event.type == SHIM_EVENT_SPAN ? rows.packer.place(event.start_ns, end_ns) : 0;
  if (row == rows.row_tids.size()) {
    rows.row_tids.push_back(claim(is_device(track) ? ordered_id(track, row + 1) : 0));
  }
  return {group.pid, rows.row_tids[row]};
}

std::string TimelineLayout::name_of(const Group& group, bool adds_pid) const {
  const shim_track& track = *group.first;
  const shim_process& process = *track.process;
  if (!is_device(track) && process.rank >= 0) {
    return label_of(process);
  }
  if (!is_device(track)) {
    return group.pid == process.pid ? process.command
                                    : format("{} (pid {})", process.command, process.pid);
  }
  Strings details{splits_units_ ? track.device : "", track.model,
                  group.is_simulated ? "simulated" : "",
                  process.rank >= 0 ? format("rank {}", process.rank) : "",
                  adds_pid ? format("pid {}", process.pid) : ""};
  std::erase(details, "");
  const char* name = splits_units_ ? track.unit : track.device;
  return details.empty() ? name : format("{} ({})", name, join(details, ", "));
}

std::vector<TimelineLabel> TimelineLayout::labels() const {
  std::set<const shim_process*> processes;
  for (const auto& [key, group] : groups_) {
    processes.insert(group.first->process);
  }
  std::vector<TimelineLabel> labels;
  for (const auto& [key, group] : groups_) {
    labels.push_back({true,
                      {group.pid, group.pid},
                      name_of(group, processes.size() > 1),
                      order_of(*group.first),
                      group.first});
  }
  int64_t order = 0;
  for (const auto& [index, rows] : tracks_) {
    const shim_track& track = *rows.track;
    const uint32_t pid = rows.group->pid;
    const std::string qualified =
        track.thread_id == 0 ? track.name : format("{} ({})", track.name, track.recorder);
    if (rows.own_tid != 0) {
      const bool is_plain = rows.own_tid == track.thread_id || rows.own_tid == pid;
      labels.push_back({false, {pid, rows.own_tid}, is_plain ? track.name : qualified, {}, &track});
    }
    for (const uint32_t tid : rows.row_tids) {
      labels.push_back({false,
                        {pid, tid},
                        qualified,
                        is_device(track) ? std::optional(++order) : std::nullopt,
                        &track});
    }
  }
  return labels;
}

}  // namespace shim
