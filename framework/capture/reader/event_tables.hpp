// The processes, tracks and names that events point to. Their addresses never change.
#pragma once

#include <shim/events.h>

#include <array>
#include <deque>
#include <map>
#include <memory_resource>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "capture/reader/numbering.hpp"
#include "capture/reader/string_pool.hpp"

namespace shim {

// Returns false to stop.
struct EventVisitor {
  bool (*visit)(void* data, const shim_event* event);
  void* data;
  bool takes_repeats = false;
  // As shim_analysis.add_groups. Returns the visitor that must still get those calls, or null.
  const EventVisitor* (*offer_groups)(void* data, std::span<const shim_event* const>) = nullptr;

  bool operator()(const shim_event& event) const { return visit(data, &event); }
};

struct DeviceLane {
  uint32_t flags = 0;  // shim_track_flag
  std::string_view device;
  std::string_view model;
  std::string_view unit;
  std::string_view name;
};

// Any thread may ask for texts, names and tracks, while no process is added.
class EventTables {
 public:
  const char* intern(std::string_view text);

  const shim_process* add_process(uint32_t pid, uint32_t parent_pid, std::string_view host_name,
                                  std::string_view command);
  void add_api(const shim_process* process, std::string_view api);
  shim_process& edit(const shim_process* process) { return processes_.at(process->index); }

  // Ignored unless the rank is below the count, and while several threads read.
  void set_rank(const shim_process* process, int32_t rank, uint32_t rank_count);

  // A name that no source declares traits for gets those of undeclared_traits.
  const shim_name* name(std::string_view api, std::string_view name,
                        uint16_t kind = SHIM_KIND_UNKNOWN, uint64_t traits = 0,
                        std::string_view file = {}, uint32_t line = 0);

  // One that another process has read, with the traits that it had there.
  const shim_name* adopt(const shim_name& theirs);

  // For a function whose place is not known.
  uint64_t traits_of(std::string_view api, std::string_view name, uint16_t kind);

  // A thread is known by its id, and takes the latest name. A lane, with id 0, is known by name.
  const shim_track* track(const shim_process* process, std::string_view recorder,
                          uint32_t thread_id, std::string_view name);

  // A device's lane is known by its device, unit and name.
  const shim_track* device_track(const shim_process* process, std::string_view recorder,
                                 const DeviceLane& lane);

  const std::deque<shim_process>& processes() const { return processes_; }

  struct NameOrder {
    bool operator()(const shim_name& left, const shim_name& right) const {
      return std::tie(left.api, left.name, left.file, left.line) <
             std::tie(right.api, right.name, right.file, right.line);
    }
  };
  using Names = std::pmr::set<shim_name, NameOrder>;
  const Names& names() const { return names_; }
  // Whether a name has got other traits than it first had.
  bool has_changed_traits() const { return has_changed_traits_; }

  const auto& tracks() const { return tracks_; }  // a map to them

  // Around a pass. With several threads, what they add gets indexes that depend on their timing.
  void begin_side_by_side(bool has_several_threads);
  void end_side_by_side();

  // Chooses between those and the indexes that one thread would have given, and returns the earlier
  // choice. Whoever has kept indexes from the pass needs the first, and any output the second.
  bool fix_indexes(bool are_fixed);

  Numbering& frame_numbering() { return numberings_[kFrames]; }

 private:
  using TrackKey =
      std::tuple<uint32_t, const char*, uint32_t, const char*, const char*, const char*>;

  const shim_track* find_track(shim_track fresh);

  enum Kind : size_t { kNames, kTracks, kFrames, kKinds };

  // Several, so that threads seldom wait for each other.
  struct alignas(64) Texts {
    std::mutex mutex;
    StringPool pool;
  };

  std::array<Texts, 8> texts_;
  std::mutex mutex_;  // for names and tracks
  std::array<Numbering, kKinds> numberings_;
  bool has_several_threads_ = false;
  bool has_changed_traits_ = false;
  bool are_indexes_fixed_ = true;
  std::deque<shim_process> processes_;
  std::deque<std::vector<const char*>> apis_;  // by process
  // Apart from the heap, where they would pin the gaps that an importer leaves between them.
  std::pmr::monotonic_buffer_resource name_space_;
  Names names_{&name_space_};
  std::vector<uint8_t> kinds_seen_;  // by name, a bit for each
  std::map<TrackKey, shim_track> tracks_;
};

// What a copy or an export must keep, since no reader could work it out again.
uint64_t declared_traits(const shim_name& name);

const char* name_of_type(uint16_t event_type);
const char* name_of_kind(uint16_t kind);

}  // namespace shim
