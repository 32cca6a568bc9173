#include "openmp/analysis.hpp"

#include <shim/windows.h>

#include "tools/rows.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

// The others are told of with their regions, or as locks.
bool has_own_row(openmp::Construct construct) {
  return is_wait(construct) ? is_task_wait(construct)
                            : construct != openmp::kParallel && construct != openmp::kImplicitTask;
}

}  // namespace

bool OpenMpAnalysis::is_wanted(const Setup& setup) {
  return setup.wants(section::kOpenMp) || setup.wants(section::kLocks) ||
         setup.wants(section::kAdvice);
}

OpenMpAnalysis::OpenMpAnalysis(const Setup& setup)
    : has_whole_teams_(!setup.run().info().has_holes) {}

const OpenMpAnalysis::Function& OpenMpAnalysis::function_of(const shim_event& event) {
  if (event.name->index >= functions_.size()) {
    functions_.resize(event.name->index + 1);
  }
  Function& function = functions_[event.name->index];
  if (function.api == Function::kUnseen) {
    const auto construct = openmp::construct_named(event.name->name);
    function.construct = construct.value_or(openmp::kParallel);
    function.api = is_region(*event.name) && construct ? Function::kOpenMp
                   : waits_for_thread(*event.name)     ? Function::kWait
                                                       : Function::kOther;
    if (std::string_view(event.name->name) == openmp::kUnrecordedTeam) {
      function.api = Function::kTeamMark;
    }
  }
  return function;
}

void OpenMpAnalysis::add_detailed(const shim_event& event) {
  const auto& [api, construct] = function_of(event);
  has_unrecorded_team_ |= api == Function::kTeamMark;
  if (api == Function::kOther || api == Function::kTeamMark || !recorders_.is_first(event)) {
    return;
  }
  has_openmp_ |= api == Function::kOpenMp;
  if (event.type == SHIM_EVENT_TOTALS) {
    has_totals_ |= api == Function::kOpenMp;
    return;
  }
  const bool has_body =
      api == Function::kOpenMp && (construct == openmp::kParallel || construct == openmp::kTask ||
                                   construct == openmp::kTaskloop);
  const bool is_contention = api == Function::kWait || is_lock_wait(construct);
  const openmp::Place* place = places_.of(event, has_body);
  // Other constructs without a place count as a part of their region.
  place = place == nullptr && (has_body || is_contention) ? places_.unknown() : place;
  if (is_contention) {
    locks_.add(event, place);
  }
  if (api == Function::kWait || (event.flags & SHIM_EVENT_UNFINISHED) != 0) {
    return;
  }
  if (has_whole_teams_) {
    teams_.add(event, construct, place);
  }
  if (place != nullptr && has_own_row(construct)) {
    openmp::ConstructRow& row = profile_.construct_at(place, construct);
    ++row.calls;
    row.processes.insert(event.track->process->index);
    const bool may_run_other_tasks = construct == openmp::kTask || is_task_wait(construct);
    add_capped(row.total_ns, may_run_other_tasks ? event.self_ns : event.duration_ns);
  }
}

void OpenMpAnalysis::merge(OpenMpAnalysis&& other) {
  has_unrecorded_team_ |= other.has_unrecorded_team_;
  has_openmp_ |= other.has_openmp_;
  has_totals_ |= other.has_totals_;
  other.settle(false);
  const openmp::OwnPlaces own = places_.merge(other.places_);
  profile_.merge(other.profile_, own);
  locks_.merge(std::move(other.locks_), own);
}

void OpenMpAnalysis::finish(Results& results) {
  Advice& advice = results.advice;
  settle(true);
  profile_.finish();
  openmp::advise(advice, profile_);
  locks_.advise(advice);
}

// The adapter is loaded only where an OpenMP runtime is. A warning may have given the reason.
void OpenMpAnalysis::explain_absence(const shim::Run& run) const {
  const auto is_openmp = [](std::string_view api) { return api == openmp::kApi; };
  const bool has_runtime = std::ranges::any_of(run.processes(), [&](const shim_process* process) {
    return std::ranges::any_of(std::span(process->apis, process->api_count), is_openmp);
  });
  const bool is_explained =
      std::ranges::any_of(std::span(run.info().warnings, run.info().warning_count),
                          [](std::string_view warning) { return warning.starts_with("OpenMP"); });
  if (has_totals_) {
    run.report().note(
        "OpenMP: totals give no regions, waits or imbalance; those need a full trace");
  } else if (has_runtime && !has_openmp_ && !is_explained && !shim_is_partial(&run.info())) {
    run.report().note("OpenMP: no region was recorded; a program built with GCC needs '-t openmp'",
                      flag_if(!has_unrecorded_team_, SHIM_IF_NAMED | SHIM_EXTRA));
  }
}

void OpenMpAnalysis::report(const Results& results) const {
  const shim::Run& run = results.run;
  const shim::Report& report = run.report();
  report.section(section::kOpenMp, [&] {
    if (has_openmp_ && !has_totals_) {
      report.object("openmp", [&] { add_profile(report, profile_); });
    } else {
      explain_absence(run);
    }
  });
  if (!locks_.is_empty()) {
    report.section(section::kLocks, [&] { locks_.report(report); });
  }
}

}  // namespace trace_analyzer
