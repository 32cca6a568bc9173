// What follows the options in each command's --help.
#pragma once

namespace shim::ctl::help {

constexpr const char* kOverview = R"(Examples:
  shim_ctl run -- clinfo                 profile a program
  shim_ctl report .                      summarise the newest run here
  shim_ctl scheme HostProfiler           see what a plugin can be told
  shim_ctl run --help                    more about one command

Commands exit with 0, with 1 for bad input or a failed check, or with 2 for bad usage.)";

constexpr const char* kRun =
    R"(The program and its arguments come last: shim_ctl run [OPTIONS] -- PROGRAM ARG...

Examples:
  shim_ctl run -- tar cf out.tar src
  shim_ctl run --api opencl -t totals -o runs -- clpeak
  shim_ctl run -p CallLogger --set 'CallLogger.functions=open*,close' -- cat /etc/hostname
  shim_ctl run -p FaultInjector,HostProfiler --set FaultInjector.functions=write \
      --set FaultInjector.fail_nth=3 --set FaultInjector.errno=ENOSPC -- ./app

Settings are layered: scheme defaults, the template, the config file, then flags. Without -c the
file is $HABANA_PROF_CONFIG or ~/.habana/prof_config.json. A file that you name stands alone,
unless you name a template too (-t or $HABANA_PROFILE).

run exits as the program did; with 125 if it fails before the program starts, with 126 if the
program cannot be run, and with 127 if it is not found.)";

constexpr const char* kReport = R"(Runs the run's own process plugins, or those that -c or -p give.

Examples:
  shim_ctl report runs
  shim_ctl report runs --all --set TraceAnalyzer.sort=calls
  shim_ctl report runs --json)";

constexpr const char* kExport = R"(Examples:
  shim_ctl export runs --format json -o timeline.json    for https://ui.perfetto.dev
  shim_ctl export runs --format csv -o - | head)";

constexpr const char* kPlugins =
    R"(Searches $HABANA_PLUGINS_LIB_PATH, ~/.habana/plugins and the installed folder, in that order.
No plugin's code is run.

Example:
  HABANA_PLUGINS_LIB_PATH=$PWD/build shim_ctl plugins)";

constexpr const char* kTemplates = R"(Your own go in ~/.habana/templates.

Example:
  shim_ctl run -t totals -- ./app)";

constexpr const char* kScheme = R"(Examples:
  shim_ctl scheme FaultInjector
  shim_ctl scheme FaultInjector errno
  shim_ctl scheme GeneralSettings --search clock
  shim_ctl scheme build/libmine.so --json-schema)";

constexpr const char* kChain = R"(Examples:
  shim_ctl chain
  shim_ctl chain -c my.json -t log)";

constexpr const char* kValidate = R"(Reports every problem at once.

Examples:
  shim_ctl validate my.json
  shim_ctl validate --strict --json my.json)";

constexpr const char* kEmbedScheme = R"(CMake's shim_add_plugin does this for you.

Example:
  shim_ctl embed-scheme scheme.json -o scheme.c
  cc -shared -fPIC $(pkg-config --cflags shim) plugin.c scheme.c -o libmine.so)";

}  // namespace shim::ctl::help
