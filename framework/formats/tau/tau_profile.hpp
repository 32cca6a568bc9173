// One file of a TAU profile: the timers and user events of a thread or lane.
#pragma once

#include <limits>

#include "formats/timeline/call_tree.hpp"

namespace shim {

class TauProfile {
 public:
  using Metadata = std::vector<std::pair<const char*, std::string>>;

  // Early in every file that Shim has written.
  static constexpr const char* kMark = "<name>Creator</name><value>Shim ";

  // False if it has no place.
  bool add(const shim_event& event);

  // `has_peers` adds the events of TAU's communication matrix, which need nodes to be ranks.
  void write(const File& file, const shim_track& track, Metadata metadata, bool has_peers) const;

 private:
  struct Samples {
    void add(double value);

    uint64_t count = 0;
    double max = std::numeric_limits<double>::lowest();
    double min = std::numeric_limits<double>::max();
    double sum = 0;
    double sum_of_squares = 0;
  };

  void add_bytes(const shim_event& event);
  std::string user_events(std::string_view suffix, bool has_peers) const;

  CallTree tree_;
  std::map<std::string_view, Samples> values_;  // of counters and instants
  std::map<std::string_view, Samples> bytes_;   // by function
  std::map<int32_t, Samples> sent_to_;
  Samples sent_;
  Samples received_;
  int64_t first_ns_ = INT64_MAX;
  int64_t last_ns_ = 0;
  uint64_t unfinished_ = 0;
};

}  // namespace shim
