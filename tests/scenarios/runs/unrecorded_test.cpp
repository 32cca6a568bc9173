// A chain that records nothing.
#include "scenarios/runs/any_hooks.hpp"

namespace shim::test {
namespace {

TEST_CASE_FIXTURE(Hooked, "unrecorded: it prints nothing, makes no capture and leaves no folder") {
  configure(R"("on": ["posix:"])");
  const std::string script =
      format("cat c.json | wc -l; env -i /bin/cat /dev/null; find {} . -name '*.capture'; exit 3",
             state().string());
  for (const bool has_launcher : {true, false}) {
    for (const char* shell : {"sh", "bash"}) {
      const Outcome outcome = start(has_launcher, {shell, "-c", script});
      CHECK(outcome.exit_code() == 3);
      CHECK(outcome.out == "1\n");
      CHECK(outcome.err == "");
      CHECK(run_folders() == Strings{});
    }
  }
  launch({"true"}, {"-o", "new/out"});
  CHECK(!is_present(*this / "new"));
}

TEST_CASE_FIXTURE(Hooked, "unrecorded: a child that outlives the run brings no folder back") {
  configure(R"("on": ["posix:"])");
  shell("mkfifo go done");
  for (const bool has_launcher : {true, false}) {
    start(has_launcher, {"sh", "-c",
                         format("(read a < go; cat c.json; {}; echo > done) >/dev/null 2>&1 &",
                                fixture("files_static"))});
    shell("echo > go; read a < done");
    CHECK(run_folders() == Strings{});
  }
}

TEST_CASE_FIXTURE(Hooked, "unrecorded: the next run clears up after one that was killed") {
  configure(R"("on": ["posix:"])");
  launch({"sh", "-c", "kill -KILL $$"});
  CHECK(run_folders() == Strings{});
  preload({"sh", "-c", "kill -KILL $$"});
  preload({"true"});
  CHECK(run_folders() == Strings{});
}

TEST_CASE_FIXTURE(Hooked, "unrecorded: messages and warnings reach the user") {
  for (const bool has_launcher : {true, false}) {
    configure(R"("on": ["posix:mkdir"], "act": "log")");
    const std::string lines =
        start(has_launcher,
              {"sh", "-c", format("mkdir / 2>/dev/null; {}; :", fixture("files_static"))})
            .err;
    CHECK_HAS(lines, "shim: A: mkdir in mkdir\n");
    CHECK_HAS(lines, "files_static: it is statically linked");
    configure(R"("act": "fail-start")");
    CHECK(start(has_launcher, {"true"}).err == "shim: the plugin A is disabled: it cannot start\n");
    CHECK(run_folders() == Strings{});
  }
}

TEST_CASE("unrecorded: what a plugin writes into the run's folder is kept") {
  for (const bool has_launcher : {true, false}) {
    const Hooked box;
    box.configure(R"("on": ["posix:mkdir"], "act": "file")");
    CHECK_HAS(box.start(has_launcher, {"mkdir", "made"}).err, "the run's files are in default_");
    CHECK(box.shell("cat default_*/mine.txt").out == "kept\n");
  }
}

}  // namespace
}  // namespace shim::test
