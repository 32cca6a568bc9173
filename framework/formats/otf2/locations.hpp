// A timeline's processes and rows, as OTF2's location groups and locations.
#pragma once

#include "formats/otf2/ranks.hpp"
#include "formats/timeline/timeline_layout.hpp"

namespace shim::otf2 {

class Locations {
 public:
  // `counter_pids` are the timeline's processes that have counters.
  Locations(const std::vector<TimelineLabel>& labels, const std::set<uint32_t>& counter_pids,
            const Ranks& ranks);

  size_t count() const { return locations_.size(); }
  OTF2_LocationRef of(TimelineRow row) const { return by_row_.at({row.pid, row.tid}); }

  void define(Archive& archive, const std::vector<uint64_t>& event_counts) const;

 private:
  struct Group {
    std::string name;
    std::string_view host;
    OTF2_LocationGroupRef creator = OTF2_UNDEFINED_LOCATION_GROUP;  // of a device
  };

  struct Location {
    std::string name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef group;
  };

  OTF2_LocationGroupRef group_of(const shim_process& process);
  void add_row(TimelineRow row, const Location& location);

  std::vector<Group> groups_;
  std::vector<Location> locations_;
  std::vector<bool> has_thread_;  // by rank
  std::map<const shim_process*, OTF2_LocationGroupRef> by_process_;
  std::map<std::pair<uint32_t, uint32_t>, OTF2_LocationRef> by_row_;
};

}  // namespace shim::otf2
