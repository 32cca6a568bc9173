#include "samples/analysis.hpp"

#include <shim/samples.h>

#include "samples/reports.hpp"

namespace trace_analyzer {

void SampleAnalysis::finish(Advice& advice, const shim::Run& run) {
  if (run.info().has_holes) {
    tally_.counters.erase(SHIM_COUNTER_CPU);  // it counts the threads that are left out too
  }
  if (!tally_.situations.empty() &&
      (run.report().wants(section::kSamples) || run.report().wants(section::kAdvice))) {
    samples::advise(advice, hotspots_.emplace(tally_));
  }
}

void SampleAnalysis::report(const shim::Report& report, bool is_crowded) const {
  report.section(section::with(section::kSamples, flag_if(!hotspots_, SHIM_UNCOMPARED)), [&] {
    if (hotspots_) {
      report.object("samples",
                    [&] { samples::add_hotspots(report, tally_, *hotspots_, is_crowded); });
    } else {
      report.note("no samples were recorded; the template 'hotspots' takes them", SHIM_IF_NAMED);
    }
  });
}

}  // namespace trace_analyzer
