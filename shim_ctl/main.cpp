// shim_ctl's command line. CLI11 is slow to compile, so it appears in this file alone.
#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "help_text.hpp"
#include "output.hpp"
#include "trace/export.hpp"

namespace shim::ctl {
namespace {

using Command = int (*)(const Options&);

class CommandLine {
 public:
  CommandLine() {
    app_.footer(help::kOverview);
    app_.set_version_flag("--version", "shim_ctl " SHIM_VERSION);
    app_.require_subcommand(0, 1);
    add_run();
    add_stored_run_commands();
    add_queries();
    add_sdk_commands();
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
        is_run && dashes != arguments.end()) {
      after_dashes.assign(dashes, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    std::ranges::reverse(arguments);
    app_.parse(arguments);
    if (is_run) {
      take_program(app_.get_subcommand("run")->remaining(), after_dashes);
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

  CLI::App& add(const char* name, const char* summary, const char* footer, Command command) {
    names_.emplace_back(name);
    CLI::App& added = *app_.add_subcommand(name, summary);
    added.footer(footer)->callback([this, command] { chosen_ = command; });
    return added;
  }

  CLI::App& add_query(const char* name, const char* summary, const char* footer, Command command) {
    CLI::App& added = add(name, summary, footer, command);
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
    add_list(command, "--api", request.apis, "API,...", "Use only these installed adapters")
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

  void add_stored_run_commands() {
    const auto add_input = [this](CLI::App& command) {
      add_path(command, "input", options_.input, "INPUT",
               "A run's folder, a folder of runs (the newest is taken), or a .capture file")
          ->required();
    };
    CLI::App& reporting = add_query("report", "Summarise a stored run", help::kReport, report);
    add_input(reporting);
    add_chain_options(reporting);
    reporting.add_flag("--all", options_.all, "Show every function");

    CLI::App& exporting =
        add_query("export", "Write a run's events in another format", help::kExport, export_events);
    add_input(exporting);
    exporting.add_option("--format", options_.format, "The format")
        ->required()
        ->transform(CLI::IsMember(export_formats()));
    add_path(exporting, "-o,--output", options_.output, "FILE",
             "The file, or - for standard output")
        ->required();
    add_chain_options(exporting);

    // For libshim.so, at the end of a run that has no launcher.
    add_input(*add("finish", "", "", finish).group(""));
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
  }

  void add_sdk_commands() {
    CLI::App& embedding = add("embed-scheme", "Check a scheme, and write a C file that embeds it",
                              help::kEmbedScheme, embed_scheme);
    add_path(embedding, "scheme", options_.input, "FILE", "The scheme")->required();
    add_path(embedding, "-o,--output", options_.output, "FILE", "The C file")->required();
  }

  CLI::App app_{"Runs a chain of plugins around every API call of an unmodified program.",
                "shim_ctl"};
  Options options_;
  Strings names_;
  Command chosen_ = nullptr;
  bool follows_environment_ = false;
};

}  // namespace
}  // namespace shim::ctl

int main(int count, char** arguments) {
  try {
    return shim::ctl::CommandLine().execute({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    shim::ctl::tell(std::string("shim: ") + error.what() + "\n");
    return shim::ctl::kBadInput;
  }
}
