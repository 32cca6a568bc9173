// The flags and help of this folder's command.
#include "windows/options.hpp"

#include "attach/commands.hpp"
#include "command_line/command_line.hpp"
#include "windows/window_commands.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kAttachHelp =
    R"(It ends after --duration, at Ctrl-C or with the program, and then prints the summary. The program
goes on as before. Plugins and settings are chosen as for 'shim_ctl run'.

Examples:
  shim_ctl attach 4242 --duration 10s
  shim_ctl attach 4242 -t hotspots --children
  shim_ctl attach 4242 --job -t totals -o runs

attach exits with 125 if it cannot attach or detach.)";

}  // namespace

void add_attach_command(CommandLine& line) {
  auto& options = line.make_options<AttachOptions>();
  CLI::App& command = line.add("attach", "Profile a program that is running already", kAttachHelp,
                               [&options] { return attach(options); });
  command.add_option("PID", options.pid, "The process")
      ->required()
      ->check(CLI::Range(1, INT32_MAX).description(""));
  add_window_options(line, command, options.request);
  command.remove_option(command.get_option("--duration"));
  auto& duration = line.make_options<std::optional<std::string>>();
  command
      .add_option_function<std::string>(
          "--duration", [&duration](const std::string& text) { duration = text; },
          "Detach after this time, such as 30s, counted from the end of any delay")
      ->type_name("TIME");
  line.after_parsing(command, [&options, &duration] {
    if (duration) {
      options.duration = std::chrono::nanoseconds(parse_duration(*duration));
    }
  });
  command.add_flag("--children", options.children,
                   "Also its descendants, and those that it starts meanwhile");
  command.add_flag("--job", options.job,
                   "Also the rest of its job on this host, with their descendants");
  line.add_launch_options(command, options.request);
  add_recording_options(command, options.request);
  add_path(command, "-o,--output", options.request.output_directory, "DIR",
           "Where the run's folder goes (default: here, once Shim has detached)");
  command.add_flag("--despite-seccomp", options.despite_seccomp,
                   "Attach although a seccomp filter may kill the program for it");
  command.add_flag("--quiet", options.quiet, "Print only why Shim cannot attach or detach");
}

}  // namespace shim::ctl
