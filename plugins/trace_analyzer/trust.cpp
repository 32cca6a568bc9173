#include "trust.hpp"

#include <fmt/format.h>
#include <shim/waits.h>

#include <set>
#include <stdexcept>
#include <utility>

#include "device/work.hpp"
#include "leaks/check.hpp"
#include "mpi/membership.hpp"
#include "sections.hpp"
#include "tools/merging.hpp"
#include "tools/range_names.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"
#include "windows.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostUnfinishedKept = 100;
constexpr size_t kMostLinesOfAKind = 5;

constexpr size_t kMostCommands = 10;
constexpr int64_t kNotableOverheadPercent = 5;
constexpr int64_t kNotableOverheadNs = 20'000'000;

std::set<std::string_view> hooked_apis(const shim_run& run) {
  std::set<std::string_view> apis;
  for (const shim_process* process : std::span(run.processes, run.process_count)) {
    apis.insert(process->apis, process->apis + process->api_count);
  }
  return apis;
}

std::vector<const char*> first_commands(const shim_run& run) {
  std::vector<const char*> commands;
  for (const shim_process* process : std::span(run.processes, run.process_count)) {
    if (commands.size() < kMostCommands && std::ranges::count(commands, process->command) == 0) {
      commands.push_back(process->command);
    }
  }
  return commands;
}

// Exceptions leave many, and so do idle threads. Only where a process died do they tell something.
bool is_left_frame(const shim_event& call, bool is_early) {
  constexpr int64_t kSlackNs = 10'000'000;
  const shim_process& process = *call.track->process;
  if (call.kind != SHIM_KIND_COMPUTE || !is_frame(*call.name)) {
    return false;
  }
  if (is_early) {
    throw std::runtime_error("how its process has ended is not yet known");
  }
  return process.exit_status >= 0 || (call.type == SHIM_EVENT_CALL &&
                                      call.start_ns + call.duration_ns + kSlackNs < process.end_ns);
}

// One that calls exec has a capture for each program.
uint64_t count_later_programs(const shim_run& run) {
  uint64_t count = 0;
  for (const shim_process* program : std::span(run.processes, run.process_count)) {
    const auto is_earlier = [program](const shim_process* other) {
      return other != nullptr && other->pid == program->pid;
    };
    const shim_process* earlier = program->parent;
    // Past those that made no call. A damaged journal may lead in a circle.
    for (uint64_t left = run.all_process_count;
         left != 0 && is_earlier(earlier) && earlier->index >= run.process_count; --left) {
      earlier = earlier->parent;
    }
    count += is_earlier(earlier) ? 1 : 0;
  }
  return count;
}

std::string count_processes(uint64_t programs, uint64_t later) {
  return count_of(programs - later, "process", "processes") +
         (later != 0 ? fmt::format(" ({} programs)", show_count(programs)) : "");
}

const char* why_empty(const shim_run& run) {
  if (run.window_count != 0) {
    return "no intercepted call began within a window";
  }
  if (run.process_count != 0) {
    return "to record calls, add HostProfiler to the chain, or widen its filters";
  }
  return run.all_process_count != 0
             ? "the program made no intercepted call"
             : "profiling never started, or the program made no intercepted call";
}

void caveat(const shim::Report& report, const std::string& text) { report.note(text, SHIM_CAVEAT); }

int64_t measured_cost_ns(const shim_run& run) {
  int64_t sum_ns = 0;
  for (const shim_process* process : std::span(run.processes, run.process_count)) {
    add_capped(sum_ns, process->profiling_ns);
  }
  return sum_ns;
}

}  // namespace

void Trust::add_unusual(const shim_event& event) {
  has_device_ |= (event.track->flags & SHIM_TRACK_DEVICE) != 0;
  has_leak_check_ |= leaks::is_leak_event(event);
  kept_.add(event);
  // The last count of pending commands that passes a filter need not be the last.
  if (event.type != SHIM_EVENT_COUNTER || !is_filtered_) {
    commands_.add(event);
  }
  if (event.type != SHIM_EVENT_TOTALS) {
    reach(event.start_ns, event.duration_ns);
  }
  samples_ += shim_is_sample(&event) ? 1U : 0U;
  has_waits_ |= shim_is_wait(&event);
  if (shim::is_device_work(event)) {
    ++device_events_;
    simulated_events_ += shim::is_simulated(*event.track) ? 1U : 0U;
  }
  if (event.type != SHIM_EVENT_CALL && event.type != SHIM_EVENT_TOTALS) {
    return;
  }
  const uint64_t unfinished = event.type == SHIM_EVENT_CALL ? 1 : event.totals->unfinished_calls;
  calls_ += shim::calls_in(event);
  unfinished_calls_ += unfinished;
  if (is_left_frame(event, is_early_)) {
    left_frames_ += unfinished;
  } else if (unfinished != 0 && take_room(*event.name, *event.track)) {
    unfinished_.push_back(
        {event.name, event.track, shim::text_attribute(event, "file"),
         event.type == SHIM_EVENT_CALL ? std::optional(event.start_ns) : std::nullopt,
         event.duration_ns});
  }
}

// The idle threads of many processes must not crowd out a call that hangs.
bool Trust::take_room(const shim_name& function, const shim_track& thread) {
  return unfinished_kept_.at(is_helpers_wait(function, thread) ? 1 : 0)++ < kMostUnfinishedKept;
}

bool Trust::is_wanted(const Setup& setup) { return setup.wants(section::kTrust); }

void Trust::merge(Trust&& other) {
  last_end_ns_ = std::max(last_end_ns_, other.last_end_ns_);
  calls_ += other.calls_;
  unfinished_calls_ += other.unfinished_calls_;
  left_frames_ += other.left_frames_;
  samples_ += other.samples_;
  has_waits_ |= other.has_waits_;
  has_device_ |= other.has_device_;
  has_leak_check_ |= other.has_leak_check_;
  device_events_ += other.device_events_;
  simulated_events_ += other.simulated_events_;
  commands_.merge(std::move(other.commands_));
  kept_.merge(other.kept_);
  append(unfinished_, other.unfinished_);
  std::ranges::stable_sort(unfinished_, {},
                           [](const Unfinished& call) { return call.track->process->index; });
  unfinished_kept_ = {};
  for (Unfinished& call : std::exchange(unfinished_, {})) {
    if (take_room(*call.name, *call.track)) {
      unfinished_.push_back(std::move(call));
    }
  }
}

void Trust::report(const Results& results) const {
  const shim::Run& run = results.run;
  const UnseenBytes& bytes = *results.unseen_bytes;
  const shim::Report& report = run.report();
  const shim_run& info = run.info();
  report.section(section::kTrust, [&] {
    note_recorded(info, report);
    report.time({"elapsed_ns", "elapsed", SHIM_DETAIL, "elapsed_ns"}, elapsed_ns(info));
    report.object("trust", [&] {
      add_figures(info, report);
      if (const auto& sum = bytes.sum()) {
        report.add("unseen_read_bytes", sum->read);
        report.add("unseen_written_bytes", sum->written);
      }
    });
  });
}

void Trust::note_unexplained(const shim::Run& run, int64_t calls_ns) const {
  constexpr int64_t kShortestRunNs = 100'000'000;
  const int64_t elapsed = elapsed_ns(run.info());
  const bool has_all_calls =
      overhead_ns(run.info()) && unfinished_calls_ + run.info().lost_events == 0;
  if (has_all_calls && calls_ != 0 && samples_ == 0 && !has_waits_ && !has_device_ &&
      elapsed >= kShortestRunNs && calls_ns < elapsed / 4) {
    run.report().note(
        fmt::format("the recorded calls take {} of the run; to see the program's own CPU time, run "
                    "it with -t hotspots",
                    show_percent(calls_ns, elapsed)));
  }
}

std::optional<int64_t> Trust::overhead_ns(const shim_run& run) const {
  const uint64_t sum_ns = call_cost_ns_ != 0 ? calls_ * static_cast<uint64_t>(call_cost_ns_)
                                             : static_cast<uint64_t>(measured_cost_ns(run));
  if ((call_cost_ns_ == 0 && sum_ns == 0) || is_filtered_) {
    return std::nullopt;
  }
  return static_cast<int64_t>(
      std::min(sum_ns / count_ranks(run), static_cast<uint64_t>(elapsed_ns(run))));
}

std::string Trust::describe_recorded() const {
  std::string calls =
      has_leak_check_ && calls_ == 0 ? "a leak check" : count_of(calls_, "call", "calls");
  if (samples_ != 0) {
    calls += (has_device_ ? ", " : " and ") + count_of(samples_, "sample", "samples");
  }
  if (!has_device_) {
    return calls;
  }
  std::string events = count_of(device_events_, "device event", "device events");
  if (simulated_events_ != 0) {
    events += simulated_events_ == device_events_
                  ? " (simulated)"
                  : fmt::format(" ({} simulated)", show_count(simulated_events_));
  }
  return calls_ + samples_ == 0 ? events : calls + " and " + events;
}

void Trust::note_doubts(const shim_run& run, const shim::Report& report) const {
  if (is_filtered_ && calls_ == 0 && !has_device_ && !has_leak_check_) {
    caveat(report, fmt::format("no call passes {}", run.filter));
  } else if (is_filtered_) {
    caveat(report,
           fmt::format("only what passes {}{}", run.filter,
                       run.has_holes ? "; so there is no advice, and no figure by rank" : ""));
  } else if (calls_ + samples_ == 0 && !has_waits_ && !has_device_ && !has_leak_check_ &&
             run.lost_events == 0 && run.warning_count + run.unseen_count == 0) {
    caveat(report, why_empty(run));
  }
  if (run.clock_count > 1) {
    caveat(report, run.clock_error_ns >= 0
                       ? fmt::format("the clocks of {} hosts are aligned to about {}",
                                     run.clock_count, show_duration(run.clock_error_ns))
                       : fmt::format("the clocks of {} hosts are aligned only as well as their "
                                     "system time is, for want of messages both ways",
                                     run.clock_count));
  }
  const int64_t elapsed = elapsed_ns(run);
  if (const int64_t overhead = overhead_ns(run).value_or(0);
      overhead >= (call_cost_ns_ != 0 ? 1 : kNotableOverheadNs) &&
      overhead >= elapsed / 100 * kNotableOverheadPercent) {
    caveat(report,
           call_cost_ns_ != 0
               ? fmt::format("recording took about {} of the run, if it costs {} a call",
                             show_percent(overhead, elapsed), show_duration(call_cost_ns_))
               : fmt::format("profiling took about {}{}, {} of the run", show_duration(overhead),
                             run.process_count > count_ranks(run) ? " over all processes" : "",
                             show_percent(overhead, elapsed)));
  }
}

void Trust::note_recorded(const shim_run& run, const shim::Report& report) const {
  // Beside lost memory, it must be plain what else can be lost.
  report.note(fmt::format(
      "{} recorded in {}; {}{} lost, {} unfinished; {} {}", describe_recorded(),
      count_processes(run.process_count, count_later_programs(run)), show_count(run.lost_events),
      has_leak_check_ ? " events" : "", show_count(unfinished_calls_ + commands_.unfinished()),
      show_duration(elapsed_ns(run)),
      run.window_count == 0 ? "elapsed" : "in " + count_of(run.window_count, "window", "windows")));
  note_windows(run, report);
  kept_.note(run,
             run.window_count != 0 ? run.windows[run.window_count - 1]->end_ns
                                   : run.from_ns + elapsed_ns(run),
             report);
  commands_.note(report);
  if (simulated_events_ != 0) {
    report.note("device times are simulated: they come from a model, and not from hardware",
                SHIM_CAVEAT | SHIM_DETAIL);
  }
  note_doubts(run, report);
  if (left_frames_ != 0) {
    caveat(report, fmt::format("unfinished: {} of the program's functions, as after an exception, "
                               "a longjmp or the end of a thread",
                               count_of(left_frames_, "call", "calls")));
  }
  std::vector<Unfinished> notable;
  std::set<std::string_view> idle_names;
  for (const Unfinished& call : unfinished_) {
    if (is_helpers_wait(*call.name, *call.track) && call.track->process->exit_status >= 0) {
      idle_names.insert(call.name->name);
    } else {
      notable.push_back(call);
    }
  }
  if (!idle_names.empty()) {
    caveat(report,
           fmt::format("unfinished: {}, in which helper threads idled until their process exited",
                       fmt::join(idle_names, " and ")));
  }
  for (const Unfinished& call : first_rows(notable, kMostLinesOfAKind)) {
    if (call.track->process->rank >= 0 && has_trait(*call.name, SHIM_TRAIT_JOB)) {
      continue;  // the MPI warnings say which ranks were where
    }
    caveat(report,
           fmt::format(
               "unfinished: {}{} in process {}{}", call.name->name,
               call.file.empty() ? "" : " on " + call.file, call.track->process->pid,
               call.start_ns
                   ? fmt::format(", thread {}, from {}, for at least {}", call.track->thread_id,
                                 show_duration(*call.start_ns), show_duration(call.open_ns))
                   : ""));
  }
  if (notable.size() > kMostLinesOfAKind) {
    caveat(report, "'shim_ctl report --json' lists more unfinished calls");
  }
}

void Trust::add_figures(const shim_run& run, const shim::Report& report) const {
  constexpr uint32_t kIfAny = SHIM_DETAIL | SHIM_OPTIONAL;
  report.count({"calls", kIfAny}, calls_);
  if (samples_ != 0) {
    report.count({"samples", SHIM_DETAIL}, samples_);
  }
  if (has_device_) {
    report.count({"device_events", SHIM_DETAIL}, device_events_);
    report.add("simulated_events", simulated_events_);
  }
  if (has_device_ && warm_up_runs_ != 0) {
    report.add("narrowed_by", fmt::format("--warm-up {}", warm_up_runs_));
  }
  report.count({"unfinished_calls", kIfAny}, unfinished_calls_);
  commands_.add_figures(report);
  report.count({"processes", kIfAny}, run.process_count);
  if (const uint64_t later = count_later_programs(run); later != 0) {
    report.add("later_programs", later);
  }
  add_list(report, "commands", first_commands(run));
  const std::set<std::string_view> apis = hooked_apis(run);
  add_list(report, "apis", apis);
  if (!apis.empty()) {
    report.note(fmt::format("APIs: {}", fmt::join(apis, ", ")), SHIM_DETAIL);
  }
  if (const std::optional<int64_t> overhead = overhead_ns(run)) {
    report.time({"estimated_overhead_ns", "profiling took about", kIfAny}, *overhead);
  }
  if (run.totals_from_ns >= 0) {
    report.add("totals_from_ns", run.totals_from_ns);
  }
  add_window_table(run, report);
  kept_.add_figures(run, report);
  report.add("clocks", run.clock_count);
  if (run.clock_error_ns >= 0) {
    report.add("clock_error_ns", run.clock_error_ns);
  }
  report.table({"unfinished", "Unfinished calls", SHIM_DETAIL}, unfinished_,
               [&](const Unfinished& call) {
                 report.name("name", call.name->name);
                 report.text({"api", SHIM_QUALIFIES}, call.name->api);
                 if (!call.file.empty()) {
                   report.text("file", call.file);
                 }
                 add_rank_and_pid(report, *call.track->process, 0);
                 if (call.start_ns) {
                   report.id("tid", call.track->thread_id);
                   report.value("start_ns", SHIM_UNIT_MOMENT_NS, *call.start_ns);
                   report.time({"open_ns", "for at least"}, call.open_ns);
                 }
               });
}

}  // namespace trace_analyzer
