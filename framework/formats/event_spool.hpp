// Many series of events in one scratch file, to be given back one series at a time. Events keep
// their pointers into the run's tables.
#pragma once

#include <shim/support/scratch.hpp>

#include "formats/export.hpp"

namespace shim {

class EventSpool {
 public:
  explicit EventSpool(size_t series_count) : series_(series_count) {}

  void add(size_t series, const shim_event& event);
  void replay(size_t series, const TakeEvent& take) const;

 private:
  struct Series {
    std::vector<std::pair<uint64_t, size_t>> blocks;  // offset and bytes
    std::string pending;
  };

  ScratchFile file_;
  std::vector<Series> series_;
};

}  // namespace shim
