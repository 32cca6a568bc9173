#include "device/analyses.hpp"

#include "device/summary.hpp"

namespace trace_analyzer {

DeviceAnalyses::DeviceAnalyses(const shim::Host& host, const Sections& sections)
    : sections_(sections),
      warm_up_runs_(host.setting<uint64_t>("warm_up")),
      nodes_(host),
      work_(nodes_.is_wanted()) {}

void DeviceAnalyses::finish(Advice& /*advice*/) { work_.finish(); }

void DeviceAnalyses::report(const shim::Run& run, size_t most_rows) {
  if (sections_.has("device")) {
    report_devices(run.report(), work_, most_rows, warm_up_runs_);
  }
  if (nodes_.is_wanted()) {
    nodes_.report(run, work_, most_rows);
  }
}

}  // namespace trace_analyzer
