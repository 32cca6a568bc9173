// shim_ctl report, export and finish: the commands that work on a stored run.
#include <unistd.h>

#include <shim/support/units.hpp>

#include "capture/format/format.hpp"
#include "capture/seal/seal.hpp"
#include "console/output.hpp"
#include "formats/input.hpp"
#include "report/saved_report.hpp"
#include "report/text.hpp"
#include "results/commands.hpp"
#include "results/formats.hpp"
#include "results/html/html_report.hpp"
#include "results/spreading.hpp"
#include "results/stored_run.hpp"
#include "run/delivery.hpp"
#include "run/finishing.hpp"
#include "run/muted.hpp"
#include "run/unrecorded.hpp"
#include "windows/window_keeper.hpp"

namespace shim::ctl {
namespace {

int tell_failures(const Report& report) {
  for (const std::string& failure : report.failures) {
    tell(format("shim: {}\n", failure));
  }
  return report.failures.empty() ? 0 : kBadInput;
}

Strings chosen_sections(const ReportOptions& options) {
  Strings sections = options.sections;
  for (const std::string& assignment : options.request.assignments) {
    const size_t equals = assignment.find('=');
    if (options.sections.empty() && contains(options.show_fields, assignment.substr(0, equals))) {
      const std::string list = assignment.substr(equals + 1);
      sections = list.starts_with('[') ? parse_json(list, "--set").strings() : split(list, ',');
    }
  }
  return sections;
}

report::Demand demand_of(const ReportOptions& options) {
  using enum report::Purpose;
  return {options.json           ? kJson
          : options.html.empty() ? kText
                                 : kPage,
          chosen_sections(options), options.all};
}

int show_saved_report(const ReportOptions& options) {
  if (options.are_given()) {
    throw Error("{} is a saved report, on which filters and plugins have no effect",
                options.input.string());
  }
  if (!options.html.empty()) {
    check_html_path(options, {});
  }
  Report saved{
      .lines = {}, .json = compare::read_saved_report(options.input), .failures = {}, .files = {}};
  Strings sections;
  for (const Json& section : saved.json["layout"].items()) {
    sections.push_back(section["id"].string());
  }
  report::check_sections(options.sections, sections);
  if (options.json && !options.sections.empty()) {
    throw Error("--show cannot take sections out of the JSON of a saved report");
  }
  saved.lines = report::text_lines(saved.json, demand_of(options).view({}));
  print(options.json ? to_pretty_json(saved.json) : saved.text());
  if (!options.html.empty()) {
    write_html_report(options, nullptr, saved.lines, std::move(saved.json));
  }
  return 0;
}

// After _exit or a crash with no launcher, or when a launcher was killed, nobody has finished the
// run.
bool is_left_unfinished(const RunReader& run) {
  const RunFolder& folder = run.folder();
  const Plan plan = Plan::from_json(folder.manifest["plan"]);
  return folder.scratch == nullptr &&
         (plan.finishing_pid != 0 || !plan.job_rank.empty() || !plan.host.empty()) &&
         !run.is_still_growing() && !is_present(folder.directory / kSummaryName) &&
         folder.is_writable();
}

// Only for the leader. Nothing if the input is of another kind, or of none, which the usual way of
// opening it then tells.
std::optional<RunFolder> locate_run(const ReportOptions& options, Team& team) {
  const Path input = collect(options.input);
  team.wait_for_all();  // each host may have had a part of the run to bring
  try {
    if (team.leads() && options.more_inputs.empty() && options.input_format.empty() &&
        is_directory(input)) {
      return RunFolder::locate(input);
    }
  } catch (const Error&) {
    // It may be a folder of another tool's traces.
  }
  return std::nullopt;
}

void read_for_leader(const ReportOptions& options, const RunFolder& folder) {
  RunReader run = open_sealed(folder);
  run.narrow(options.filter);
  const Plan plan = [&] {
    const Muted muted(true);  // the leader tells the same
    return plan_for_processing(options.request, run.folder());
  }();
  process_run(run, plan, SHIM_OCCASION_STORED, demand_of(options));
}

int report_with(const ReportOptions& options, Team* team) {
  const std::optional<RunFolder> shared =
      team == nullptr ? std::nullopt : share_folder(*team, locate_run(options, *team));
  if (team != nullptr && !team->leads()) {
    if (shared) {
      read_for_leader(options, *shared);
    }
    return 0;
  }
  if (options.more_inputs.empty() && compare::is_saved_report(options.input)) {
    return show_saved_report(options);
  }
  RunReader run = shared ? open_sealed(*shared) : open_any_input(options, options.input);
  run.narrow(options.filter);
  if (!options.html.empty()) {
    check_html_path(options, run.folder());
  }
  const bool finishes = options.filter.text.empty() && is_left_unfinished(run);
  const Plan plan = plan_analysis(options, options.input, run.folder());
  Report report = process_run(run, plan, finishes ? SHIM_OCCASION_RUN_ENDED : SHIM_OCCASION_STORED,
                              demand_of(options));
  print(options.json ? to_pretty_json(report.json) : report.text());
  if (finishes) {
    capture::seal_captures(run.folder());
    store_results(run, report, plan.general);
  } else {
    tell_files(report);
  }
  if (!options.html.empty()) {
    write_html_report(options, &run, report.lines, std::move(report.json));
  }
  return tell_failures(report);
}

}  // namespace

int finish(const FinishOptions& options) {
  const RunFolder folder = RunFolder::locate(options.input);
  Plan plan = Plan::from_json(folder.manifest["plan"]);
  plan.run_directory = folder.directory;
  dup2(STDERR_FILENO, STDOUT_FILENO);  // the program's output is its own
  if (const bool is_test = options.occasion == "tested"; is_test || options.occasion == "quiet") {
    RunReader run = open_run(folder);
    return tell_failures(
        process_run(run, plan, is_test ? SHIM_OCCASION_RUN_ENDED : SHIM_OCCASION_REQUESTED));
  }
  if (constexpr std::string_view kKeeps = "windows:"; options.occasion.starts_with(kKeeps)) {
    keep_windows_apart(plan, std::stoll(options.occasion.substr(kKeeps.size())));
  } else if (options.occasion == "requested") {
    finish_run(plan, "\nshim: the run so far\n", SHIM_OCCASION_REQUESTED);
  } else if (!end_if_unrecorded(plan)) {
    plan.run_directory = deliver(plan);
    finish_run(plan, "\nshim: the run has ended\n", SHIM_OCCASION_RUN_ENDED);
  }
  return 0;
}

int report_run(const ReportOptions& options) {
  return with_ranks(options.input, [&options](Team* team) { return report_with(options, team); });
}

int export_events(const ExportOptions& options) {
  const bool is_to_stdout = options.output == "-";
  if (is_to_stdout && options.json) {
    throw Error("--json needs -o to name a file, since standard output would have the events");
  }
  RunReader run = open_any_input(options, options.input);
  require_not_input("-o", options.output, options.input, run.folder());
  run.narrow(options.filter);
  const Plan plan = plan_for_processing(options.request, run.folder());
  // Process plugins may add events.
  const int status =
      tell_failures(process_run(run, plan, SHIM_OCCASION_STORED, {report::Purpose::kExport}));
  const auto [count, is_simulated] =
      export_any_format(run, plan, options.format, is_to_stdout ? "/dev/stdout" : options.output);
  for (const std::string& warning : run.warnings()) {
    tell(format("shim: warning: {}\n", printable(warning)));
  }
  for (const Unseen& unseen : run.unseen()) {
    tell(format("shim: warning: {}\n", printable(unseen.sentence())));
  }
  if (options.json) {
    print_json(
        Json::Object{{"file", options.output}, {"events", count}, {"simulated", is_simulated}});
  } else if (!is_to_stdout) {
    print(format("Wrote {} to {}{}\n", count_of(count, "event", "events"), options.output.string(),
                 is_simulated ? " (device times are simulated)" : ""));
  }
  return status;
}

}  // namespace shim::ctl
