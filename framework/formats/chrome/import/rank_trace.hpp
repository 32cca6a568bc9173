// One file of a job whose ranks have each written a trace.
#pragma once

#include "formats/chrome/import/tracks.hpp"

namespace shim::chrome {

// A rank's part in a collective.
struct CollectivePart {
  int64_t start_ns;  // since its trace's origin
  int64_t end_ns;
  bool is_finished;
  int64_t called_ns;
  size_t late_id;       // where its id goes, in Trace::late_numbers
  std::string group{};  // empty if it cannot be matched
  // Within the group. The parts with one label are in the same order on each rank.
  std::string label{};
  int64_t members = 0;
  shim_pattern pattern = SHIM_PATTERN_OTHER;
};

struct Collectives {
  std::vector<CollectivePart> parts;  // in the order of their calls
  uint64_t without_group = 0;
  bool has_enqueued = false;
};

// It is packed, and has no tracks yet.
struct RankTrace {
  int64_t number(const char* key) const {
    return integer_of(header["distributedInfo"][key]).value_or(-1);
  }
  int64_t rank() const { return number("rank"); }
  int64_t size() const { return number("world_size"); }

  Path path;
  std::unique_ptr<Trace> trace;
  Json header;
  int64_t start_unix_ns = 0;  // of the trace's origin
  uint64_t overlaps = 0;      // the slices that are on overlap lanes
  Collectives collectives{};
};

RankTrace read_rank_trace(const Path& path, RunFacts& facts, const std::shared_ptr<Shelf>& shelf,
                          size_t threads);

// Gives it its tracks.
void place_lanes(RankTrace& rank, const Collector::OwnLanes& own_lanes, RunFacts& facts);

// Gives them the attributes of <shim/relations.h>, before the trace is packed.
Collectives find_collectives(RankTrace& rank, EventTables& tables);

// A rank's part in a collective that nobody can leave before everybody has come.
struct Meeting {
  size_t trace;
  int64_t start_ns;  // since that trace's origin
  int64_t end_ns;
};
using Meetings = std::vector<std::vector<Meeting>>;

// Gives the collectives their ids.
Meetings match_collectives(std::vector<RankTrace>& traces, RunFacts& facts);

// Returns each trace's start on a common clock, given those on their own.
std::vector<int64_t> align_ranks(const std::vector<RankTrace>& traces, const Meetings& meetings,
                                 const std::vector<int64_t>& starts_ns, RunFacts& facts);

}  // namespace shim::chrome
