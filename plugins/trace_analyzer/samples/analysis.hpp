// The section "samples": where the CPU time went.
#pragma once

#include "advice.hpp"
#include "samples/hotspots.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class SampleAnalysis {
 public:
  void add(const shim_event& event) { tally_.add(event); }

  // After the last event.
  void finish(Advice& advice, const shim::Run& run);

  // A summary that other sections crowd has the hotspots alone.
  void report(const shim::Report& report, bool is_crowded) const;

 private:
  samples::Tally tally_;
  std::optional<samples::Hotspots> hotspots_;
};

}  // namespace trace_analyzer
