// The options and help of the commands that make or read a run.
#include "command_line/command_line.hpp"
#include "formats/export.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kRunHelp =
    R"(The program and its arguments come last: shim_ctl run [OPTIONS] -- PROGRAM ARG...

Examples:
  shim_ctl run -- tar cf out.tar src
  shim_ctl run --api opencl -t totals -o runs -- clpeak
  shim_ctl run -p CallLogger --set 'CallLogger.functions=open*,close' -- cat /etc/hostname
  shim_ctl run -p FaultInjector,HostProfiler --set FaultInjector.functions=write \
      --set FaultInjector.fail_nth=3 --set FaultInjector.errno=ENOSPC -- ./app

Settings are layered: scheme defaults, the template, the config file, then flags. Without -c the
file is $HABANA_PROF_CONFIG or ~/.habana/prof_config.json. A file that you name stands alone,
unless you name a template too (-t or $HABANA_PROFILE).

run exits as the program did; with 125 if it fails before the program starts, with 126 if the
program cannot be run, and with 127 if it is not found.)";

void add_run(CommandLine& line) {
  CLI::App& command = line.add("run", "Profile a program", kRunHelp, run);
  line.add_launch_options(command);
  add_path(command, "-o,--output", line.options.request.output_directory, "DIR",
           "Where the run's folder goes (default: here)");
  command.prefix_command();
}

void add_input(CommandLine& line, CLI::App& command) {
  add_path(command, "input", line.options.input, "INPUT",
           "A run's folder, a folder of runs (the newest is taken), a .capture or .hltv file, "
           "a Chrome or Kineto trace, or a Gaudi event CSV")
      ->required();
}

void add_filter_options(CommandLine& line, CLI::App& command) {
  const auto add_time = [&command](const char* name, std::optional<std::string>& time,
                                   const char* help) {
    command
        .add_option_function<std::string>(
            name, [&time](const std::string& text) { time = text; }, help)
        ->type_name("TIME")
        ->group("Filters");
  };
  const auto add_values = [&command](const char* name, Strings& list, const char* type,
                                     const char* help) {
    add_list(command, name, list, type, help)->delimiter(',')->group("Filters");
  };
  add_time("--from", line.filter.from, "Only from this time after the run's start, such as 1.5s");
  add_time("--to", line.filter.to, "Only up to this time; what crosses either end is cut");
  add_values("--rank", line.filter.ranks, "N,N-M,...", "Only these ranks");
  add_values("--thread", line.filter.threads, "GLOB,...",
             "Only these threads and lanes, by id or name");
  add_values("--name", line.filter.names, "GLOB,...",
             "Only events of these names; a glob after '!' excludes");
  add_time("--min-duration", line.filter.min_duration, "Only calls and spans that last this long");
}

void add_analysis_options(CommandLine& line, CLI::App& command) {
  line.add_chain_options(command);
  command
      .add_option("--warm-up", line.options.warm_up,
                  "Leave out each device operation's first N runs")
      ->type_name("N");
  add_filter_options(line, command);
}

constexpr const char* kReportHelp =
    R"(Runs the run's own process plugins, or those that -c or -p give.

The summary has the sections advice, samples, openmp, locks, mpi, functions, device and leaks, where
the run has data for them. --show also offers paths, ranges, threads, io, idle, launches, copies and
critical-path. JSON has all.

Examples:
  shim_ctl report runs
  shim_ctl report runs --show paths,io --from 2s --to 3s
  shim_ctl report trace.json.gz --show idle,critical-path
  shim_ctl report runs --all --set TraceAnalyzer.sort=calls
  shim_ctl report runs --trace-analyzer --trace-analyzer-xlsx nodes.xlsx
  shim_ctl report runs --html report.html
  shim_ctl report runs --json)";

void add_report(CommandLine& line) {
  CLI::App& command = line.add_query("report", "Summarise a stored run", kReportHelp, report);
  add_input(line, command);
  add_analysis_options(line, command);
  add_list(command, "--show", line.options.sections, "SECTION,...", "The sections to show, or all")
      ->delimiter(',');
  command.add_flag("--all", line.options.all, "Show every row");
  add_path(command, "--html", line.options.html, "FILE", "Also write it as one offline page");

  command.add_flag("--trace-analyzer", line.options.nodes.table, "Show the table of graph nodes");
  add_path(command, "--trace-analyzer-csv", line.options.nodes.csv, "FILE",
           "Write that table as CSV");
  add_path(command, "--trace-analyzer-xlsx", line.options.nodes.xlsx, "FILE", "Write it for Excel");
}

constexpr const char* kExportHelp = R"(Examples:
  shim_ctl export runs --format json -o timeline.json    for https://ui.perfetto.dev
  shim_ctl export runs --format perfetto -o run.pftrace  the same, in a third of the size
  shim_ctl export runs --format sqlite -o run.db         for your own questions, in SQL
  shim_ctl export runs --format otf2 -o trace            a folder, for Vampir and ViTE
  shim_ctl export runs --format folded -o - | flamegraph.pl --countname ns > flame.svg
  shim_ctl export runs --format hltv -o run.hltv         one file that report and export read
  shim_ctl export runs --format csv -o - | head)";

void add_export(CommandLine& line) {
  CLI::App& command = line.add_query("export", "Write a run's events in another format",
                                     kExportHelp, export_events);
  add_input(line, command);
  command.add_option("--format", line.options.format, "The format")
      ->required()
      ->transform(CLI::IsMember(export_formats()));
  add_path(command, "-o,--output", line.options.output, "FILE",
           "The file, or - for standard output; a folder for tau and otf2")
      ->required();
  line.add_chain_options(command);
  add_filter_options(line, command);
}

// For libshim.so, at the end of a run that has no launcher, and for test-plugin.
void add_finish(CommandLine& line) {
  CLI::App& command = *line.add("finish", "", "", finish).group("");
  add_input(line, command);
  command.add_option("occasion", line.options.occasion);
}

constexpr const char* kComparedInput = "What report reads, or a file saved from report --json";

constexpr const char* kDiffHelp =
    R"(Shows the headline figures, then functions, ranges and device operations, with the largest change
in time first. Filters and plugins apply to both runs.

Examples:
  shim_ctl diff old-runs new-runs
  shim_ctl diff baseline.json runs --all
  shim_ctl diff a.json.gz b.json.gz --name 'cuda*' --json)";

void add_diff(CommandLine& line) {
  CLI::App& command = line.add_query("diff", "Compare two runs by name", kDiffHelp, diff);
  add_path(command, "before", line.options.compare.baseline, "INPUT", kComparedInput)->required();
  add_path(command, "after", line.options.input, "INPUT", "The same, for the other run")
      ->required();
  command.add_flag("--all", line.options.all, "Show every row, and whole names");
  add_analysis_options(line, command);
}

constexpr const char* kCheckHelp =
    R"(Prints a 'name: value unit' line for each figure; trust and breaches go to standard error. Exits
with 1 on a breach, which includes lost events, a warning and a metric that is not there.

A metric is a path into what 'shim_ctl report --json' prints. A rules file:
  {"baseline": "baseline.json", "rules": [
    {"metric": "functions[write].p99_ns", "max": "5 ms"},
    {"metric": "elapsed_ns", "max_increase": "10%"},
    {"metric": "functions[fsync]", "absent": true}]}

Examples:
  shim_ctl report runs --json > baseline.json
  shim_ctl check runs rules.json --junit results.xml)";

void add_check(CommandLine& line) {
  CompareOptions& files = line.options.compare;
  CLI::App& command = line.add_query("check", "Hold a run against limits", kCheckHelp, check);
  add_path(command, "input", line.options.input, "INPUT", kComparedInput)->required();
  add_path(command, "rules", files.rules, "FILE", "The rules")->required();
  add_path(command, "--baseline", files.baseline, "INPUT", "In place of the one in the rules");
  add_path(command, "--junit", files.junit, "FILE", "Also write the results as JUnit XML");
  add_analysis_options(line, command);
}

constexpr const char* kReplayHelp =
    R"(Exits with 0 if every output matches the dumped one, and otherwise with 1. To try a change, edit
program/source.cl or program/options.txt in the launch's folder.

Examples:
  shim_ctl run -o runs -p RecipeDumper --set 'RecipeDumper.kernels=gemm*' -- ./app
  shim_ctl replay runs --list
  shim_ctl replay runs --repeat 20
  shim_ctl replay runs --device gpu --tolerance 1e-5)";

void add_replay(CommandLine& line) {
  ReplayOptions& flags = line.options.replay;
  CLI::App& command = line.add_query(
      "replay", "Run a dumped OpenCL launch alone, and compare its outputs", kReplayHelp, replay);
  add_path(command, "dump", line.options.input, "DUMP",
           "A launch's folder, a run's folder, or a folder of runs (the newest is taken)")
      ->required();
  CLI::Option* list = command.add_flag("--list", flags.list, "List the launches, and run none");
  const auto add_value = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->excludes(list);
  };
  const CLI::Validator tolerance(
      [](const std::string& text) {
        const double number = std::strtod(text.c_str(), nullptr);
        return std::isfinite(number) && number >= 0 ? "" : "expected a number of 0 or more";
      },
      "");
  add_value("--platform", flags.platform, "NAME", "Its number from 0, or part of its name");
  add_value("--device", flags.device, "NAME",
            "Its number from 0, part of its name, or cpu, gpu or accelerator");
  command.add_flag("--binary", flags.binary, "Load the dumped binary in place of the source")
      ->excludes(list);
  add_value("--tolerance", flags.tolerance, "SHARE",
            "Floats may differ by this share of the dumped value")
      ->check(tolerance);
  add_value("--abs-tolerance", flags.abs_tolerance, "AMOUNT", "And by this amount")
      ->check(tolerance);
  add_value("--type", flags.type, "TYPE", "The element of buffers whose type is not known")
      ->check(CLI::IsMember(
          {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}));
  add_value("--repeat", flags.repeat, "N", "Run it this often, each time from the dumped inputs")
      ->check(CLI::Range(1, 1000000).description(""));
}

}  // namespace

void add_run_commands(CommandLine& line) {
  add_run(line);
  add_report(line);
  add_export(line);
  add_finish(line);
  add_diff(line);
  add_check(line);
  add_replay(line);
}

}  // namespace shim::ctl
