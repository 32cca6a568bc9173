// shim_ctl's command line. CLI11 is slow to compile, so it appears in this file alone.
#include <CLI/CLI.hpp>

#include "base/progress.hpp"
#include "commands.hpp"
#include "filter_flags.hpp"
#include "formats/export.hpp"
#include "gui/requests.hpp"
#include "help_text.hpp"
#include "manual.hpp"
#include "output.hpp"

namespace shim::ctl {
namespace {

using Command = std::function<int(const Options&)>;

void describe(const CLI::App& command, const std::string& words, std::vector<CommandHelp>& all) {
  CommandHelp help{words, command.get_description(), command.get_footer(), {}, {}};
  for (const CLI::Option* option : command.get_options()) {
    help.options.push_back(
        {split(option->get_name(false, true), ','),
         option->get_expected_min() > 0 && option->nonpositional() ? option->get_type_name() : "",
         option->get_description()});
  }
  const auto subcommands =
      command.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); });
  for (const CLI::App* each : subcommands) {
    help.subcommands.push_back(each->get_name());
  }
  all.push_back(std::move(help));
  for (const CLI::App* each : subcommands) {
    describe(*each, words + (words.empty() ? "" : " ") + each->get_name(), all);
  }
}

class CommandLine {
 public:
  CommandLine() {
    app_.footer(help::kOverview);
    app_.set_version_flag("--version", "shim_ctl " SHIM_VERSION);
    app_.require_subcommand(0, 1);
    add_run();
    add_stored_run_commands();
    add_comparisons();
    add_replay();
    add_queries();
    add_config_commands();
    add_gui();
    add_sdk_commands();
    add_wrap();
    add_manual();
  }

  int execute(Strings arguments) {
    const bool is_run = !arguments.empty() && arguments.front() == "run";
    try {
      parse(std::move(arguments), is_run);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : is_run ? kRunFailed : kBadUsage;
    }
    if (chosen_ == nullptr) {
      tell(app_.help());
      return kBadUsage;
    }
    if (follows_environment_) {
      options_.request.complete_from_environment();
    }
    return chosen_(options_);
  }

 private:
  void parse(Strings arguments, bool is_run) {
    if (!arguments.empty() && !arguments.front().starts_with('-') &&
        !contains(names_, arguments.front())) {
      throw CLI::ValidationError(format("there is no command '{}'{}", arguments.front(),
                                        suggestion(arguments.front(), names_)));
    }
    // What follows "--" is the program's, and must reach it untouched.
    Strings after_dashes;
    if (const auto dashes = std::ranges::find(arguments, "--");
        dashes != arguments.end() && (is_run || arguments.front() == "test-plugin")) {
      after_dashes.assign(dashes, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    std::ranges::reverse(arguments);
    app_.parse(arguments);
    try {
      options_.filter = parse_filter(filter_);
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
    if (is_run) {
      take_program(app_.get_subcommand("run")->remaining(), after_dashes);
    } else if (!after_dashes.empty()) {
      options_.program.assign(after_dashes.begin() + 1, after_dashes.end());
    }
  }

  void take_program(Strings words, const Strings& after_dashes) {
    if (!words.empty() && words.front().starts_with('-')) {
      throw CLI::ValidationError(format("run has no option '{}'", words.front()));
    }
    words.insert(words.end(),
                 after_dashes.begin() + (words.empty() && !after_dashes.empty() ? 1 : 0),
                 after_dashes.end());
    if (words.empty()) {
      throw CLI::ValidationError("run needs a program: shim_ctl run [OPTIONS] -- PROGRAM ARG...");
    }
    options_.program = std::move(words);
  }

  CLI::App& add(const char* name, const char* summary, const char* footer, const Command& command,
                CLI::App* parent = nullptr) {
    if (parent == nullptr) {
      names_.emplace_back(name);
    }
    CLI::App& added = *(parent != nullptr ? parent : &app_)->add_subcommand(name, summary);
    added.footer(footer)->callback([this, command] { chosen_ = chosen_ ? chosen_ : command; });
    return added;
  }

  CLI::App& add_query(const char* name, const char* summary, const char* footer,
                      const Command& command, CLI::App* parent = nullptr) {
    CLI::App& added = add(name, summary, footer, command, parent);
    added.add_flag("--json", options_.json, "Print JSON");
    return added;
  }

  static CLI::Option* add_path(CLI::App& command, const char* names, Path& path, const char* type,
                               const char* help) {
    return command
        .add_option_function<std::string>(
            names, [&path](const std::string& text) { path = text; }, help)
        ->type_name(type);
  }

  // One value each time it is given, so that it never swallows the words after it.
  static CLI::Option* add_list(CLI::App& command, const char* names, Strings& list,
                               const char* type, const char* help) {
    return command.add_option(names, list, help)->type_name(type)->allow_extra_args(false);
  }

  void add_chain_options(CLI::App& command) {
    Request& request = options_.request;
    add_path(command, "-c,--config", request.config_file, "FILE", "The config file");
    add_list(command, "-p,--plugins", request.chain, "NAME,...",
             "The whole chain, in order: names, paths of .so files, or INSTANCE=NAME")
        ->delimiter(',');
    add_list(command, "--set", request.assignments, "NAME.FIELD=VALUE",
             "Set a field of a plugin or of GeneralSettings");
  }

  void add_template_option(CLI::App& command) {
    command
        .add_option("-t,--template", options_.request.template_name, "The template to start from")
        ->type_name("NAME");
    command.preparse_callback([this](size_t) { follows_environment_ = true; });
  }

  void add_launch_options(CLI::App& command) {
    Request& request = options_.request;
    add_chain_options(command);
    add_template_option(command);
    add_list(command, "--api", request.apis, "API,...",
             "Use only these installed adapters; 'default' stands for the usual ones")
        ->delimiter(',');
    add_list(command, "--adapter", request.adapters, "LIB.so", "Use this adapter too");
  }

  void add_run() {
    CLI::App& command = add("run", "Profile a program", help::kRun, run);
    add_launch_options(command);
    add_path(command, "-o,--output", options_.request.output_directory, "DIR",
             "Where the run's folder goes (default: here)");
    command.prefix_command();
  }

  void add_filter_options(CLI::App& command) {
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
    add_time("--from", filter_.from, "Only from this time after the run's start, such as 1.5s");
    add_time("--to", filter_.to, "Only up to this time; what crosses either end is cut");
    add_values("--rank", filter_.ranks, "N,N-M,...", "Only these ranks");
    add_values("--thread", filter_.threads, "GLOB,...",
               "Only these threads and lanes, by id or name");
    add_values("--name", filter_.names, "GLOB,...",
               "Only events of these names; a glob after '!' excludes");
    add_time("--min-duration", filter_.min_duration, "Only calls and spans that last this long");
  }

  void add_analysis_options(CLI::App& command) {
    add_chain_options(command);
    command
        .add_option("--warm-up", options_.warm_up, "Leave out each device operation's first N runs")
        ->type_name("N");
    add_filter_options(command);
  }

  void add_stored_run_commands() {
    const auto add_input = [this](CLI::App& command) {
      add_path(command, "input", options_.input, "INPUT",
               "A run's folder, a folder of runs (the newest is taken), a .capture or .hltv file, "
               "a Chrome or Kineto trace, or a Gaudi event CSV")
          ->required();
    };
    CLI::App& reporting = add_query("report", "Summarise a stored run", help::kReport, report);
    add_input(reporting);
    add_analysis_options(reporting);
    add_list(reporting, "--show", options_.sections, "SECTION,...", "The sections to show, or all")
        ->delimiter(',');
    reporting.add_flag("--all", options_.all, "Show every row");
    add_path(reporting, "--html", options_.html, "FILE", "Also write it as one offline page");

    reporting.add_flag("--trace-analyzer", options_.nodes.table, "Show the table of graph nodes");
    reporting.add_option("--trace-analyzer-csv", options_.nodes.csv, "Write that table as CSV")
        ->type_name("FILE");
    reporting.add_option("--trace-analyzer-xlsx", options_.nodes.xlsx, "Write it for Excel")
        ->type_name("FILE");

    CLI::App& exporting =
        add_query("export", "Write a run's events in another format", help::kExport, export_events);
    add_input(exporting);
    exporting.add_option("--format", options_.format, "The format")
        ->required()
        ->transform(CLI::IsMember(export_formats()));
    add_path(exporting, "-o,--output", options_.output, "FILE",
             "The file, or - for standard output; a folder for tau and otf2")
        ->required();
    add_chain_options(exporting);
    add_filter_options(exporting);

    // For libshim.so, at the end of a run that has no launcher.
    CLI::App& finishing = *add("finish", "", "", finish).group("");
    add_input(finishing);
    finishing.add_option("occasion", options_.occasion);
  }

  void add_comparisons() {
    CompareOptions& files = options_.compare;
    const char* input = "What report reads, or a file saved from report --json";
    CLI::App& comparing = add_query("diff", "Compare two runs by name", help::kDiff, diff);
    add_path(comparing, "before", files.baseline, "INPUT", input)->required();
    add_path(comparing, "after", options_.input, "INPUT", "The same, for the other run")
        ->required();
    comparing.add_flag("--all", options_.all, "Show every row, and whole names");
    add_analysis_options(comparing);

    CLI::App& checking = add_query("check", "Hold a run against limits", help::kCheck, check);
    add_path(checking, "input", options_.input, "INPUT", input)->required();
    add_path(checking, "rules", files.rules, "FILE", "The rules")->required();
    // An unset variable in a CI script must not stand for no flag.
    const CLI::Validator named(
        [](const std::string& text) { return text.empty() ? "the path is empty" : ""; }, "");
    add_path(checking, "--baseline", files.baseline, "INPUT", "In place of the one in the rules")
        ->check(named);
    add_path(checking, "--junit", files.junit, "FILE", "Also write the results as JUnit XML")
        ->check(named);
    add_analysis_options(checking);
  }

  void add_replay() {
    ReplayOptions& flags = options_.replay;
    CLI::App& command =
        add_query("replay", "Run a dumped OpenCL launch alone, and compare its outputs",
                  help::kReplay, replay);
    add_path(command, "dump", options_.input, "DUMP",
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
        ->check(CLI::IsMember({"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                               "float", "double"}));
    add_value("--repeat", flags.repeat, "N", "Run it this often, each time from the dumped inputs")
        ->check(CLI::Range(1, 1000000).description(""));
  }

  void add_queries() {
    add_query("plugins", "List the plugins, and the files that were skipped", help::kPlugins,
              list_plugins);
    add_query("templates", "List the ready-made configurations", help::kTemplates, list_templates);

    CLI::App& scheme = add_query("scheme", "Show a plugin's settings", help::kScheme, show_scheme);
    scheme.add_option("plugin", options_.plugin, "A plugin's name or .so file, or GeneralSettings")
        ->required();
    scheme.add_option("field", options_.field, "The dotted path of one field or group");
    scheme.add_flag("--json-schema", options_.json_schema, "Print the JSON Schema of its values")
        ->excludes(scheme.add_option("--search", options_.search, "Show only what mentions this"));

    add_launch_options(
        add_query("chain", "Show the chain that run would use", help::kChain, show_chain));

    CLI::App& validating = add_query("validate", "Check a config file", help::kValidate, validate);
    add_path(validating, "config,-c", options_.request.config_file, "FILE",
             "The config file (default: the one that run would read)");
    add_template_option(validating);
    validating.add_flag("--strict", options_.strict, "Make warnings, such as unknown keys, errors");

    CLI::App& examining =
        add_query("doctor", "Check the installation, and whether a program can be intercepted",
                  help::kDoctor, doctor);
    add_path(examining, "program", options_.input, "PROGRAM", "A program to check");
    add_launch_options(examining);
  }

  void add_config_commands() {
    CLI::App& config = add("config", "Change or read a config file", help::kConfig, nullptr);
    config.require_subcommand(1)->fallthrough(false);
    add_path(config, "-c,--config", options_.request.config_file, "FILE",
             "The config file (default: the one that run would read)");
    add_template_option(config);
    const auto add_action = [&](const char* name, const char* summary, const Command& command) {
      return add_query(name, summary, "", command, &config).fallthrough();
    };
    ConfigOptions& edit = options_.config;
    add_action("enable", "Turn plugins on, placing new ones as their schemes advise", config_enable)
        ->add_option("plugins", edit.targets, "Names, paths of .so files, or INSTANCE=NAME")
        ->required();
    add_action("disable", "Turn plugins off, keeping their place and values", config_disable)
        ->add_option("plugins", edit.targets, "Names")
        ->required();
    add_move(*add_action("move", "Change a plugin's place in the chain", config_move));
    add_action("get", "Print the values in force", config_get)
        ->add_option("setting", options_.field, "NAME, or NAME.FIELD")
        ->required();
    add_action("set", "Set fields", config_set)
        ->add_option("assignments", edit.targets, "NAME.FIELD=VALUE")
        ->required();
    add_action("reset", "Return fields to their defaults", config_reset)
        ->add_option("settings", edit.targets, "NAME, or NAME.FIELD")
        ->required();
  }

  void add_move(CLI::App& command) {
    ConfigOptions& edit = options_.config;
    command.add_option("plugin", options_.plugin, "Its name")->required();
    command.add_option("--before", edit.before, "Further from the real call than this one")
        ->type_name("NAME");
    command.add_option("--after", edit.after, "Closer to the real call than this one")
        ->type_name("NAME");
    command.add_flag("--first", edit.first, "Outermost");
    command.add_flag("--last", edit.last, "Next to the real call");
    command.parse_complete_callback([&command] {
      if (command.count("--before") + command.count("--after") + command.count("--first") +
              command.count("--last") !=
          1) {
        throw CLI::ValidationError("move needs one of --before, --after, --first and --last");
      }
    });
  }

  void add_gui() {
    gui::Start& start = options_.gui;
    CLI::App& command = add("gui", "Edit config files in a browser", help::kGui,
                            [](const Options& options) -> int { gui::become_server(options.gui); });
    add_path(command, "config,-c,--config", start.file, "FILE", "Open this file at once");
    command.add_option("--port", start.port, "The port on 127.0.0.1 (default: a free one)")
        ->type_name("N")
        ->check(CLI::Range(1, 65535).description(""));
    command.add_flag("--no-browser", start.without_browser, "Only print the address");

    // For the editor's server.
    add("gui-request", "", "", [](const Options& options) { return gui::answer(options.field); })
        .group("")
        ->add_option("operation", options_.field)
        ->required();
  }

  void add_wrap() {
    WrapOptions& flags = options_.wrap;
    CLI::App& command =
        add_query("wrap", "Make an adapter from a library's C header", help::kWrap, wrap);
    add_path(command, "header", options_.input, "HEADER", "A file, or a name on the include path")
        ->required();
    command.add_option("--name", flags.name, "The API's name")->type_name("NAME")->required();
    add_list(command, "--library", flags.libraries, "SONAME",
             "The library's soname, a glob of it, or its path")
        ->required();
    add_path(command, "-o,--output", options_.output, "DIR", "Where libshim_NAME.so goes")
        ->required();
    add_list(command, "-I,--include-dir", flags.include_directories, "DIR",
             "Add to the include path");
    add_list(command, "-D,--define", flags.defines, "NAME[=VALUE]", "Define a macro");
    add_list(command, "--include", flags.earlier_headers, "HEADER", "Include this first");
    add_list(command, "--functions", flags.functions, "GLOB,...",
             "Wrap only these; a glob after '!' excludes")
        ->delimiter(',');
    add_list(command, "--files", flags.files, "GLOB,...",
             "Also wrap what these included headers declare")
        ->delimiter(',');
    add_list(command, "--variadic", flags.variadics, "NAME=VA_LIST_FORM",
             "Wrap a variadic function by way of its va_list form");
    add_path(command, "--overlay", flags.overlay, "FILE",
             "Byte counts, errors and named constants");
  }

  // For the build.
  void add_manual() {
    CLI::App& command =
        *add("manual", "", "", [this](const Options& options) {
           std::vector<CommandHelp> commands;
           describe(app_, "", commands);
           replace_file(options.output,
                        options.format == "man" ? man_page(commands) : bash_completion(commands));
           return 0;
         }).group("");
    command.add_option("form", options_.format)->required()->check(CLI::IsMember({"man", "bash"}));
    add_path(command, "-o", options_.output, "FILE", "")->required();
  }

  void add_sdk_commands() {
    CLI::App& creating = add("new-plugin", "Start a plugin project", help::kNewPlugin, new_plugin);
    creating.add_option("name", options_.plugin, "The plugin's name, such as SlowCalls")
        ->required();
    creating.add_option("--lang", options_.language, "The language (default: cpp)")
        ->check(CLI::IsMember({"c", "cpp"}));
    add_path(creating, "-o,--output", options_.output, "DIR",
             "The project's folder (default: after the name)");

    CLI::App& testing = add_query("test-plugin", "Check a plugin, and print its cost",
                                  help::kTestPlugin, test_plugin);
    add_path(testing, "library", options_.input, "LIB.so", "The plugin")->required();
    add_list(testing, "--set", options_.request.assignments, "FIELD=VALUE",
             "Set one of its fields");
    add_list(testing, "--adapter", options_.request.adapters, "LIB.so", "Use this adapter too");
    testing
        .add_option("--timeout", options_.timeout_s,
                    "Seconds after which a check has hung (default: 20)")
        ->type_name("SECONDS")
        ->check(CLI::Range(1, 86400).description(""));
    CLI::App& embedding = add("embed-scheme", "Check a scheme, and write a C file that embeds it",
                              help::kEmbedScheme, embed_scheme);
    add_path(embedding, "scheme", options_.input, "FILE", "The scheme")->required();
    add_path(embedding, "-o,--output", options_.output, "FILE", "The C file")->required();
  }

  CLI::App app_{"Runs a chain of plugins around every API call of an unmodified program.",
                "shim_ctl"};
  Options options_;
  FilterFlags filter_;
  Strings names_;
  Command chosen_ = nullptr;
  bool follows_environment_ = false;
};

}  // namespace
}  // namespace shim::ctl

int main(int count, char** arguments) {
  shim::Progress::allow();
  try {
    return shim::ctl::CommandLine().execute({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    shim::ctl::tell(std::string("shim: ") + error.what() + "\n");
    return shim::ctl::kBadInput;
  }
}
