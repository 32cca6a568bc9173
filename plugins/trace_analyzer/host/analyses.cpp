#include "host/analyses.hpp"

#include "host/own_events.hpp"
#include "mpi/membership.hpp"

namespace trace_analyzer {

HostAnalyses::HostAnalyses(const shim::Run& run)
    : shows_functions_(run.report().wants(section::kFunctions)) {
  const auto make = [&run](auto& analysis, const shim::Section& section, auto... arguments) {
    if (run.report().wants(section)) {
      analysis.emplace(arguments...);
    }
  };
  make(paths_, section::kPaths);
  make(ranges_, section::kRanges);
  make(threads_, section::kThreads);
  make(habits_, section::kAdvice);
  make(files_, section::kIo, run.info().has_holes);
}

void HostAnalyses::add_calls(const shim_event& event) {
  if (!functions_.add(event)) {
    return;
  }
  // Regions and waits have sections that show their places.
  if (event.stack != nullptr && shows_functions_ && !is_region(*event.name) &&
      !waits_for_thread(*event.name)) {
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
  if (event.kind == SHIM_KIND_IO && event.attribute_count != 0 &&
      (event.flags & SHIM_EVENT_UNFINISHED) == 0) {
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
    if (functions_.add(call) && ranges_ && is_range(*span.name)) {
      ranges_->add(call);
    }
  }
}

void HostAnalyses::add_file_call(const shim_event& event, const CallFacts& facts) {
  const Access access = access_of(*event.name);
  if (!layers_.is_counted_within(event, access)) {
    if (files_) {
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

void HostAnalyses::finish(Advice& advice, const shim::Run& run) {
  batches_.flush([this](const shim_event& batch) { add_calls(batch); });

  if (*run.info().filter == '\0' && run.info().lost_events == 0) {
    unseen_bytes_.finish(run.info());
  }
  if (habits_) {
    habits_->advise(advice, count_ranks(run.info()));
  }
}

void HostAnalyses::report_functions(const shim::Report& report, const std::string& sort) const {
  functions_.report(report, sort);
  if (!sites_.is_empty()) {
    sites_.report(report, sort);
  }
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
