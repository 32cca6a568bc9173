#include "samples/analysis.hpp"

#include <shim/samples.h>

#include "samples/reports.hpp"

namespace trace_analyzer {

void SampleAnalysis::finish(Advice& advice, const shim::Run& run) {
  if (run.info().has_holes) {
    tally_.counters.erase(SHIM_COUNTER_CPU);  // it counts the threads that are left out too
  }
  if (!tally_.situations.empty() && (sections_.has("samples") || sections_.has("advice"))) {
    samples::advise(advice, hotspots_.emplace(tally_));
  }
}

size_t SampleAnalysis::report(const shim::Report& report, size_t most_rows, bool is_summary,
                              bool is_crowded) const {
  constexpr size_t kFewestRows = 3;
  if (!sections_.has("samples")) {
    return most_rows;
  }
  if (!hotspots_) {
    if (!sections_.are_summary_alone() && !sections_.has("all")) {
      report.line("");
      report.line("no samples were recorded; the template 'hotspots' takes them");
    }
    return most_rows;
  }
  report.object("samples", [&] { samples::report_json(report, tally_, *hotspots_); });
  if (!is_summary) {
    samples::print_all(report, tally_, *hotspots_, most_rows);
    return most_rows;
  }
  const size_t fewest = std::min(kFewestRows, most_rows);
  const size_t lines = samples::print_summary(report, tally_, *hotspots_,
                                              std::max(most_rows * 2 / 5, fewest), is_crowded);
  return std::max(most_rows - std::min(lines, most_rows), fewest);
}

}  // namespace trace_analyzer
