// run --under, and plugins that are built with AddressSanitizer.
#include <algorithm>

#include "scenarios/runs/any_hooks.hpp"

namespace shim::test {
namespace {

bool can_trace_with(const Sandbox& box, const std::string& command) {
  const bool works = box.shell(command + " true").exit_code() == 0;
  if (!works) {
    skip("there is no gdb or no strace that may trace");
  }
  return works;
}

TEST_CASE_FIXTURE(Hooked, "under: gdb stops in a hook, and only the program has the chain") {
  if (!can_trace_with(*this, "gdb -batch -ex run -return-child-result")) {
    return;
  }
  configure(R"("on": ["posix:mkdir"], "act": "log")");
  const Outcome stopped = launch(
      {"mkdir", "-p", "a b"},
      {"--under", "gdb -batch -ex 'break any_enter' -ex run -ex bt -ex delete -ex continue"});
  CHECK_HAS(stopped.out, "Breakpoint 1, ");
  CHECK_HAS(stopped.out, "any_enter (");
  CHECK_HAS(stopped.err, "A: mkdir in mkdir");
  CHECK(is_present(*this / "a b"));

  // Each process with the chain says so once, and gdb's shell is the program's own file.
  configure(R"("act": "fail-start")");
  const Outcome counted = ctl({"run", "-c", "c.json", "--under", "gdb -batch -ex run", "--", "bash",
                               "-c", "exec cat /dev/null"},
                              {"SHELL=/bin/bash"});
  CHECK(lines_with(counted.err, "it cannot start").size() == 2);
}

TEST_CASE_FIXTURE(Hooked, "under: strace and the report count the same calls") {
  if (!can_trace_with(*this, "strace -o /dev/null")) {
    return;
  }
  configure("", "", R"("required": true)", true);
  const Outcome outcome = launch({"dd", "if=/dev/zero", "of=/dev/null", "count=37", "status=none"},
                                 {"--under", "strace -o calls.txt -e trace=write"});
  CHECK_HAS(outcome.err, "recorded in 1 process;");
  CHECK(lines_with(read_text(*this / "calls.txt"), "write(1,").size() == 37);
  const Json report = ctl({"report", ".", "--json"}).json();
  const Json::Array& rows = report["functions"].items();
  const auto writes =
      std::ranges::find_if(rows, [](const Json& row) { return row["name"].string() == "write"; });
  REQUIRE(writes != rows.end());
  CHECK((*writes)["calls"] == Json(37));
}

TEST_CASE_FIXTURE(Hooked, "under: mistakes are told") {
  configure("");
  CHECK_HAS(launch({"cat"}, {"--under", "echo"}).err, "cat was never started");
  CHECK_HAS(launch({"true"}, {"--under", "a | b"}).err, "--under needs one command");
  CHECK(launch({"true"}, {"--under", "absent-tool"}).exit_code() == 127);
  CHECK_HAS(launch({"absent"}, {"--under", "env"}).err, "cannot run absent");
}

// By shim_add_plugin, as its author would.
std::string build_sanitized(const Sandbox& box, const std::string& compiler,
                            const std::string& file) {
  box.write("p/CMakeLists.txt", format(R"(cmake_minimum_required(VERSION 3.18)
    project(p {})
    find_package(Shim REQUIRED HINTS "{}")
    shim_add_plugin(p SOURCES "{}" SCHEME "{}")
    target_compile_options(p PRIVATE -fsanitize=address -g -D_GNU_SOURCE)
    target_link_options(p PRIVATE -fsanitize=address))",
                                       file.ends_with(".c") ? "C" : "CXX", built("").string(), file,
                                       source("tests/fixtures/any_hooks.json").string()));
  const Outcome outcome =
      box.shell(format("CC={0} CXX={0} cmake -S p -B b; cmake --build b", compiler));
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.out, outcome.err);
  return box / "b/libp.so";
}

TEST_CASE("sanitized: the hooks run, and an overflow in one has its file and line") {
  const Path file = source("tests/fixtures/any_hooks.c");
  const std::string text = read_text(file);
  const std::string place = format(
      "any_hooks.c:{}", 1 + std::ranges::count(text.substr(0, text.find("the overflow")), '\n'));
  Hooked box;
  box.library = build_sanitized(box, "gcc", file);
  // The sanitizer stands in for read and write, and ls leaks.
  box.configure(R"("on": ["posix:write"], "act": "log")");
  const Outcome sound = box.launch(
      {"sh", "-c",
       "ls -l >/dev/null; env -i /bin/dd if=/dev/zero of=/dev/null count=7 status=none"});
  CHECK(sound.exit_code() == 0);
  CHECK(lines_with(sound.err, "A: write in dd").size() == 7);
  CHECK_LACKS(sound.err, "Sanitizer");
  CHECK(box.ctl({"validate", "c.json"}).exit_code() == 0);
  CHECK(lines_with(box.launch({"true"}, {"--set", "A.atc=log"}).err, "unknown key").size() == 1);
  CHECK_HAS(box.preload({"true"}).err, "so the program needs 'shim_ctl run'");

  box.configure(R"("on": ["posix:read"], "act": "overflow")");
  const Outcome faulty = box.launch({"dd", "if=c.json"});
  CHECK(faulty.exit_code() != 0);
  CHECK_HAS(faulty.err, "heap-buffer-overflow");
  CHECK_HAS(faulty.err, place);
  const Strings test{"test-plugin", box.library, "--set", "on=posix:read"};
  CHECK(box.ctl(test).exit_code() == 0);
  CHECK_HAS(box.ctl(test + Strings{"--set", "act=overflow"}).out, place);
}

TEST_CASE_FIXTURE(Sandbox, "sanitized: the starter passes its own tests") {
  CHECK_HAS(shell("shim_ctl new-plugin Mine --lang c -o .; CFLAGS=-fsanitize=address cmake -B b; "
                  "cmake --build b; ctest --test-dir b -R unit --output-on-failure")
                .out,
            "100% tests passed");
}

TEST_CASE_FIXTURE(Hooked, "sanitized: clang's runtime is found too") {
  if (shell("test -e $(clang -print-runtime-dir)/libclang_rt.asan-x86_64.so").exit_code() != 0) {
    return skip("there is no clang with AddressSanitizer");
  }
  library = build_sanitized(*this, "clang", source("tests/fixtures/any_hooks.c"));
  configure(R"("on": ["posix:read"], "act": "overflow")");
  CHECK_HAS(launch({"dd", "if=c.json"}).err, "heap-buffer-overflow");
}

TEST_CASE_FIXTURE(Hooked, "sanitized: a C++ plugin may throw, and is checked in report") {
  library = build_sanitized(*this, "g++", write("p/p.cpp", R"(#include <shim/plugin.hpp>
    struct Plugin {
      explicit Plugin(shim::Host& host) : act(host.setting<std::string>("act")) {
        host.on_enter({"posix", "read"}, [](shim::AnyCall&) { throw std::runtime_error("thrown"); });
      }
      void process(shim::Run&) { (new char[act.size()])[act == "overflow" ? 8 : 0] = 1; }
      static void check(shim::SettingsCheck& check) {
        if (check.setting<std::string>("act") == "log") { (new char[1])[check.setting<std::string>("act").size()] = 1; }
      }
      std::string act;
    };
    SHIM_PLUGIN(Plugin);)"));
  configure("", "", "", true);
  const Outcome outcome = launch({"dd", "if=c.json"});
  CHECK(outcome.exit_code() == 0);
  CHECK_HAS(outcome.err, "A is disabled: thrown");
  CHECK_LACKS(outcome.err, "Sanitizer");
  CHECK(ctl({"report", ".", "-p", library}).exit_code() == 0);
  CHECK_HAS(ctl({"report", ".", "-p", library, "--set", "AnyHooks.act=overflow"}).err, "p.cpp:6");
  CHECK(ctl({"validate", "c.json"}).exit_code() == 0);
  configure(R"("act": "log")");
  CHECK_HAS(ctl({"validate", "c.json"}).err, "p.cpp:8");
}

}  // namespace
}  // namespace shim::test
