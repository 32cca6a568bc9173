// shim_ctl: parses the command line, and runs the command that it names.
#include "base/progress.hpp"
#include "command_line/command_line.hpp"
#include "command_line/manual.hpp"
#include "output.hpp"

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

// For the build.
void add_manual(CommandLine& line) {
  const auto write_manual = [&line](const Options& options) {
    std::vector<CommandHelp> commands;
    describe(line.app, "", commands);
    replace_file(options.output,
                 options.format == "man" ? man_page(commands) : bash_completion(commands));
    return 0;
  };
  CLI::App& command = *line.add("manual", "", "", write_manual).group("");
  command.add_option("form", line.options.format)
      ->required()
      ->check(CLI::IsMember({"man", "bash"}));
  add_path(command, "-o", line.options.output, "FILE", "")->required();
}

void require_command(const CLI::App& app, const std::string& word) {
  Strings names;
  for (const CLI::App* command : app.get_subcommands({})) {
    names.push_back(command->get_name());
  }
  if (!word.starts_with('-') && !contains(names, word)) {
    throw CLI::ValidationError(format("there is no command '{}'{}", word, suggestion(word, names)));
  }
}

// `words` are those that the parser has left over, and `from_dashes` those from "--" on.
Strings program_of(Strings words, const Strings& from_dashes) {
  if (!words.empty() && words.front().starts_with('-')) {
    throw CLI::ValidationError(format("run has no option '{}'", words.front()));
  }
  const bool skips_dashes = words.empty() && !from_dashes.empty();
  words.insert(words.end(), from_dashes.begin() + (skips_dashes ? 1 : 0), from_dashes.end());
  return words;
}

void parse(CommandLine& line, Strings arguments) {
  const std::string first = arguments.front();
  require_command(line.app, first);
  // What follows "--" is the program's, and must reach it untouched.
  const auto dashes = first == "run" || first == "test-plugin" ? std::ranges::find(arguments, "--")
                                                               : arguments.end();
  const Strings from_dashes(dashes, arguments.end());
  line.app.parse(Strings(std::make_reverse_iterator(dashes), arguments.rend()));
  try {
    line.options.filter = parse_filter(line.filter);
  } catch (const Error& error) {
    throw CLI::ValidationError(error.what());
  }
  line.options.program = program_of(line.app.get_subcommand("run")->remaining(), from_dashes);
  if (first == "run" && line.options.program.empty()) {
    throw CLI::ValidationError("run needs a program: shim_ctl run [OPTIONS] -- PROGRAM ARG...");
  }
}

int execute(const Strings& arguments) {
  CommandLine line;
  line.app.footer(kOverviewHelp);
  line.app.set_version_flag("--version", "shim_ctl " SHIM_VERSION);
  line.app.require_subcommand(0, 1);
  add_run_commands(line);
  add_config_commands(line);
  add_sdk_commands(line);
  add_manual(line);

  try {
    if (!arguments.empty()) {
      parse(line, arguments);
    }
  } catch (const CLI::ParseError& error) {
    return line.app.exit(error) == 0 ? 0 : arguments.front() == "run" ? kRunFailed : kBadUsage;
  }
  if (line.chosen == nullptr) {
    tell(line.app.help());
    return kBadUsage;
  }
  if (line.follows_environment) {
    line.options.request.complete_from_environment();
  }
  return line.chosen(line.options);
}

}  // namespace
}  // namespace shim::ctl

int main(int count, char** arguments) {
  shim::Progress::allow();
  try {
    return shim::ctl::execute({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    shim::ctl::tell(std::string("shim: ") + error.what() + "\n");
    return shim::ctl::kBadInput;
  }
}
