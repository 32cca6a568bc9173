// Which "process" and "thread" of a timeline each event is drawn in.
#pragma once

#include <optional>
#include <unordered_set>

#include "formats/sink.hpp"
#include "formats/timeline/row_packer.hpp"

namespace shim {

struct TimelineRow {
  uint32_t pid;
  uint32_t tid;
};

struct TimelineLabel {
  bool is_process;
  TimelineRow row;
  std::string name;
  std::optional<int64_t> order;
  const shim_track* track;  // of a process, its first
};

// As in "rank 2: ./app (node7, pid 41)".
std::string label_of(const shim_process& process);

class TimelineLayout {
 public:
  // A device is one process of the trace, or one for each of its units.
  explicit TimelineLayout(bool splits_units) : splits_units_(splits_units) {}

  // Slices of one row must nest. Calls do; spans get as many rows as their overlaps need.
  TimelineRow place(const shim_event& event, int64_t end_ns);

  std::vector<TimelineLabel> labels() const;

 private:
  struct Group {
    const shim_track* first = nullptr;
    uint32_t pid = 0;
    bool has_main_thread = false;
    bool is_simulated = false;
  };

  struct Track {
    const shim_track* track = nullptr;
    Group* group = nullptr;
    uint32_t own_tid = 0;  // of a thread's calls and instants
    std::vector<uint32_t> row_tids;
    RowPacker packer;
  };

  uint32_t claim(uint32_t wanted);
  Track& find_track(const shim_track& track);
  std::string name_of(const Group& group, bool adds_pid) const;

  bool splits_units_;
  std::map<std::tuple<uint32_t, std::string_view, std::string_view>, Group> groups_;
  std::map<uint32_t, Track> tracks_;
  std::unordered_set<uint32_t> taken_ids_;
  uint32_t next_spare_id_ = 5'000'000;  // above every id that Linux gives
};

}  // namespace shim
