// All that is said about the host's calls, apart from MPI.
#pragma once

#include "host/batches.hpp"
#include "host/call_paths.hpp"
#include "host/call_sites.hpp"
#include "host/file_habits.hpp"
#include "host/file_layers.hpp"
#include "host/function_table.hpp"
#include "host/ranges.hpp"
#include "host/threads.hpp"
#include "host/unseen_bytes.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class HostAnalyses {
 public:
  explicit HostAnalyses(const shim::Run& run);

  // Inline, since it runs for each of millions of calls.
  [[gnu::always_inline]] void add(const shim_event& event) {
    if (is_plain_call(event)) {
      batches_.add(event, [this](const shim_event& batch) { add_calls(batch); });
    } else if (event.type == SHIM_EVENT_CALL || event.type == SHIM_EVENT_TOTALS) {
      add_calls(event);
    } else if (event.type == SHIM_EVENT_SPAN) {
      add_span(event);
    }
  }

  // After the last event.
  void finish(Advice& advice, const shim::Run& run);

  const UnseenBytes& unseen_bytes() const { return unseen_bytes_; }
  int64_t time_ns() const { return functions_.time_ns(); }

  // Into the open section.
  void report_functions(const shim::Report& report, const std::string& sort) const;
  void report_others(const shim::Report& report, const std::string& sort);

 private:
  void add_calls(const shim_event& event);
  void add_span(const shim_event& span);
  void add_file_call(const shim_event& event, const CallFacts& facts);

  bool shows_functions_;
  Batches batches_;
  FunctionTable functions_;
  CallSiteTable sites_;
  std::optional<CallPaths> paths_;
  std::optional<RangeTable> ranges_;
  std::optional<ThreadTable> threads_;
  std::optional<FileTable> files_;
  std::optional<FileHabits> habits_;
  UnseenBytes unseen_bytes_;
  FileLayers layers_;
};

}  // namespace trace_analyzer
