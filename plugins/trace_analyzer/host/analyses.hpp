// All that is said about the host's calls, apart from MPI.
#pragma once

#include "host/call_paths.hpp"
#include "host/file_habits.hpp"
#include "host/function_table.hpp"
#include "host/ranges.hpp"
#include "host/threads.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class HostAnalyses {
 public:
  explicit HostAnalyses(const Sections& sections);

  // Inline, since it runs for each of millions of calls.
  [[gnu::always_inline]] void add(const shim_event& event) {
    if ((event.type == SHIM_EVENT_CALL || event.type == SHIM_EVENT_TOTALS) &&
        functions_.add(event) && (wants_every_call_ || event.kind == SHIM_KIND_IO)) {
      add_beyond_functions(event);
    }
  }

  void advise(Advice& advice, const shim::Run& run) const;

  // Without `prints_functions`, these are in JSON alone.
  void report(const shim::Report& report, const std::string& sort, size_t most_rows,
              bool prints_functions);

 private:
  void add_beyond_functions(const shim_event& event);

  bool shows_functions_;
  bool wants_every_call_ = false;
  FunctionTable functions_;
  std::optional<CallPaths> paths_;
  std::optional<RangeTable> ranges_;
  std::optional<ThreadTable> threads_;
  std::optional<FileTable> files_;
  std::optional<FileHabits> habits_;
  std::vector<std::optional<Access>> access_by_name_;
};

}  // namespace trace_analyzer
