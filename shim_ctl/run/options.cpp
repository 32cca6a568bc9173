// The flags and help of this folder's commands.
#include "windows/options.hpp"

#include <wordexp.h>

#include <iostream>

#include "capture/symbols/symbolizer.hpp"
#include "command_line/amount_flags.hpp"
#include "command_line/command_line.hpp"
#include "console/output.hpp"
#include "run/commands.hpp"
#include "run/snapshots.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kRunHelp =
    R"(The program and its arguments come last: shim_ctl run [OPTIONS] -- PROGRAM ARG...

Examples:
  shim_ctl run -- tar cf out.tar src
  shim_ctl run --api opencl -t totals -o runs -- clpeak
  shim_ctl run -p CallLogger --set 'CallLogger.functions=open*,close' -- cat /etc/hostname
  shim_ctl run -p FaultInjector,HostProfiler --set FaultInjector.functions=write \
      --set FaultInjector.fail_nth=3 --set FaultInjector.errno=ENOSPC -- ./app
  shim_ctl run --library 'libz.so.1:deflate*' -- pigz big.txt
  shim_ctl run --programs 'cc1*,ld' -- make
  shim_ctl run --during step:10-20 -- python3 train.py
  shim_ctl run --under gdb -p build/libmine.so -- ./app

Settings are layered: scheme defaults, the template, the config file, then flags. Without -c the
file is $HABANA_PROF_CONFIG or ~/.habana/prof_config.json. A file that you name stands alone,
unless you name a template too (-t or $HABANA_PROFILE).

run exits as the program did; with 125 if it fails before the program starts or a required
plugin fails, with 126 if the program cannot be run, and with 127 if it is not found.)";

Strings wrapper_words(const std::string& text) {
  wordexp_t parsed{};
  Strings words;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread
  if (wordexp(text.c_str(), &parsed, WRDE_NOCMD) == 0) {
    words.assign(parsed.we_wordv, parsed.we_wordv + parsed.we_wordc);
    wordfree(&parsed);
  }
  if (words.empty()) {
    throw CLI::ValidationError(
        format("--under needs one command, quoted as for a shell, and not '{}'", text));
  }
  // gdb would take the program's arguments for its own, and refuse breakpoints in plugins.
  if (file_name_of(words.front()) == "gdb") {
    words.insert(words.begin() + 1, {"-iex", "set breakpoint pending on"});
    if (words.back() != "--args") {
      words.emplace_back("--args");
    }
  }
  return words;
}

// For libshim.so, which gives the file's path as input.
void add_list_functions(CommandLine& line) {
  const auto list = [] {
    std::string path;
    std::getline(std::cin, path, '\0');
    print(symbols::list_functions(path));
    return 0;
  };
  line.add("list-functions", "", "", list).group("");
}

constexpr const char* kSnapshotHelp = R"(Examples:
  shim_ctl run --keep-last 64M -- ./server &
  shim_ctl snapshot
  shim_ctl snapshot 4242 -o before && shim_ctl report before

It prints the new folder, which report, export and diff take like any run. The program goes on.)";

void add_snapshot_command(CommandLine& line) {
  auto& options = line.make_options<SnapshotOptions>();
  CLI::App& command = line.add("snapshot", "Save what a running program has recorded so far",
                               kSnapshotHelp, [&options] { return snapshot(options); });
  add_live_run(command, options.target);
  add_path(command, "-o,--output", options.output, "DIR",
           "The snapshot's folder, new or empty (default: here, named after the run)");
}

}  // namespace

void add_recording_options(CLI::App& command, Request& request) {
  add_list(command, "--programs", request.programs, "GLOB,...",
           "Give the chain only to programs with these file names; '!' excludes")
      ->delimiter(',');
  command
      .add_option_function<std::string>(
          "--functions",
          [&request](const std::string& globs) {
            request.assignments.push_back("GeneralSettings.functions.names=" + globs);
          },
          "Pass the program's own functions with these names to the chain; '!' excludes")
      ->type_name("GLOB,...");
  const auto take = [&request](const std::string& text) {
    try {
      const int64_t mib = parse_size("--keep-last", text) >> 20;
      if (mib < 1 || mib > 65536) {
        throw Error("--keep-last: expected a size from 1M to 64G, found '{}'", printable(text));
      }
      request.assignments.push_back(format("GeneralSettings.capture.keep_last_mib={}", mib));
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
  };
  command
      .add_option_function<std::string>(
          "--keep-last", take,
          "Keep each process's latest events in this much space, and its earlier calls as totals")
      ->type_name("SIZE");
}

void add_run_commands(CommandLine& line) {
  add_list_functions(line);
  auto& options = line.make_options<RunOptions>();
  CLI::App& command =
      line.add("run", "Profile a program", kRunHelp, [&options] { return run(options); });
  line.add_launch_options(command, options.request);
  add_path(command, "-o,--output", options.request.output_directory, "DIR",
           "Where the run's folder goes (default: here, once the program has ended)");
  add_recording_options(command, options.request);
  command
      .add_option_function<std::string>(
          "--under", [&options](const std::string& text) { options.wrapper = wrapper_words(text); },
          "Start the program under gdb, strace, valgrind or the like, which gets no plugins")
      ->type_name("COMMAND");
  command.add_flag("--quiet", options.quiet,
                   "Print only why the program did not start, or a required plugin failed");
  add_window_options(line, command, options.request);
  command.prefix_command();
  line.add_program(command, options.program);
  line.after_parsing(command, [&options] {
    if (options.program.empty()) {
      throw Error("run needs a program: shim_ctl run [OPTIONS] -- PROGRAM ARG...");
    }
  });
  add_snapshot_command(line);
}

}  // namespace shim::ctl
