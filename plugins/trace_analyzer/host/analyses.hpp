// All that is said about the host's calls, apart from MPI.
#pragma once

#include <shim/saving.hpp>

#include "host/batches.hpp"
#include "host/call_paths.hpp"
#include "host/call_sites.hpp"
#include "host/file_habits.hpp"
#include "host/file_layers.hpp"
#include "host/first_recorders.hpp"
#include "host/function_table.hpp"
#include "host/job_file_calls.hpp"
#include "host/ranges.hpp"
#include "host/threads.hpp"
#include "host/unseen_bytes.hpp"
#include "interface.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class HostAnalyses {
 public:
  static bool is_wanted(const Setup& setup);

  explicit HostAnalyses(const Setup& setup);

  // Inline, since it runs for each of millions of calls.
  [[gnu::always_inline]] void add(const shim_event& event) {
    if (is_plain_call(event)) {
      batches_.add(event, [this](const shim_event& batch) { add_calls(batch); });
    } else if (event.type == SHIM_EVENT_CALL || event.type == SHIM_EVENT_TOTALS) {
      enter(event.track->process);
      add_calls(event);
    } else if (event.type == SHIM_EVENT_SPAN) {
      add_span(event);
    }
  }

  // Whether a group's calls count only in the analyses that have `add_group`, and in any order.
  static bool is_simple(const shim_event& group);
  void add_group(const shim_event& group) {
    batches_.turn_to(group.track, [this](const shim_event& batch) { add_calls(batch); });
    add_calls(group);
  }

  void merge(HostAnalyses&& other);
  void settle(bool /*has_all*/) { enter(nullptr); }
  Contents contents() const {
    return {functions_.has_value(), paths_.has_value(), ranges_.has_value(),
            threads_.has_value(),   files_.has_value(), habits_.has_value()};
  }
  void finish(Results& results);
  void report(const Results& results);

 private:
  // With null, after the last event.
  void enter(const shim_process* process) {
    batches_.enter(process, [this](const shim_event& batch) { add_calls(batch); });
  }

  void report_others(const shim::Report& report, const std::string& sort);

  void add_calls(const shim_event& event);
  void add_span(const shim_event& span);
  void add_file_call(const shim_event& event, const CallFacts& facts);
  void add_job_file_call(const shim_event& event, CallFacts facts);

  Batches batches_;
  FirstRecorders recorders_;
  std::optional<FunctionTable> functions_;
  CallSiteTable sites_;
  std::optional<CallPaths> paths_;
  std::optional<RangeTable> ranges_;
  std::optional<ThreadTable> threads_;
  std::optional<FileTable> files_;
  std::optional<FileHabits> habits_;
  UnseenBytes unseen_bytes_;
  FileLayers layers_;
  JobFileCalls job_files_;

  SHIM_SAVED_EXCEPT((batches_, recorders_, layers_, job_files_), functions_, sites_, paths_,
                    ranges_, threads_, files_, habits_, unseen_bytes_);
};

}  // namespace trace_analyzer
