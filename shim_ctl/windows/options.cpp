// The flags and help of this folder's commands.
#include "windows/options.hpp"

#include "windows/window_commands.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kStartHelp =
    R"(Opens a window in every process of the run, and in those that it starts later. It also starts
the plugins that wait for the program's own shim_start.

Examples:
  shim_ctl run --stopped -- ./server &
  shim_ctl start; ./load-test; shim_ctl stop
  shim_ctl start 4711 --duration 10s     record for ten seconds, then print that window's summary)";

constexpr const char* kStopHelp =
    R"(The program goes on, at nearly its bare speed. Plugins that change calls or count leaks go on too.

Examples:
  shim_ctl stop                          your only live run
  shim_ctl stop 4711 && shim_ctl report .)";

}  // namespace

void add_window_commands(CommandLine& line) {
  auto& options = line.make_options<SwitchOptions>();
  CLI::App& start = line.add("start", "Start recording in a run that is going on", kStartHelp,
                             [&options] { return start_recording(options); });
  CLI::App& stop = line.add("stop", "Stop recording in a run that is going on", kStopHelp,
                            [&options] { return stop_recording(options); });
  add_live_run(start, options.target);
  add_live_run(stop, options.target);
  const CLI::Option* duration =
      start.add_option("--duration", "Stop after this time or at Ctrl-C, and print the summary")
          ->type_name("TIME");
  line.after_parsing(start, [&options, duration] {
    options.duration_ns = duration->empty() ? 0 : parse_duration(duration->as<std::string>());
  });
}

void add_window_options(CommandLine& line, CLI::App& command, Request& request) {
  auto& flags = line.make_options<WindowFlags>();
  const auto add = [&command](const char* name, std::optional<std::string>& value, const char* type,
                              const char* help) {
    command
        .add_option_function<std::string>(
            name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type)
        ->group("Windows");
  };
  add("--delay", flags.delay, "TIME", "Begin to record after this time, such as 30s");
  add("--duration", flags.duration, "TIME",
      "Stop recording after this time, and print the summary; the program goes on");
  add("--during", flags.during, "NAME:N-M,...",
      "Record only during these calls of a range or function, as in step:10-20");
  command.add_flag("--stopped", flags.stopped, "Record nothing until 'shim_ctl start'")
      ->group("Windows");
  line.after_parsing(command, [&flags, &request] { add_window_settings(flags, request); });
}

}  // namespace shim::ctl
