// TraceAnalyzer: turns events into answers. Each analysis is a unit over one pass of the events.
#include <shim/plugin.hpp>

#include "device/analyses.hpp"
#include "host/function_table.hpp"
#include "mpi/ranks.hpp"
#include "mpi/report.hpp"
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
    Trust trust;
    FunctionTable functions;
    MpiRanks ranks(run.processes());
    DeviceAnalyses devices(host_, sections_);
    run.for_each_group([&](const shim_event& event) {
      trust.add(event);
      functions.add(event);
      ranks.add(event);
      devices.add(event);
    });
    Advice advice;
    devices.finish(advice);
    trust.report(run);
    const std::vector<const Job*> jobs = ranks.finish();
    report_mpi(run.report(), jobs, sort_, most_rows_);
    // An MPI job has a table of its own, without the launcher's calls.
    functions.report(run.report(), sort_, most_rows_, jobs.empty() || most_rows_ == 0);
    devices.report(run, most_rows_);
  }

 private:
  const shim::Host& host_;
  Sections sections_;
  std::string sort_;
  size_t most_rows_;
};

}  // namespace trace_analyzer

SHIM_PROCESS_PLUGIN(trace_analyzer::TraceAnalyzer);
