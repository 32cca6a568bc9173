// The section "samples": where the CPU time went.
#pragma once

#include "advice.hpp"
#include "interface.hpp"
#include "samples/hotspots.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class SampleAnalysis {
 public:
  static bool is_wanted(const Setup& setup);

  explicit SampleAnalysis(const Setup& /*setup*/) {}

  void add(const shim_event& event) { tally_.add(event); }
  void merge(SampleAnalysis&& other) { tally_.merge(std::move(other.tally_)); }

  void finish(Results& results);
  void report(const Results& results) const;

 private:
  samples::Tally tally_;
  std::optional<samples::Hotspots> hotspots_;
};

}  // namespace trace_analyzer
