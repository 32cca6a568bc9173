#include "samples/analysis.hpp"

#include <shim/samples.h>

#include "samples/reports.hpp"
#include "trust.hpp"

namespace trace_analyzer {

bool SampleAnalysis::is_wanted(const Setup& setup) {
  return setup.wants(section::kSamples) || setup.wants(section::kWaiting) ||
         setup.wants(section::kAdvice);
}

void SampleAnalysis::finish(Results& results) {
  if (results.run.info().has_holes) {
    tally_.counters.erase(SHIM_COUNTER_CPU);  // it counts the threads that are left out too
  }
  const int64_t run_ns =
      results.trust != nullptr ? results.trust->elapsed_ns(results.run.info()) : INT64_MAX;
  const samples::Idleness idleness(waits_);
  if (!tally_.situations.empty()) {
    samples::advise(results.advice, hotspots_.emplace(tally_, idleness), run_ns);
  }
  if (waits_.has_waits) {
    waiting_.emplace(waits_, idleness).advise(results.advice, run_ns);
  }
}

void SampleAnalysis::report(const Results& results) const {
  if (waiting_ && waiting_->dominates()) {
    report_waiting(results.run.report());
    report_hotspots(results);
  } else {
    report_hotspots(results);
    report_waiting(results.run.report());
  }
}

void SampleAnalysis::report_waiting(const shim::Report& report) const {
  report.section(section::with(section::kWaiting, flag_if(!waiting_, SHIM_UNCOMPARED)), [&] {
    if (waiting_) {
      report.object("waiting", [&] { waiting_->report(report); });
    } else {
      report.note("no waits were recorded; the template 'hotspots' takes them", SHIM_IF_NAMED);
    }
  });
}

void SampleAnalysis::report_hotspots(const Results& results) const {
  const shim::Report& report = results.run.report();
  // A summary that other sections crowd has the hotspots alone.
  const bool is_crowded =
      results.has_advice || results.has_jobs || results.trust->has_device_work();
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
