// The flags and help of this folder's commands.
#include "command_line/command_line.hpp"
#include "replay/commands.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kReplayHelp =
    R"(Exits with 0 if every output matches the dumped one, and otherwise with 1. To try a change, edit
program/source.cl or program/options.txt in the launch's folder.

Examples:
  shim_ctl run -o runs -p RecipeDumper --set 'RecipeDumper.kernels=gemm*' -- ./app
  shim_ctl replay runs --list
  shim_ctl replay runs --repeat 20
  shim_ctl replay runs --device gpu --tolerance 1e-5)";

}  // namespace

void add_replay_commands(CommandLine& line) {
  auto& options = line.make_options<ReplayOptions>();
  CLI::App& command =
      line.add_query("replay", "Run a dumped OpenCL launch alone, and compare its outputs",
                     kReplayHelp, replay, options);
  add_path(command, "dump", options.input, "DUMP",
           "A launch's folder, a run's folder, or a folder of runs (the newest is taken)")
      ->required();
  CLI::Option* list = command.add_flag("--list", options.list, "List the launches, and run none");
  const auto add_value = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->excludes(list);
  };
  const CLI::Validator tolerance(
      [](const std::string& text) {
        const double number = std::strtod(text.c_str(), nullptr);
        return std::isfinite(number) && number >= 0 ? "" : "expected a number of 0 or more";
      },
      "");
  add_value("--platform", options.platform, "NAME", "Its number from 0, or part of its name");
  add_value("--device", options.device, "NAME",
            "Its number from 0, part of its name, or cpu, gpu or accelerator");
  command.add_flag("--binary", options.binary, "Load the dumped binary in place of the source")
      ->excludes(list);
  add_value("--tolerance", options.tolerance, "SHARE",
            "Floats may differ by this share of the dumped value")
      ->check(tolerance);
  add_value("--abs-tolerance", options.abs_tolerance, "AMOUNT", "And by this amount")
      ->check(tolerance);
  add_value("--type", options.type, "TYPE", "The element of buffers whose type is not known")
      ->check(CLI::IsMember(
          {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}));
  add_value("--repeat", options.repeat, "N", "Run it this often, each time from the dumped inputs")
      ->check(CLI::Range(1, 1000000).description(""));
}

}  // namespace shim::ctl
