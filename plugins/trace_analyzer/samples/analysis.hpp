// The section "samples": where the CPU time went.
#pragma once

#include <memory>

#include "advice.hpp"
#include "samples/tally.hpp"
#include "sections.hpp"

namespace trace_analyzer {
namespace samples {
struct Hotspots;
}

class SampleAnalysis {
 public:
  explicit SampleAnalysis(const Sections& sections);
  SampleAnalysis(const SampleAnalysis&) = delete;
  SampleAnalysis& operator=(const SampleAnalysis&) = delete;
  ~SampleAnalysis();

  void add(const shim_event& event) { tally_.add(event); }

  // After the last event.
  void finish(Advice& advice, const shim::Run& run);

  // A summary that other sections crowd has the hotspots alone. Returns the rows that are left.
  size_t report(const shim::Report& report, size_t most_rows, bool is_summary,
                bool is_crowded) const;

 private:
  const Sections& sections_;
  samples::Tally tally_;
  std::unique_ptr<samples::Hotspots> hotspots_;  // null without samples
};

}  // namespace trace_analyzer
