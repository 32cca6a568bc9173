// One pass over a run's events for the analyses of all plugins.
#pragma once

#include "process/saved_parts.hpp"

namespace shim {

class SharedPass {
 public:
  void add(const Instance& instance, const shim_analysis& analysis);
  bool has(const Instance& instance) const;

  // Deals the processes out to parts, and reads those side by side. The analyses that cannot merge
  // then get a reading of their own. Reads nothing if there is no analysis, or all are saved.
  void read(RunReader& run, SavedParts& saved);

  // Gives the instance's analyses what has been derived so far, and makes them whole.
  void merge(const Instance& instance, RunReader& run);

 private:
  using Entry = PassEntry;

  class Feed;

  static void read_into(RunReader& run, const Dealing& dealing, const std::vector<Entry*>& entries);

  std::vector<Entry> entries_;
  std::vector<uint32_t> share_of_;  // by process
};

}  // namespace shim
