// The flags and help of this folder's commands.
#include "command_line/command_line.hpp"
#include "config/embed_scheme.hpp"
#include "sdk/commands.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kNewPluginHelp =
    R"(The project has a scheme, a CMake file and tests, and builds against this installation.

Examples:
  shim_ctl new-plugin SlowCalls
  shim_ctl new-plugin Audit --lang c -o ~/src/audit)";

void add_new_plugin(CommandLine& line) {
  auto& options = line.make_options<NewPluginOptions>();
  CLI::App& command = line.add("new-plugin", "Start a plugin project", kNewPluginHelp,
                               [&options] { return new_plugin(options); });
  command.add_option("name", options.name, "The plugin's name, such as SlowCalls")->required();
  command.add_option("--lang", options.language, "The language (default: cpp)")
      ->check(CLI::IsMember({"c", "cpp"}));
  add_path(command, "-o,--output", options.output, "DIR",
           "The project's folder (default: after the name)");
}

constexpr const char* kTestPluginHelp =
    R"(The plugin runs in child processes, on real posix calls and annotations. To exercise hooks of
other functions, give a program after "--".

Examples:
  shim_ctl test-plugin build/libslow_calls.so
  shim_ctl test-plugin build/libslow_calls.so --set slow_us=5 -- clinfo)";

void add_test_plugin(CommandLine& line) {
  auto& options = line.make_options<TestPluginOptions>();
  CLI::App& command = line.add_query("test-plugin", "Check a plugin, and print its cost",
                                     kTestPluginHelp, test_plugin, options);
  add_path(command, "library", options.library, "LIB.so", "The plugin")->required();
  add_list(command, "--set", options.assignments, "FIELD=VALUE", "Set one of its fields");
  add_list(command, "--adapter", options.adapters, "LIB.so", "Use this adapter too");
  command
      .add_option("--timeout", options.timeout_s,
                  "Seconds after which a check has hung (default: 20)")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400).description(""));
  line.add_program(command, options.program);
}

constexpr const char* kInstallHelp =
    R"(A folder gives the plugins and adapters below it, and its templates/*.json. A CMake build folder
also gives those of its project's templates/. All is checked, and goes into ~/.habana.

Examples:
  shim_ctl install build
  shim_ctl install libmine.so adapters/libshim_zlib.so mine.json)";

constexpr const char* kUninstallHelp = R"(A file that was changed after it was installed stays.

Example:
  shim_ctl uninstall SlowCalls)";

void add_install(CommandLine& line) {
  auto& options = line.make_options<InstallOptions>();
  CLI::App& command = line.add("install", "Install plugins, adapters and templates for this user",
                               kInstallHelp, [&options] { return install(options); });
  command.add_option("inputs", options.inputs, "Folders, .so files and templates")->required();
  command
      .add_option("--name", options.name, "The name for uninstall (default: the first plugin's)")
      ->type_name("NAME");
  auto& removal = line.make_options<InstallOptions>();
  line.add("uninstall", "Remove what install has installed", kUninstallHelp,
           [&removal] { return uninstall(removal.name); })
      .add_option("name", removal.name, "The name that install printed")
      ->required();
}

constexpr const char* kEmbedSchemeHelp = R"(CMake's shim_add_plugin does this for you.

Example:
  shim_ctl embed-scheme scheme.json -o scheme.c
  cc -shared -fPIC -fvisibility=hidden $(pkg-config --cflags shim) plugin.c scheme.c -o libmine.so)";

void add_embed_scheme(CommandLine& line) {
  struct Options {
    Path scheme;
    Path output;
  };
  auto& options = line.make_options<Options>();
  CLI::App& command = line.add("embed-scheme", "Check a scheme, and write a C file that embeds it",
                               kEmbedSchemeHelp, [&options] {
                                 embed_scheme(options.scheme, options.output);
                                 return 0;
                               });
  add_path(command, "scheme", options.scheme, "FILE", "The scheme")->required();
  add_path(command, "-o,--output", options.output, "FILE", "The C file")->required();
}

constexpr const char* kWrapHelp =
    R"(Needs a C compiler: $CC, or cc. Lists the functions that it leaves out, and why.
The header, --name and --library are required, unless the overlay has them or extends another.

Examples:
  shim_ctl wrap zlib.h --name zlib --library libz.so.1 -o adapters
  shim_ctl run --adapter adapters/libshim_zlib.so -- pigz big.txt
  shim_ctl wrap sqlite3.h --name sqlite --library libsqlite3.so.0 --outermost -o adapters
  shim_ctl wrap --overlay my_posix.json -o adapters)";

void add_wrap(CommandLine& line) {
  auto& options = line.make_options<WrapOptions>();
  CLI::App& command = line.add_query("wrap", "Make an adapter from a library's C or C++ header",
                                     kWrapHelp, wrap, options);
  add_path(command, "header", options.header, "HEADER", "A file, or a name on the include path");
  command.add_option("--name", options.name, "The API's name")->type_name("NAME");
  add_list(command, "--library", options.libraries, "SONAME",
           "The library's soname, a glob of it, or its path");
  add_path(command, "-o,--output", options.output, "DIR", "Where libshim_NAME.so goes")->required();
  add_list(command, "-I,--include-dir", options.include_directories, "DIR",
           "Add to the include path");
  add_list(command, "-D,--define", options.defines, "NAME[=VALUE]", "Define a macro");
  add_list(command, "--include", options.earlier_headers, "HEADER", "Include this first");
  add_list(command, "--functions", options.functions, "GLOB,...",
           "Wrap only these; a glob after '!' excludes")
      ->delimiter(',');
  add_list(command, "--files", options.files, "GLOB,...",
           "Also wrap what these included headers declare")
      ->delimiter(',');
  add_list(command, "--variadic", options.variadics, "NAME=VA_LIST_FORM",
           "Wrap a variadic function by way of its va_list form");
  add_path(command, "--overlay", options.overlay, "FILE",
           "Byte counts, errors and named constants; it may extend a shipped overlay");
  command
      .add_option("--language", options.language,
                  "c, c++, or c++11 to c++20; by default C, and C++17 if it is not C")
      ->type_name("NAME")
      ->check(CLI::IsMember({"c", "c++", "c++11", "c++14", "c++17", "c++20"}).description(""));
  command.add_flag("--outermost", options.outermost,
                   "Leave out the library's calls of its own functions");
  line.after_parsing(command, [&command, &options] {
    for (const char* name : {"header", "--name", "--library"}) {
      if (options.overlay.empty() && command.count(name) == 0) {
        throw Error("{} is required", name);
      }
    }
  });
}

}  // namespace

void add_sdk_commands(CommandLine& line) {
  add_new_plugin(line);
  add_test_plugin(line);
  add_install(line);
  add_embed_scheme(line);
  add_wrap(line);
}

}  // namespace shim::ctl
