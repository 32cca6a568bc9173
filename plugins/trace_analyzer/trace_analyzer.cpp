// TraceAnalyzer: turns events into answers. Each analysis is a unit over one pass of the events.
#include <shim/plugin.hpp>

#include "function_table.hpp"
#include "trust.hpp"

namespace trace_analyzer {

class TraceAnalyzer {
 public:
  explicit TraceAnalyzer(const shim::Host& host)
      : sort_(host.setting<std::string>("sort")), most_rows_(host.setting<size_t>("rows")) {}

  void process(const shim::Run& run) const {
    Trust trust;
    FunctionTable functions;
    run.for_each_event([&](const shim_event& event) {
      trust.add(event);
      functions.add(event);
    });
    trust.report(run);
    functions.report(run.report(), sort_, most_rows_);
  }

 private:
  std::string sort_;
  size_t most_rows_;
};

}  // namespace trace_analyzer

SHIM_PROCESS_PLUGIN(trace_analyzer::TraceAnalyzer);
