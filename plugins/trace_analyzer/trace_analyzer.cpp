// TraceAnalyzer: turns events into answers. Each analysis is a unit over one pass of the events.
#include <shim/plugin.hpp>

#include "device_summary.hpp"
#include "function_table.hpp"
#include "mpi_ranks.hpp"
#include "mpi_report.hpp"
#include "node_outputs.hpp"
#include "trust.hpp"

namespace trace_analyzer {

class TraceAnalyzer {
 public:
  explicit TraceAnalyzer(const shim::Host& host)
      : host_(host),
        sort_(host.setting<std::string>("sort")),
        most_rows_(host.setting<size_t>("rows")) {}

  void process(const shim::Run& run) const {
    Trust trust;
    FunctionTable functions;
    MpiRanks ranks(run.processes());
    NodeOutputs nodes(host_);
    DeviceWork work(nodes.is_wanted());
    run.for_each_group([&](const shim_event& event) {
      trust.add(event);
      functions.add(event);
      ranks.add(event);
      if ((event.track->flags & SHIM_TRACK_DEVICE) != 0) {
        work.add(event);
        nodes.add(event);
      }
    });
    work.finish();
    trust.report(run);
    const std::vector<const Job*> jobs = ranks.finish();
    report_mpi(run.report(), jobs, sort_, most_rows_);
    // An MPI job has a table of its own, without the launcher's calls.
    functions.report(run.report(), sort_, most_rows_, jobs.empty() || most_rows_ == 0);
    report_devices(run.report(), work, most_rows_, host_.setting<uint64_t>("warm_up"));
    if (nodes.is_wanted()) {
      nodes.report(run, work, most_rows_);
    }
  }

 private:
  const shim::Host& host_;
  std::string sort_;
  size_t most_rows_;
};

}  // namespace trace_analyzer

SHIM_PROCESS_PLUGIN(trace_analyzer::TraceAnalyzer);
