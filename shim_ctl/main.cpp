// shim_ctl: parses the command line, and runs the command that it names.
#include "base/progress.hpp"
#include "command_line/command_line.hpp"
#include "command_line/manual.hpp"
#include "command_line/sanitizer_restart.hpp"
#include "console/output.hpp"
#include "top/options.hpp"
#include "windows/options.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kOverviewHelp = R"(Examples:
  shim_ctl run -- clinfo                 profile a program
  shim_ctl report .                      summarise the newest run here
  shim_ctl scheme HostProfiler           see what a plugin can be told
  shim_ctl run --help                    more about one command

Commands exit with 0, with 1 for bad input or a failed check, or with 2 for bad usage.)";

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

// A command learns the flags of plugins only as its parsing begins.
void ask_each_for_help(CLI::App& app) {
  for (const CLI::App* command : app.get_subcommands({})) {
    try {
      app.parse(command->get_name() + " --help");
    } catch (const CLI::CallForHelp&) {
      continue;
    }
  }
}

// For the build.
void add_manual(CommandLine& line) {
  struct Options {
    std::string form;
    Path output;
  };
  auto& options = line.make_options<Options>();
  const auto write_manual = [&line, &options] {
    ask_each_for_help(line.app);
    std::vector<CommandHelp> commands;
    describe(line.app, "", commands);
    replace_file(options.output,
                 options.form == "man" ? man_page(commands) : bash_completion(commands));
    return 0;
  };
  CLI::App& command = *line.add("manual", "", "", write_manual).group("");
  command.add_option("form", options.form)->required()->check(CLI::IsMember({"man", "bash"}));
  add_path(command, "-o", options.output, "FILE", "")->required();
}

int execute(const Strings& arguments) {
  CommandLine line;
  line.app.footer(kOverviewHelp);
  line.app.set_version_flag("--version", "shim_ctl " SHIM_VERSION);
  line.app.require_subcommand(0, 1);
  // Describing every command takes longer than most of them run.
  for (const auto add :
       {add_run_commands, add_attach_command, add_window_commands, add_results_commands,
        add_top_command, add_compare_commands, add_replay_commands, add_config_commands,
        add_gui_commands, add_sdk_commands, add_manual}) {
    add(line);
    if (!arguments.empty() && line.has_command(arguments.front())) {
      break;
    }
  }

  Command chosen;
  try {
    chosen = line.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return line.app.exit(error) == 0 ? 0 : arguments.front() == "run" ? kRunFailed : kBadUsage;
  }
  if (chosen == nullptr) {
    tell(line.app.help());
    return kBadUsage;
  }
  return chosen();
}

}  // namespace
}  // namespace shim::ctl

int main(int count, char** arguments) {
  shim::Progress::allow();
  shim::ctl::allow_sanitizer_restart(arguments);
  try {
    return shim::ctl::execute({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    shim::ctl::tell(std::string("shim: ") + error.what() + "\n");
    return shim::ctl::kBadInput;
  }
}
