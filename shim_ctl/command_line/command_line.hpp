// shim_ctl's command line, to which each family of commands adds its options.
#pragma once

#include <CLI/CLI.hpp>

#include "loader/planner.hpp"

namespace shim::ctl {

// It may not be empty: an unset variable in a script must not stand for no flag.
inline CLI::Option* add_path(CLI::App& command, const char* names, Path& path, const char* type,
                             const char* help) {
  return command
      .add_option_function<std::string>(
          names, [&path](const std::string& text) { path = text; }, help)
      ->type_name(type)
      ->check([](const std::string& text) { return text.empty() ? "the path is empty" : ""; });
}

inline void add_live_run(CLI::App& command, std::string& target) {
  command
      .add_option(
          "run", target,
          "The run's folder or output folder, or the id of its launcher or of any of its processes "
          "(default: your only live run)")
      ->type_name("RUN|PID")
      ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
}

// One value each time it is given, so that it never swallows the words after it.
inline CLI::Option* add_list(CLI::App& command, const char* names, Strings& list, const char* type,
                             const char* help) {
  return command.add_option(names, list, help)->type_name(type)->allow_extra_args(false);
}

// Returns its exit status, or throws an Error for bad input.
using Command = std::function<int()>;

class CommandLine {
 public:
  // For parsing to fill in. They last as long as this does.
  template <class Options>
  Options& make_options() {
    return *static_cast<Options*>(options_.emplace_back(std::make_shared<Options>()).get());
  }

  CLI::App& add(const char* name, const char* summary, const char* footer, const Command& command,
                CLI::App* parent = nullptr);

  // The same, with --json.
  template <class Options>
  CLI::App& add_query(const char* name, const char* summary, const char* footer,
                      int (*command)(const Options&), Options& options,
                      CLI::App* parent = nullptr) {
    CLI::App& added = add(
        name, summary, footer, [command, &options] { return command(options); }, parent);
    added.add_flag("--json", options.json, "Print JSON");
    return added;
  }

  // `step` runs if the command was given. An Error that it throws is one of usage.
  void after_parsing(const CLI::App& command, std::function<void()> step);

  // What follows "--" is then the program's, and reaches it untouched.
  void add_program(CLI::App& command, Strings& program);

  void add_template_option(CLI::App& command, Request& request);
  void add_launch_options(CLI::App& command, Request& request);

  bool has_command(const std::string& name) const;

  // Empty if the arguments name no command. Throws a CLI::ParseError.
  Command parse(const Strings& arguments);

  CLI::App app{"Runs a chain of plugins around every API call of an unmodified program.",
               "shim_ctl"};

 private:
  std::vector<std::shared_ptr<void>> options_;
  std::vector<std::pair<const CLI::App*, std::function<void()>>> steps_;
  Strings commands_with_program_;
  Strings from_dashes_;
  Command chosen_;
};

void add_chain_options(CLI::App& command, Request& request);
// Those that `run` and `attach` share.
void add_recording_options(CLI::App& command, Request& request);

// Each is in the options.cpp of its folder.
void add_run_commands(CommandLine& line);
void add_attach_command(CommandLine& line);
void add_results_commands(CommandLine& line);
void add_compare_commands(CommandLine& line);
void add_replay_commands(CommandLine& line);
void add_config_commands(CommandLine& line);
void add_gui_commands(CommandLine& line);
void add_sdk_commands(CommandLine& line);

}  // namespace shim::ctl
