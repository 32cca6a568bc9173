// The sections "samples" and "waiting": where the threads' time went.
#pragma once

#include <shim/saving.hpp>

#include "advice.hpp"
#include "interface.hpp"
#include "samples/hotspots.hpp"
#include "samples/waiting.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class SampleAnalysis {
 public:
  static bool is_wanted(const Setup& setup);

  explicit SampleAnalysis(const Setup& /*setup*/) {}

  void add(const shim_event& event) {
    tally_.add(event);
    waits_.add(event);
  }

  void merge(SampleAnalysis&& other) {
    tally_.merge(std::move(other.tally_));
    waits_.merge(std::move(other.waits_));
  }

  void finish(Results& results);
  void report(const Results& results) const;

 private:
  void report_hotspots(const Results& results) const;
  void report_waiting(const shim::Report& report) const;

  samples::Tally tally_;
  samples::WaitTally waits_;
  std::optional<samples::Waiting> waiting_;
  std::optional<samples::Hotspots> hotspots_;

  SHIM_SAVED_EXCEPT((waiting_, hotspots_), tally_, waits_);
};

}  // namespace trace_analyzer
