// shim_ctl's command line, to which each family of commands adds its options.
#pragma once

#include <CLI/CLI.hpp>

#include "command_line/filter_flags.hpp"
#include "commands.hpp"

namespace shim::ctl {

using Command = std::function<int(const Options&)>;

// It may not be empty: an unset variable in a script must not stand for no flag.
inline CLI::Option* add_path(CLI::App& command, const char* names, Path& path, const char* type,
                             const char* help) {
  return command
      .add_option_function<std::string>(
          names, [&path](const std::string& text) { path = text; }, help)
      ->type_name(type)
      ->check([](const std::string& text) { return text.empty() ? "the path is empty" : ""; });
}

// One value each time it is given, so that it never swallows the words after it.
inline CLI::Option* add_list(CLI::App& command, const char* names, Strings& list, const char* type,
                             const char* help) {
  return command.add_option(names, list, help)->type_name(type)->allow_extra_args(false);
}

struct CommandLine {
  CLI::App& add(const char* name, const char* summary, const char* footer, const Command& command,
                CLI::App* parent = nullptr) {
    CLI::App& added = *(parent != nullptr ? parent : &app)->add_subcommand(name, summary);
    added.footer(footer)->callback([this, command] { chosen = chosen ? chosen : command; });
    return added;
  }

  // The same, with --json.
  CLI::App& add_query(const char* name, const char* summary, const char* footer,
                      const Command& command, CLI::App* parent = nullptr) {
    CLI::App& added = add(name, summary, footer, command, parent);
    added.add_flag("--json", options.json, "Print JSON");
    return added;
  }

  void add_chain_options(CLI::App& command) {
    Request& request = options.request;
    add_path(command, "-c,--config", request.config_file, "FILE", "The config file");
    add_list(command, "-p,--plugins", request.chain, "NAME,...",
             "The whole chain, in order: names, paths of .so files, or INSTANCE=NAME")
        ->delimiter(',');
    add_list(command, "--set", request.assignments, "NAME.FIELD=VALUE",
             "Set a field of a plugin or of GeneralSettings");
  }

  void add_template_option(CLI::App& command) {
    command
        .add_option("-t,--template", options.request.template_name, "The template to start from")
        ->type_name("NAME");
    command.preparse_callback([this](size_t) { follows_environment = true; });
  }

  void add_launch_options(CLI::App& command) {
    Request& request = options.request;
    add_chain_options(command);
    add_template_option(command);
    add_list(command, "--api", request.apis, "API,...",
             "Use only these installed adapters; 'default' stands for the usual ones")
        ->delimiter(',');
    add_list(command, "--adapter", request.adapters, "LIB.so", "Use this adapter too");
  }

  CLI::App app{"Runs a chain of plugins around every API call of an unmodified program.",
               "shim_ctl"};

  // What parsing fills in.
  Options options;
  FilterFlags filter;
  Command chosen = nullptr;
  bool follows_environment = false;
};

void add_run_commands(CommandLine& line);
void add_config_commands(CommandLine& line);
void add_sdk_commands(CommandLine& line);

}  // namespace shim::ctl
