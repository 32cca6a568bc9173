// The flags and help of this folder's commands.
#include "command_line/command_line.hpp"
#include "gui/requests.hpp"
#include "gui/start.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kGuiHelp =
    R"(Serves the editor on 127.0.0.1 until it is interrupted, prints its address, and opens a browser
where there is one. Whoever has the address can change your config files.

Examples:
  shim_ctl gui
  shim_ctl gui my.json
  ssh -t -L 7000:127.0.0.1:7000 HOST shim_ctl gui --port 7000)";

}  // namespace

void add_gui_commands(CommandLine& line) {
  auto& start = line.make_options<gui::Start>();
  CLI::App& command = line.add("gui", "Edit config files in a browser", kGuiHelp,
                               [&start]() -> int { gui::become_server(start); });
  add_path(command, "config,-c,--config", start.file, "FILE", "Open this file at once");
  command.add_option("--port", start.port, "The port on 127.0.0.1 (default: a free one)")
      ->type_name("N")
      ->check(CLI::Range(1, 65535).description(""));
  command.add_flag("--no-browser", start.without_browser, "Only print the address");

  // For the editor's server.
  auto& operation = line.make_options<std::string>();
  line.add("gui-request", "", "", [&operation] { return gui::answer(operation); })
      .group("")
      ->add_option("operation", operation)
      ->required();
}

}  // namespace shim::ctl
