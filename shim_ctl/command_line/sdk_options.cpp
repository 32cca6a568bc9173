// The options and help of the commands that make plugins and adapters.
#include "command_line/command_line.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kNewPluginHelp =
    R"(The project has a scheme, a CMake file and tests, and builds against this installation.

Examples:
  shim_ctl new-plugin SlowCalls
  shim_ctl new-plugin Audit --lang c -o ~/src/audit)";

void add_new_plugin(CommandLine& line) {
  CLI::App& command = line.add("new-plugin", "Start a plugin project", kNewPluginHelp, new_plugin);
  command.add_option("name", line.options.plugin, "The plugin's name, such as SlowCalls")
      ->required();
  command.add_option("--lang", line.options.language, "The language (default: cpp)")
      ->check(CLI::IsMember({"c", "cpp"}));
  add_path(command, "-o,--output", line.options.output, "DIR",
           "The project's folder (default: after the name)");
}

constexpr const char* kTestPluginHelp =
    R"(The plugin runs in child processes, on real posix calls and annotations. To exercise hooks of
other functions, give a program after "--".

Examples:
  shim_ctl test-plugin build/libslow_calls.so
  shim_ctl test-plugin build/libslow_calls.so --set slow_us=5 -- clinfo)";

void add_test_plugin(CommandLine& line) {
  CLI::App& command = line.add_query("test-plugin", "Check a plugin, and print its cost",
                                     kTestPluginHelp, test_plugin);
  add_path(command, "library", line.options.input, "LIB.so", "The plugin")->required();
  add_list(command, "--set", line.options.request.assignments, "FIELD=VALUE",
           "Set one of its fields");
  add_list(command, "--adapter", line.options.request.adapters, "LIB.so", "Use this adapter too");
  command
      .add_option("--timeout", line.options.timeout_s,
                  "Seconds after which a check has hung (default: 20)")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400).description(""));
}

constexpr const char* kEmbedSchemeHelp = R"(CMake's shim_add_plugin does this for you.

Example:
  shim_ctl embed-scheme scheme.json -o scheme.c
  cc -shared -fPIC -fvisibility=hidden $(pkg-config --cflags shim) plugin.c scheme.c -o libmine.so)";

void add_embed_scheme(CommandLine& line) {
  CLI::App& command = line.add("embed-scheme", "Check a scheme, and write a C file that embeds it",
                               kEmbedSchemeHelp, embed_scheme);
  add_path(command, "scheme", line.options.input, "FILE", "The scheme")->required();
  add_path(command, "-o,--output", line.options.output, "FILE", "The C file")->required();
}

constexpr const char* kWrapHelp =
    R"(Needs a C compiler: $CC, or cc. Lists the functions that it leaves out, and why.

Examples:
  shim_ctl wrap zlib.h --name zlib --library libz.so.1 -o adapters
  shim_ctl run --adapter adapters/libshim_zlib.so -- pigz big.txt
  shim_ctl wrap sqlite3.h --name sqlite --library libsqlite3.so.0 --functions 'sqlite3_step' -o adapters)";

void add_wrap(CommandLine& line) {
  WrapOptions& flags = line.options.wrap;
  CLI::App& command =
      line.add_query("wrap", "Make an adapter from a library's C header", kWrapHelp, wrap);
  add_path(command, "header", line.options.input, "HEADER", "A file, or a name on the include path")
      ->required();
  command.add_option("--name", flags.name, "The API's name")->type_name("NAME")->required();
  add_list(command, "--library", flags.libraries, "SONAME",
           "The library's soname, a glob of it, or its path")
      ->required();
  add_path(command, "-o,--output", line.options.output, "DIR", "Where libshim_NAME.so goes")
      ->required();
  add_list(command, "-I,--include-dir", flags.include_directories, "DIR",
           "Add to the include path");
  add_list(command, "-D,--define", flags.defines, "NAME[=VALUE]", "Define a macro");
  add_list(command, "--include", flags.earlier_headers, "HEADER", "Include this first");
  add_list(command, "--functions", flags.functions, "GLOB,...",
           "Wrap only these; a glob after '!' excludes")
      ->delimiter(',');
  add_list(command, "--files", flags.files, "GLOB,...",
           "Also wrap what these included headers declare")
      ->delimiter(',');
  add_list(command, "--variadic", flags.variadics, "NAME=VA_LIST_FORM",
           "Wrap a variadic function by way of its va_list form");
  add_path(command, "--overlay", flags.overlay, "FILE", "Byte counts, errors and named constants");
}

}  // namespace

void add_sdk_commands(CommandLine& line) {
  add_new_plugin(line);
  add_test_plugin(line);
  add_embed_scheme(line);
  add_wrap(line);
}

}  // namespace shim::ctl
