// Keeps a flight recorder's run from growing with the number of its processes, as for a server that
// forks for each request: the captures of the longest gone become totals in one file.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "capture/format/format.hpp"
#include "capture/reader/event_tables.hpp"
#include "config/plan.hpp"
#include "run/journal_trim.hpp"

namespace shim::ctl {

class EndedSweep {
 public:
  explicit EndedSweep(const Plan& plan);

  // Returns whether there is more to do at once.
  bool sweep();

  // Returns the warnings of the captures that are gone, and its own.
  Strings finish();

 private:
  struct Ended {
    Path path;
    uint64_t bytes;
    capture::Anchor exit;
    uint32_t pid;
  };

  struct Sums {
    shim_event event{};
    shim_totals totals{sizeof(shim_totals), 0, nullptr, 0, INT64_MAX, 0};
    std::map<uint32_t, uint64_t> buckets;
  };

  // By key.
  using Share = std::map<std::string_view, int64_t>;

  std::vector<Ended> find_surplus();
  bool fold(const std::vector<Ended>& surplus);
  void add(const shim_event& event);
  void add_share(const shim_event& event, const Sums& sums);
  std::string make_capture();
  void commit();

  Path directory_;
  uint64_t most_bytes_;  // 0 once it has given up
  mode_t mode_;
  JournalTrim journal_;
  std::map<Path, Ended> ended_;
  std::vector<Path> folded_;  // and not yet removed
  Strings warnings_;

  capture::FileHeader header_{};
  uint64_t process_count_ = 0;
  int64_t dropped_events_ = 0;
  EventTables tables_;
  const shim_process* process_ = tables_.add_process(0, 0, "", "");
  std::map<std::pair<uint32_t, uint32_t>, Sums> sums_;  // by the indexes of name and track
  std::set<std::string, std::less<>> files_;
  std::map<std::tuple<const Sums*, const char*, const char*>, Share> shares_;  // with two files
};

}  // namespace shim::ctl
