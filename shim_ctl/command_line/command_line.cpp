#include "command_line/command_line.hpp"

namespace shim::ctl {
namespace {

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

}  // namespace

CLI::App& CommandLine::add(const char* name, const char* summary, const char* footer,
                           const Command& command, CLI::App* parent) {
  CLI::App& added = *(parent != nullptr ? parent : &app)->add_subcommand(name, summary);
  added.footer(footer)->callback([this, command] { chosen_ = chosen_ ? chosen_ : command; });
  return added;
}

void CommandLine::after_parsing(const CLI::App& command, std::function<void()> step) {
  steps_.emplace_back(&command, std::move(step));
}

void CommandLine::add_program(CLI::App& command, Strings& program) {
  commands_with_program_.push_back(command.get_name());
  after_parsing(command, [this, &command, &program] {
    program = program_of(command.remaining(), from_dashes_);
  });
}

void add_chain_options(CLI::App& command, Request& request) {
  add_path(command, "-c,--config", request.config_file, "FILE", "The config file");
  add_list(command, "-p,--plugins", request.chain, "NAME,...",
           "The whole chain, in order: names, paths of .so files, or INSTANCE=NAME")
      ->delimiter(',');
  add_list(command, "--set", request.assignments, "NAME.FIELD=VALUE",
           "Set a field of a plugin or of GeneralSettings");
}

void CommandLine::add_template_option(CLI::App& command, Request& request) {
  command.add_option("-t,--template", request.template_name, "The template to start from")
      ->type_name("NAME");
  after_parsing(command, [&request] { request.complete_from_environment(); });
}

void CommandLine::add_launch_options(CLI::App& command, Request& request) {
  add_chain_options(command, request);
  add_template_option(command, request);
  add_list(command, "--api", request.apis, "API,...",
           "Use only these installed adapters; 'default' stands for the usual ones")
      ->delimiter(',');
  add_list(command, "--adapter", request.adapters, "LIB.so", "Use this adapter too");
  add_list(command, "--library", request.libraries, "SONAME[:GLOB,...]",
           "Intercept this library's exported functions too; it needs no header");
}

bool CommandLine::has_command(const std::string& name) const {
  return !app.get_subcommands([&name](const CLI::App* each) { return each->get_name() == name; })
              .empty();
}

Command CommandLine::parse(const Strings& arguments) {
  if (arguments.empty()) {
    return nullptr;
  }
  require_command(app, arguments.front());
  const auto dashes = contains(commands_with_program_, arguments.front())
                          ? std::ranges::find(arguments, "--")
                          : arguments.end();
  from_dashes_.assign(dashes, arguments.end());
  app.parse(Strings(std::make_reverse_iterator(dashes), arguments.rend()));
  try {
    for (const auto& [command, step] : steps_) {
      if (command->parsed()) {
        step();
      }
    }
  } catch (const Error& error) {
    throw CLI::ValidationError(error.what());
  }
  return chosen_;
}

}  // namespace shim::ctl
