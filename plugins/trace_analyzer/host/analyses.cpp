#include "host/analyses.hpp"

#include <shim/report.h>
#include <shim/windows.h>

#include <shim/openmp.hpp>

#include "host/own_events.hpp"
#include "mpi/membership.hpp"
#include "tools/merging.hpp"
#include "trust.hpp"

namespace trace_analyzer {

// An export has no report, but it tells of unseen bytes.
bool HostAnalyses::is_wanted(const Setup& setup) {
  return setup.wants(section::kTrust) || UnseenBytes::can_be_found(setup.run());
}

HostAnalyses::HostAnalyses(const Setup& setup) {
  const shim::Run& run = setup.run();
  const auto make = [&setup](auto& analysis, const shim::Section& section,
                             const auto&... arguments) {
    if (setup.wants(section)) {
      analysis.emplace(arguments...);
    }
  };
  make(functions_, section::kFunctions);
  make(paths_, section::kPaths, setup);
  make(ranges_, section::kRanges);
  make(threads_, section::kThreads);
  make(habits_, section::kAdvice);
  make(files_, section::kIo, run.info().has_holes);
}

bool HostAnalyses::is_simple(const shim_event& group) {
  constexpr uint64_t kSimpleTraits = SHIM_TRAIT_DECLARED | SHIM_TRAIT_READS | SHIM_TRAIT_WRITES |
                                     SHIM_TRAIT_READS_BUFFERED | SHIM_TRAIT_WRITES_BUFFERED |
                                     SHIM_TRAIT_WAITS_FOR_FILES | SHIM_TRAIT_UNACCOUNTED;
  // Of a job's calls, those that have moved no message, as polls that find nothing.
  const uint64_t job_traits =
      group.attribute_count != 0 ? 0 : SHIM_TRAIT_JOB | SHIM_TRAIT_NON_BLOCKING;
  return (group.name->traits & ~(kSimpleTraits | job_traits)) == 0 && group.caller_count == 0 &&
         std::ranges::all_of(shim::attributes_of(group), [](const shim_attribute& attribute) {
           return has_key(attribute, "file") || has_key(attribute, "bytes");
         });
}

void HostAnalyses::add_calls(const shim_event& event) {
  if (functions_) {
    functions_->add(event);
  }
  if (!recorders_.is_first(event)) {
    return;
  }
  // OpenMP's constructs and waits have sections that show their places.
  if (event.stack != nullptr && functions_ && !waits_for_thread(*event.name) &&
      !(is_region(*event.name) && std::string_view(event.name->api) == shim::openmp::kApi)) {
    sites_.add(event);
  }
  if (paths_) {
    paths_->add(event);
  }
  if (ranges_) {
    ranges_->add(event);
  }
  if (threads_) {
    threads_->add(event);
  }
  if (event.attribute_count == 0 || (event.flags & SHIM_EVENT_UNFINISHED) != 0) {
    return;
  }
  if (is_job_file_call(event)) {
    add_job_file_call(event, CallFacts(event));
  } else if (event.kind == SHIM_KIND_IO) {
    // A share without a file is that of the files that got none of their own.
    if (const CallFacts facts(event); facts.file != nullptr || facts.source != nullptr ||
                                      (event.type == SHIM_EVENT_TOTALS && facts.bytes)) {
      add_file_call(event, facts);
    }
  }
}

// A plugin's span, or a range that may have ended on another thread, counts as a call with nothing
// in it.
void HostAnalyses::add_span(const shim_event& span) {
  if (is_plugins_span(span) ||
      ((span.track->flags & SHIM_TRACK_DEVICE) == 0 && is_range(*span.name))) {
    shim_event call = span;
    call.type = SHIM_EVENT_CALL;
    enter(call.track->process);
    if (functions_) {
      functions_->add(call);
    }
    if (recorders_.is_first(call) && ranges_ && is_range(*span.name)) {
      ranges_->add(call);
    }
  }
}

void HostAnalyses::add_file_call(const shim_event& event, const CallFacts& facts) {
  const Access access = access_of(*event.name);
  if (!layers_.is_counted_within(event, access)) {
    if (files_ && !job_files_.is_carried_out_by(event, facts)) {
      files_->add(event, facts, access);
    }
    unseen_bytes_.add(event, facts, access);
  } else if (files_ && (access == Access::kBufferedRead || access == Access::kRefill)) {
    files_->note_refill(facts.file);
  }
  if (habits_ && facts.file != nullptr && event.type == SHIM_EVENT_CALL) {
    habits_->add(event, facts, access);
  }
}

void HostAnalyses::add_job_file_call(const shim_event& event, CallFacts facts) {
  const Access access = job_files_.settle(event, facts).access;
  // Totals do not tell which system calls lay within it, so where those are recorded, they count.
  const bool is_counted_within = event.type == SHIM_EVENT_TOTALS &&
                                 (event.track->process->flags & SHIM_PROCESS_HAS_ALL_BYTES) != 0;
  if (files_ && !is_counted_within && (facts.file != nullptr || facts.bytes)) {
    files_->add(event, facts, access);
  }
  if (habits_ && facts.file != nullptr && facts.calls != 0) {
    habits_->add(event, facts, access);
  }
}

void HostAnalyses::merge(HostAnalyses&& other) {
  enter(nullptr);
  other.enter(nullptr);
  merge_wanted(functions_, other.functions_);
  sites_.merge(std::move(other.sites_));
  merge_wanted(paths_, other.paths_);
  merge_wanted(ranges_, other.ranges_);
  merge_wanted(threads_, other.threads_);
  merge_wanted(files_, other.files_);
  merge_wanted(habits_, other.habits_);
  unseen_bytes_.merge(std::move(other.unseen_bytes_));
}

void HostAnalyses::finish(Results& results) {
  const shim::Run& run = results.run;
  enter(nullptr);

  if (!shim_is_partial(&run.info()) && run.info().lost_events == 0) {
    unseen_bytes_.finish(run.info());
  }
  for (const shim_unseen& unseen : unseen_bytes_.findings()) {
    run.report().unseen(unseen);
  }
  results.unseen_bytes = &unseen_bytes_;
  if (habits_) {
    habits_->advise(results.advice, count_ranks(run.info()));
  }
}

void HostAnalyses::report(const Results& results) {
  const shim::Report& report = results.run.report();
  if (functions_) {
    // An MPI job has a table of its own, without the launcher's calls.
    report.section(section::kFunctions, [&] {
      const uint32_t flags = flag_if(results.has_jobs || results.has_operators, SHIM_EXTRA) |
                             flag_if(results.has_jobs, SHIM_SUMMED);
      functions_->report(report, results.sort, flags);
      if (!results.has_jobs) {
        functions_->note_compiled(report, results.sort);
      }
      if (!sites_.is_empty()) {
        sites_.report(report, results.sort, flags);
      }
      if (!results.has_jobs) {
        results.trust->note_unexplained(results.run, functions_->time_ns());
      }
    });
  }
  report_others(report, results.sort);
}

void HostAnalyses::report_others(const shim::Report& report, const std::string& sort) {
  const auto add = [&report](auto& analysis, const shim::Section& section,
                             const auto&... arguments) {
    if (analysis) {
      report.section(section, [&] { analysis->report(report, arguments...); });
    }
  };
  add(paths_, section::kPaths);
  add(ranges_, section::kRanges, sort);
  add(threads_, section::kThreads);
  add(files_, section::kIo);
}

}  // namespace trace_analyzer
