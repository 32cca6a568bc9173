// One pass over a run's events for the analyses of all plugins.
#pragma once

#include "process/saved_parts.hpp"

namespace shim {

class SharedPass {
  class Feed;

 public:
  // A new part of each analysis, for whoever reads the events in a way of their own.
  class Parts {
   public:
    explicit Parts(const SharedPass& pass);
    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;
    ~Parts();

    EventVisitor visitor();
    // Into the wholes. They take no events after that.
    void merge();

   private:
    std::vector<PassEntry> entries_;  // each with its one part
    std::unique_ptr<Feed> feed_;
  };

  std::span<const PassEntry> entries() const { return entries_; }
  void add(const Instance& instance, const shim_analysis& analysis);
  bool has(const Instance& instance) const;

  // Deals the processes out to parts, and reads those side by side. The analyses that cannot merge
  // then get a reading of their own. Reads nothing if there is no analysis, or all are saved.
  void read(RunReader& run, SavedParts& saved);

  // Gives the instance's analyses what has been derived so far, and makes them whole.
  void merge(const Instance& instance, RunReader& run);

 private:
  using Entry = PassEntry;

  static void read_into(RunReader& run, const Dealing& dealing, const std::vector<Entry*>& entries);

  std::vector<Entry> entries_;
  std::vector<uint32_t> share_of_;  // by process
};

}  // namespace shim
