// The options and help of the commands that show or change what a run would use.
#include "command_line/command_line.hpp"
#include "gui/requests.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kPluginsHelp =
    R"(Searches $HABANA_PLUGINS_LIB_PATH, ~/.habana/plugins and the installed folder, in that order.
No plugin's code is run.

Example:
  HABANA_PLUGINS_LIB_PATH=$PWD/build shim_ctl plugins)";

constexpr const char* kTemplatesHelp = R"(Your own go in ~/.habana/templates.

Example:
  shim_ctl run -t totals -- ./app)";

void add_lists(CommandLine& line) {
  line.add_query("plugins", "List the plugins, and the files that were skipped", kPluginsHelp,
                 list_plugins);
  line.add_query("templates", "List the ready-made configurations", kTemplatesHelp, list_templates);
}

constexpr const char* kSchemeHelp = R"(Examples:
  shim_ctl scheme FaultInjector
  shim_ctl scheme FaultInjector errno
  shim_ctl scheme GeneralSettings --search clock
  shim_ctl scheme build/libmine.so --json-schema)";

void add_scheme(CommandLine& line) {
  CLI::App& command =
      line.add_query("scheme", "Show a plugin's settings", kSchemeHelp, show_scheme);
  command
      .add_option("plugin", line.options.plugin, "A plugin's name or .so file, or GeneralSettings")
      ->required();
  command.add_option("field", line.options.field, "The dotted path of one field or group");
  command
      .add_flag("--json-schema", line.options.json_schema, "Print the JSON Schema of its values")
      ->excludes(
          command.add_option("--search", line.options.search, "Show only what mentions this"));
}

constexpr const char* kChainHelp = R"(Examples:
  shim_ctl chain
  shim_ctl chain -c my.json -t log)";

void add_chain(CommandLine& line) {
  line.add_launch_options(
      line.add_query("chain", "Show the chain that run would use", kChainHelp, show_chain));
}

constexpr const char* kValidateHelp = R"(Reports every problem at once.

Examples:
  shim_ctl validate my.json
  shim_ctl validate --strict --json my.json)";

void add_validate(CommandLine& line) {
  CLI::App& command = line.add_query("validate", "Check a config file", kValidateHelp, validate);
  add_path(command, "config,-c", line.options.request.config_file, "FILE",
           "The config file (default: the one that run would read)");
  line.add_template_option(command);
  command.add_flag("--strict", line.options.strict, "Make warnings, such as unknown keys, errors");
}

constexpr const char* kDoctorHelp =
    R"(Exits with 1 if something would stop a run or leave its report empty.

Examples:
  shim_ctl doctor
  shim_ctl doctor ./app)";

void add_doctor(CommandLine& line) {
  CLI::App& command =
      line.add_query("doctor", "Check the installation, and whether a program can be intercepted",
                     kDoctorHelp, doctor);
  add_path(command, "program", line.options.input, "PROGRAM", "A program to check");
  line.add_launch_options(command);
}

void add_move(CommandLine& line, CLI::App& command) {
  ConfigOptions& edit = line.options.config;
  command.add_option("plugin", line.options.plugin, "Its name")->required();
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

constexpr const char* kConfigHelp =
    R"(Only differences from the defaults are stored, and unknown keys are kept. A change that would add
an error is refused. The file is replaced in one step.

Examples:
  shim_ctl config enable CallLogger
  shim_ctl config move CallLogger --first
  shim_ctl config -c my.json set CallLogger.functions=read,write
  shim_ctl config get CallLogger)";

void add_config(CommandLine& line) {
  CLI::App& config = line.add("config", "Change or read a config file", kConfigHelp, nullptr);
  config.require_subcommand(1)->fallthrough(false);
  add_path(config, "-c,--config", line.options.request.config_file, "FILE",
           "The config file (default: the one that run would read)");
  line.add_template_option(config);
  const auto add_action = [&](const char* name, const char* summary, const Command& command) {
    return line.add_query(name, summary, "", command, &config).fallthrough();
  };
  ConfigOptions& edit = line.options.config;
  add_action("enable", "Turn plugins on, placing new ones as their schemes advise", config_enable)
      ->add_option("plugins", edit.targets, "Names, paths of .so files, or INSTANCE=NAME")
      ->required();
  add_action("disable", "Turn plugins off, keeping their place and values", config_disable)
      ->add_option("plugins", edit.targets, "Names")
      ->required();
  add_move(line, *add_action("move", "Change a plugin's place in the chain", config_move));
  add_action("get", "Print the values in force", config_get)
      ->add_option("setting", line.options.field, "NAME, or NAME.FIELD")
      ->required();
  add_action("set", "Set fields", config_set)
      ->add_option("assignments", edit.targets, "NAME.FIELD=VALUE")
      ->required();
  add_action("reset", "Return fields to their defaults", config_reset)
      ->add_option("settings", edit.targets, "NAME, or NAME.FIELD")
      ->required();
}

constexpr const char* kGuiHelp =
    R"(Serves the editor on 127.0.0.1 until it is interrupted, prints its address, and opens a browser
where there is one. Whoever has the address can change your config files.

Examples:
  shim_ctl gui
  shim_ctl gui my.json
  ssh -t -L 7000:127.0.0.1:7000 HOST shim_ctl gui --port 7000)";

void add_gui(CommandLine& line) {
  gui::Start& start = line.options.gui;
  CLI::App& command =
      line.add("gui", "Edit config files in a browser", kGuiHelp,
               [](const Options& options) -> int { gui::become_server(options.gui); });
  add_path(command, "config,-c,--config", start.file, "FILE", "Open this file at once");
  command.add_option("--port", start.port, "The port on 127.0.0.1 (default: a free one)")
      ->type_name("N")
      ->check(CLI::Range(1, 65535).description(""));
  command.add_flag("--no-browser", start.without_browser, "Only print the address");

  // For the editor's server.
  line.add("gui-request", "", "", [](const Options& options) { return gui::answer(options.field); })
      .group("")
      ->add_option("operation", line.options.field)
      ->required();
}

}  // namespace

void add_config_commands(CommandLine& line) {
  add_lists(line);
  add_scheme(line);
  add_chain(line);
  add_validate(line);
  add_doctor(line);
  add_config(line);
  add_gui(line);
}

}  // namespace shim::ctl
