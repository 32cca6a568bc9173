// The files of each trace, in the process stage.
#pragma once

#include "profiler/trace_files.hpp"

namespace hw_trace {

class TraceOutputs {
 public:
  explicit TraceOutputs(const shim::Host& host) : host_(host) {}
  // Cleans up the graph data, which the archives need until then.
  ~TraceOutputs();
  TraceOutputs(const TraceOutputs&) = delete;
  TraceOutputs& operator=(const TraceOutputs&) = delete;

  void request_files(const shim::Run& run);

 private:
  bool is_chosen(const char* format) const;
  void request(const shim::Run& run, const gaudi::Trace& trace, bool is_in_merged_file) const;

  const shim::Host& host_;
  std::filesystem::path folder_to_remove_;
};

}  // namespace hw_trace
