// TraceAnalyzer: turns events into answers. Each analysis is a unit over one pass of the events.
#include <shim/plugin.hpp>

#include "device/analyses.hpp"
#include "host/analyses.hpp"
#include "leaks/check.hpp"
#include "mpi/ranks.hpp"
#include "mpi/report.hpp"
#include "openmp/analysis.hpp"
#include "samples/analysis.hpp"
#include "trust.hpp"

namespace trace_analyzer {

class TraceAnalyzer {
 public:
  explicit TraceAnalyzer(const shim::Host& host)
      : host_(host),
        sections_(host),
        sort_(host.setting<std::string>("sort")),
        most_rows_(host.setting<size_t>("rows")) {}

  void process(const shim::Run& run) const {
    Trust trust(host_, run);
    HostAnalyses calls(sections_, run.info());
    MpiRanks ranks(run);
    OpenMpAnalysis openmp(sections_, run);
    DeviceAnalyses devices(host_, sections_);
    SampleAnalysis samples(sections_);
    leaks::Check leak_check;
    run.for_each_group([&](const shim_event& event) {
      trust.add(event);
      calls.add(event);
      ranks.add(event);
      openmp.add(event);
      devices.add(event);
      samples.add(event);
      leak_check.add(event);
    });
    const std::vector<const Job*> jobs = ranks.finish();
    Advice advice;
    calls.finish(advice, run);
    advise_on_mpi(advice, jobs);
    openmp.finish(advice);
    devices.finish(advice);
    samples.finish(advice, run);

    const shim::Report& report = run.report();
    const bool is_summary = sections_.are_summary_alone() && most_rows_ != 0;
    trust.report(run, calls.unseen_bytes());
    print_mpi_warnings(report, jobs, most_rows_);
    if (sections_.has("leaks")) {
      leak_check.report(host_, run, most_rows_, is_summary);
    }
    size_t rows = most_rows_;
    if (sections_.has("advice") && !run.info().has_holes) {
      const size_t findings = advice.report(report, trust.elapsed_ns(run.info()), is_summary);
      rows -= is_summary ? std::min(2 * findings, rows / 2) : 0;  // they share one screen
    }
    rows = samples.report(report, rows, is_summary,
                          rows < most_rows_ || !jobs.empty() || devices.has_work());
    rows = openmp.report(run, rows, is_summary);
    if (sections_.has("mpi")) {
      report_mpi(report, jobs, sort_, rows, is_summary);
    }
    // An MPI job has a table of its own, without the launcher's calls.
    calls.report(report, sort_, is_summary && devices.has_work() ? rows - rows / 2 : rows,
                 jobs.empty() || !is_summary);
    if (is_summary && jobs.empty()) {
      trust.print_unexplained(run, calls.time_ns());
    }
    devices.report(run, rows);
  }

 private:
  const shim::Host& host_;
  Sections sections_;
  std::string sort_;
  size_t most_rows_;
};

}  // namespace trace_analyzer

SHIM_PROCESS_PLUGIN(trace_analyzer::TraceAnalyzer);
