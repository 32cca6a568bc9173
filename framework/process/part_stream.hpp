// The host's side of <shim/saving.h>. A saved part is a series of blocks. Each has some of the
// plugin's bytes, and before them what its new references stand for, so it is loaded as it comes.
#pragma once

#include "capture/reader/run_reader.hpp"
#include "loader/instance.hpp"

namespace shim {

// An analysis in the shared pass.
struct PassEntry {
  // Each blames the instance for a crash, and does nothing once that has failed.
  void* begin_part() const;
  void merge(void* part) const;
  void merge_parts();
  void settle(bool has_all) const;

  // Both throw what the sink or the source throws. The second merges what it loads into the whole.
  void save(RunReader& run, const BlockSink& sink) const;
  void load(RunReader& run, const BlockSource& source) const;
  // The same, but the caller merges it.
  void* load_part(RunReader& run, const BlockSource& source) const;

  const Instance* instance;
  shim_analysis analysis;
  std::vector<void*> parts;  // by share; the first is the whole
};

}  // namespace shim
