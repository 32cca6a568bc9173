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

The summary has the sections advice, samples, openmp, locks, mpi, functions, device and leaks, where
the run has data for them. --show also offers paths, ranges, threads, io, idle, launches, copies and
critical-path. JSON has all.

Examples:
  shim_ctl report runs
  shim_ctl report runs --show paths,io --from 2s --to 3s
  shim_ctl report trace.json.gz --show idle,critical-path
  shim_ctl report runs --all --set TraceAnalyzer.sort=calls
  shim_ctl report runs --trace-analyzer --trace-analyzer-xlsx nodes.xlsx
  shim_ctl report runs --html report.html
  shim_ctl report runs --json)";

constexpr const char* kExport = R"(Examples:
  shim_ctl export runs --format json -o timeline.json    for https://ui.perfetto.dev
  shim_ctl export runs --format perfetto -o run.pftrace  the same, in a third of the size
  shim_ctl export runs --format sqlite -o run.db         for your own questions, in SQL
  shim_ctl export runs --format otf2 -o trace            a folder, for Vampir and ViTE
  shim_ctl export runs --format folded -o - | flamegraph.pl --countname ns > flame.svg
  shim_ctl export runs --format hltv -o run.hltv         one file that report and export read
  shim_ctl export runs --format csv -o - | head)";

constexpr const char* kDiff =
    R"(Shows the headline figures, then functions, ranges and device operations, with the largest change
in time first. Filters and plugins apply to both runs.

Examples:
  shim_ctl diff old-runs new-runs
  shim_ctl diff baseline.json runs --all
  shim_ctl diff a.json.gz b.json.gz --name 'cuda*' --json)";

constexpr const char* kCheck =
    R"(Prints a 'name: value unit' line for each figure; trust and breaches go to standard error. Exits
with 1 on a breach, which includes lost events, a warning and a metric that is not there.

A metric is a path into what 'shim_ctl report --json' prints. A rules file:
  {"baseline": "baseline.json", "rules": [
    {"metric": "functions[write].p99_ns", "max": "5 ms"},
    {"metric": "elapsed_ns", "max_increase": "10%"},
    {"metric": "functions[fsync]", "absent": true}]}

Examples:
  shim_ctl report runs --json > baseline.json
  shim_ctl check runs rules.json --junit results.xml)";

constexpr const char* kReplay =
    R"(Exits with 0 if every output matches the dumped one, and otherwise with 1. To try a change, edit
program/source.cl or program/options.txt in the launch's folder.

Examples:
  shim_ctl run -o runs -p RecipeDumper --set 'RecipeDumper.kernels=gemm*' -- ./app
  shim_ctl replay runs --list
  shim_ctl replay runs --repeat 20
  shim_ctl replay runs --device gpu --tolerance 1e-5)";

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

constexpr const char* kDoctor =
    R"(Exits with 1 if something would stop a run or leave its report empty.

Examples:
  shim_ctl doctor
  shim_ctl doctor ./app)";

constexpr const char* kGui =
    R"(Serves the editor on 127.0.0.1 until it is interrupted, prints its address, and opens a browser
where there is one. Whoever has the address can change your config files.

Examples:
  shim_ctl gui
  shim_ctl gui my.json
  ssh -t -L 7000:127.0.0.1:7000 HOST shim_ctl gui --port 7000)";

constexpr const char* kConfig =
    R"(Only differences from the defaults are stored, and unknown keys are kept. A change that would add
an error is refused. The file is replaced in one step.

Examples:
  shim_ctl config enable CallLogger
  shim_ctl config move CallLogger --after HostProfiler
  shim_ctl config -c my.json set CallLogger.functions=read,write
  shim_ctl config get CallLogger)";

constexpr const char* kNewPlugin =
    R"(The project has a scheme, a CMake file and tests, and builds against this installation.

Examples:
  shim_ctl new-plugin SlowCalls
  shim_ctl new-plugin Audit --lang c -o ~/src/audit)";

constexpr const char* kTestPlugin =
    R"(The plugin runs in child processes, on real posix calls and annotations. To exercise hooks of
other functions, give a program after "--".

Examples:
  shim_ctl test-plugin build/libslow_calls.so
  shim_ctl test-plugin build/libslow_calls.so --set slow_us=5 -- clinfo)";

constexpr const char* kWrap =
    R"(Needs a C compiler: $CC, or cc. Lists the functions that it leaves out, and why.

Examples:
  shim_ctl wrap zlib.h --name zlib --library libz.so.1 -o adapters
  shim_ctl run --adapter adapters/libshim_zlib.so -- pigz big.txt
  shim_ctl wrap sqlite3.h --name sqlite --library libsqlite3.so.0 --functions 'sqlite3_step' -o adapters)";

constexpr const char* kEmbedScheme = R"(CMake's shim_add_plugin does this for you.

Example:
  shim_ctl embed-scheme scheme.json -o scheme.c
  cc -shared -fPIC $(pkg-config --cflags shim) plugin.c scheme.c -o libmine.so)";

}  // namespace shim::ctl::help
