#include "formats/chrome/import/tracks.hpp"

#include <algorithm>

#include "formats/imported/slices.hpp"

namespace shim::chrome {
namespace {

// Numbers for ids that may be any text.
class Ids {
 public:
  // Kineto writes some thread ids as negative.
  uint32_t claim(std::string_view text, int64_t least) {
    const int64_t number = whole_number(text).value_or(INT64_MAX);
    auto id = static_cast<uint32_t>(number);
    if (number < INT32_MIN || number > UINT32_MAX || id < least) {
      id = next_spare_++;
    }
    while (!taken_.insert(id).second) {
      id = next_spare_++;
    }
    return id;
  }

 private:
  std::set<uint32_t> taken_;
  uint32_t next_spare_ = 5'000'000;  // above every id that Linux gives
};

void set_rank(const shim_process* process, int64_t rank, int64_t count, EventTables& tables) {
  if (rank >= 0 && rank < kMostRanks && count <= kMostRanks) {
    tables.set_rank(process, static_cast<int32_t>(rank),
                    static_cast<uint32_t>(std::max(count, rank + 1)));
  }
}

class TrackMaker {
 public:
  TrackMaker(const Trace& trace, const Json& header, std::string_view file_name,
             EventTables& tables)
      : trace_(trace), header_(header), file_name_(file_name), tables_(tables) {}

  const shim_track* track_of(const Lane& lane) {
    if (is_on_device(lane.role)) {
      return stream_of(lane);
    }
    Process& owner =
        process(lane.role == Role::kProfiler || lane.is_adopted ? host_pid_ : lane.pid);
    const std::string_view tid = trace_.texts[lane.tid];
    if (lane.role != Role::kThread) {
      return tables_.track(owner.process, kRecorder, 0, tid);
    }
    const auto name = trace_.thread_names.find({lane.pid, lane.tid});
    return tables_.track(owner.process, kRecorder, owner.thread_ids.claim(tid, 1),
                         name != trace_.thread_names.end() ? std::string(trace_.texts[name->second])
                         : whole_number(tid) || tid.empty() ? format("thread {}", tid)
                                                            : std::string(tid));
  }

 private:
  struct Process {
    const shim_process* process = nullptr;
    Ids thread_ids;
  };

  Process& process(uint32_t pid_text) {
    Process& found = processes_[pid_text];
    if (found.process == nullptr) {
      const std::string_view pid = trace_.texts[pid_text];
      const auto name = trace_.process_names.find(pid_text);
      found.process =
          tables_.add_process(pids_.claim(pid, 0), 0, header_["host_name"].string(),
                              name != trace_.process_names.end() ? trace_.texts[name->second]
                              : whole_number(pid) || pid.empty() ? file_name_
                                                                 : pid);
      if (const Json& job = header_["distributedInfo"]; pid_text == host_pid_ && job.has("rank")) {
        set_rank(found.process, integer_of(job["rank"]).value_or(-1),
                 integer_of(job["world_size"]).value_or(0), tables_);
      }
    }
    return found;
  }

  const shim_track* stream_of(const Lane& lane) {
    const std::string_view device = trace_.texts[lane.pid];
    std::string_view model;
    for (const Json& properties : header_["deviceProperties"].items()) {
      model = integer_of(properties["id"]) == whole_number(device) ? properties["name"].string()
                                                                   : model;
    }
    const std::string name = format("{} {}", lane.family, device);
    if (lane.unit != nullptr) {
      const auto engine = trace_.thread_names.find({lane.pid, lane.tid});
      return tables_.device_track(
          process(host_pid_).process, kRecorder,
          {SHIM_TRACK_WORK, name, model, lane.unit,
           engine != trace_.thread_names.end() ? std::string(trace_.texts[engine->second])
                                               : format("Engine {}", trace_.texts[lane.tid])});
    }
    // A sync of the whole device has -1 for its stream, in one of two spellings.
    const std::string_view stream = trace_.texts[lane.tid];
    const std::string owner = stream.empty() || stream == "-1" || stream == "4294967295"
                                  ? "Device"
                                  : format("Stream {}", stream);
    const bool is_work = lane.role == Role::kStream;
    const bool is_sync = lane.role == Role::kStreamSyncs;
    return tables_.device_track(process(host_pid_).process, kRecorder,
                                {is_work ? uint32_t{SHIM_TRACK_WORK} : 0, name, model,
                                 is_work   ? "Stream"
                                 : is_sync ? "Syncs"
                                           : "Ranges",
                                 owner + (is_work   ? ""
                                          : is_sync ? " syncs"
                                                    : " ranges")});
  }

  const Trace& trace_;
  const Json& header_;
  std::string_view file_name_;
  EventTables& tables_;
  uint32_t host_pid_ = host_pid_of(trace_);
  std::map<uint32_t, Process> processes_;
  Ids pids_;
};

// In the order that they had.
void restore_tracks(Collector::OwnLanes lanes, EventTables& tables) {
  std::ranges::stable_sort(lanes, {}, [](const auto& lane) {
    return std::pair(lane.second->process.index, lane.second->track.index);
  });
  std::map<uint32_t, const shim_process*> processes;
  for (const auto& [lane, form] : lanes) {
    const shim_process*& process = processes[form->process.index];
    if (const shim_process& old = form->process; process == nullptr) {
      process = tables.add_process(old.pid, old.parent_pid, old.host_name, old.command);
      set_rank(process, old.rank, old.rank_count, tables);
    }
    const shim_track& old = form->track;
    lane->track = (old.flags & SHIM_TRACK_DEVICE) != 0
                      ? tables.device_track(process, old.recorder,
                                            {old.flags, old.device, old.model, old.unit, old.name})
                      : tables.track(process, old.recorder, old.thread_id, old.name);
  }
}

void add_apis(const Trace& trace, const Lane& lane, EventTables& tables) {
  for (const uint32_t subject : lane.api_subjects) {
    if (lane.track->process->api_count < kMostApis) {
      tables.add_api(lane.track->process, trace.subjects[subject].name->api);
    }
  }
}

}  // namespace

std::optional<int64_t> integer_of(const Json& value) {
  if (value.is_integer()) {
    return value.integer();
  }
  return whole_number(value.is_number() ? format("{:.0f}", value.number()) : value.string());
}

void note_lanes(Trace& trace) {
  std::vector<const Lane*> latest_lanes(trace.subjects.size());
  for (Lane& lane : trace.lanes) {
    lane.own_rows = lane.rows.size();
    std::set<const char*> apis;
    for (const Row& row : lane.rows) {
      if (lane.holds_calls && row.shape == Shape::kSlice &&
          std::exchange(latest_lanes[row.subject], &lane) != &lane &&
          apis.insert(trace.name_of(row).api).second) {
        lane.api_subjects.push_back(row.subject);
      }
    }
  }
}

void make_tracks(Trace& trace, const Collector::OwnLanes& own_lanes, const Json& header,
                 std::string_view file_name, EventTables& tables) {
  restore_tracks(own_lanes, tables);
  std::vector<Lane*> lanes;
  for (Lane& lane : trace.lanes) {
    if (lane.track == nullptr && lane.own_rows != 0) {
      lanes.push_back(&lane);
    }
  }
  // Threads come first, and streams in the order of their numbers.
  const auto number = [&](uint32_t text) { return whole_number(trace.texts[text]); };
  std::ranges::stable_sort(lanes, {}, [&](const Lane* lane) {
    return is_on_device(lane->role)
               ? std::tuple(Role::kStream, number(lane->pid), number(lane->tid), lane->role)
               : std::tuple(lane->role, number(0), number(0), lane->role);
  });
  TrackMaker maker(trace, header, file_name, tables);
  for (Lane* lane : lanes) {
    lane->track = maker.track_of(*lane);
  }
  for (const Lane& lane : trace.lanes) {
    add_apis(trace, lane, tables);
  }
  name_overlaps(trace, tables);
}

}  // namespace shim::chrome
