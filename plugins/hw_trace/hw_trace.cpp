// HwTrace: simulates a Gaudi's hardware trace. In the program it plays the launches into the
// capture, and afterwards it asks for each trace's files.
#include <shim/plugin.hpp>

#include "trace_outputs.hpp"
#include "tracer.hpp"

namespace hw_trace {

class HwTrace {
 public:
  explicit HwTrace(shim::Host& host) {
    if (host.in_program()) {
      tracer_.emplace(host);
    } else {
      outputs_.emplace(host);
    }
  }

  void after_fork() { tracer_->restart_after_fork(); }
  void finish() { tracer_->finish(); }
  void process(const shim::Run& run) { outputs_->request_files(run); }

 private:
  std::optional<Tracer> tracer_;
  std::optional<TraceOutputs> outputs_;
};

}  // namespace hw_trace

SHIM_PLUGIN(hw_trace::HwTrace);
