// The flags and help of this folder's commands.
#include "results/options.hpp"

#include "capture/reader/crew.hpp"
#include "formats/export.hpp"
#include "loader/catalog.hpp"
#include "results/filter_flags.hpp"
#include "results/formats.hpp"

namespace shim::ctl {
namespace {

void add_input(CLI::App& command, Path& input, const std::string& more = "") {
  add_path(command, "input", input, "INPUT",
           ("A run's folder, a folder of runs (the newest is taken), a .capture or .hltv file, "
            "a Chrome or Kineto trace, a folder of ranks' traces, a Gaudi event CSV, a file that a "
            "plugin imports" +
            more)
               .c_str())
      ->required();
}

void add_more_inputs(CLI::App& command, ReadingOptions& options) {
  command.add_option("more", options.more_inputs, "The Kineto traces of the job's other ranks")
      ->type_name("TRACE");
}

void add_input_format(CLI::App& command, ReadingOptions& options) {
  command
      .add_option("--input-format", options.input_format,
                  "Read the input with this importer of a plugin, whatever it looks like")
      ->type_name("NAME")
      ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
}

void list_installed_formats(CLI::Option& option, const std::string& kind) {
  option.description(option.get_description() + describe_installed_formats(kind));
}

void add_cores(CLI::App& command) {
  command
      .add_option_function<size_t>(
          "--cores", Cores::choose,
          "Read the run on this many threads; by default, one for each CPU")
      ->type_name("N")
      ->check(CLI::Range(size_t{1}, Cores::kMost).description(""));
}

void add_filter_options(CommandLine& line, CLI::App& command, EventFilter& filter) {
  auto& flags = line.make_options<FilterFlags>();
  line.after_parsing(command, [&filter, &flags] { filter = parse_filter(flags); });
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
  add_time("--from", flags.from, "Only from this time after the run's start, such as 1.5s");
  add_time("--to", flags.to, "Only up to this time; what crosses either end is cut");
  add_time("--last", flags.last, "Only this long before the end of what was recorded");
  add_time("--window", flags.window, "Only this window of the run, counted from 1");
  command.get_option("--window")->type_name("N|N-M|last");
  add_values("--rank", flags.ranks, "N,N-M,...", "Only these ranks");
  add_values("--thread", flags.threads, "GLOB,...", "Only these threads and lanes, by id or name");
  add_values("--name", flags.names, "GLOB,...",
             "Only events of these names; a glob after '!' excludes");
  add_time("--min-duration", flags.min_duration, "Only calls and spans that last this long");
}

void add_plugin_flag(CLI::App& command, AnalysisOptions& options, const std::string& plugin,
                     const SchemeNode& field) {
  const std::string flag = field.definition()["flag"].string();
  const bool is_path = field.widget() == "path";
  const bool is_output = is_path && !field.definition()["only_read"].boolean();
  const auto assign = [=, &options, path = field.path()](const std::string& value) {
    options.request.assignments.push_back(format("{}.{}={}", plugin, path, value));
    if (is_output) {
      options.outputs.emplace_back(flag, value);
    }
  };
  CLI::Option* option =
      field.type() == "boolean"
          ? command.add_flag_callback(
                flag, [assign] { assign("true"); }, field.description())
          : command.add_option_function<std::string>(flag, assign, field.description())
                ->type_name(is_path                     ? "FILE"
                            : field.type() == "integer" ? "N"
                                                        : "VALUE")
                ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  option->group(plugin);
}

// The fields that installed plugins offer as flags. Of two with one flag, the first found has it.
void add_plugin_flags(CLI::App& command, AnalysisOptions& options) {
  const PluginCatalog catalog;
  for (const PluginFile& plugin : catalog.plugins()) {
    for (const SchemeNode& field : plugin.scheme.fields()) {
      if (const std::string& flag = field.definition()["flag"].string(); flag == "--show") {
        options.show_fields.push_back(format("{}.{}", plugin.scheme.name(), field.path()));
      } else if (!flag.empty() && command.get_option_no_throw(flag) == nullptr) {
        add_plugin_flag(command, options, plugin.scheme.name(), field);
      }
    }
  }
}

constexpr const char* kReportHelp =
    R"(Runs the run's own process plugins, or those that -c or -p give.

The summary has the sections advice, samples, waiting, openmp, locks, mpi, functions, device, leaks,
counters, steps, operators and memory, where the run has data for them. It also has processes if
there are many, and with --group-by, groups. --show also offers paths, ranges, threads, io, idle,
launches, copies and critical-path, and other plugins may add their own. JSON has all.

Examples:
  shim_ctl report runs
  shim_ctl report runs --show paths,io --from 2s --to 3s
  shim_ctl report trace.json.gz --show idle,critical-path
  shim_ctl report runs --all --set TraceAnalyzer.sort=calls
  shim_ctl report runs --trace-analyzer --trace-analyzer-xlsx nodes.xlsx
  shim_ctl report runs --html report.html
  shim_ctl report runs --json)";

void add_report(CommandLine& line) {
  auto& options = line.make_options<ReportOptions>();
  CLI::App& command =
      line.add_query("report", "Summarise a stored run", kReportHelp, report_run, options);
  add_input(command, options.input, ", or a file saved from report --json");
  add_more_inputs(command, options);
  add_analysis_options(line, command, options);
  add_list(command, "--show", options.sections, "SECTION,...", "The sections to show, or all")
      ->delimiter(',');
  command.add_flag("--all", options.all, "Show every row");
  add_path(command, "--html", options.html, "FILE", "Also write it as one offline page");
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
  auto& options = line.make_options<ExportOptions>();
  CLI::App& command = line.add_query("export", "Write a run's events in another format",
                                     kExportHelp, export_events, options);
  add_input(command, options.input);
  add_more_inputs(command, options);
  CLI::Option* choice =
      command
          .add_option("--format", options.format, join(export_formats(), ", ") + ", or a plugin's")
          ->type_name("NAME")
          ->required();
  command.preparse_callback([&command, choice](size_t /*words*/) {
    list_installed_formats(*choice, "exporter");
    list_installed_formats(*command.get_option("--input-format"), "importer");
  });
  line.after_parsing(command, [&options] { require_format(options.request, options.format); });
  add_path(command, "-o,--output", options.output, "FILE",
           "The file, or - for standard output; a folder for tau and otf2")
      ->required();
  add_chain_options(command, options.request);
  add_input_format(command, options);
  add_filter_options(line, command, options.filter);
}

// For libshim.so, at the end of a run that has no launcher, and for test-plugin.
void add_finish(CommandLine& line) {
  auto& options = line.make_options<FinishOptions>();
  CLI::App& command = *line.add("finish", "", "", [&options] { return finish(options); }).group("");
  add_input(command, options.input);
  command.add_option("occasion", options.occasion);
}

}  // namespace

void add_analysis_options(CommandLine& line, CLI::App& command, AnalysisOptions& options) {
  add_chain_options(command, options.request);
  add_input_format(command, options);
  command.preparse_callback([&](size_t /*words*/) {
    add_plugin_flags(command, options);
    list_installed_formats(*command.get_option("--input-format"), "importer");
  });
  add_cores(command);
  add_filter_options(line, command, options.filter);
}

void add_results_commands(CommandLine& line) {
  add_report(line);
  add_export(line);
  add_finish(line);
}

}  // namespace shim::ctl
