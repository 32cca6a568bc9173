// A user's overlay that extends a shipped one, in an installed tree.
#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Profile, "an overlay extends an installed one, and takes its adapter's place") {
  REQUIRE(shell(format("cmake --install '{}' --prefix first; mv first 'the prefix'",
                       built("").string()))
              .wait_status == 0);
  const auto attempt = [this](const std::string& script) {
    return shell("export PATH=\"$HOME/the prefix/bin:$PATH\"\n" + script);
  };
  const auto must = [&](const std::string& script) {
    Outcome outcome = attempt(script);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.out, outcome.err);
    return outcome;
  };
  write("mine/more.h", "void sync(void);\nint fchdir(int fd);\n");
  write("mine/posix.json", R"({"extends": "posix", "declarations": "more.h", "files": ["*more.h"],
    "rules": [{"functions": ["write"], "numbers": {"asked": "count"}},
              {"functions": ["fchdir"], "numbers": {"folder": "fd"}}]})");
  const auto check_run = [&](const std::string& flags) {
    const Outcome outcome = must("shim_ctl run -o out " + flags + R"( -- /usr/bin/python3 -c '
import os
os.write(os.open("f", os.O_WRONLY | os.O_CREAT), b"12345")
os.fchdir(os.dup2(os.open(".", 0), 9))')");
    CHECK_LACKS(outcome.err, "takes the place");
    const Json facts = events("write").at(0).attributes;
    CHECK(calls("write") == 1);
    CHECK(facts["asked"].integer() == 5);
    CHECK(facts["bytes"].integer() == 5);
    CHECK(events("fchdir").at(0).attributes.keys() == Strings{"folder"});
    CHECK(function("fchdir")["api"].string() == "posix");
  };

  must("shim_ctl wrap --overlay mine/posix.json -o a");
  check_run("--adapter a/libshim_posix.so");

  write("mine/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.18)
    project(mine C)
    find_package(Shim REQUIRED)
    shim_add_adapter(posix OVERLAY posix.json))");
  must(R"(cmake -S mine -B b -DCMAKE_PREFIX_PATH="$HOME/the prefix" && cmake --build b &&
          mkdir -p .habana/adapters && cp b/libshim_posix.so .habana/adapters)");
  check_run("");

  write("header.json", R"({"extends": "mappings"})");
  const Strings wrapped =
      must("shim_ctl wrap sys/mman.h --functions mincore --overlay header.json -o c --json")
          .json()["wrapped"]
          .strings();
  CHECK(contains(wrapped, "mincore"));
  CHECK(contains(wrapped, "munmap"));
  CHECK_FALSE(contains(wrapped, "msync"));

  // One needs its companion, and the other headers that Shim installs.
  for (const char* base : {"opencl", "synapse"}) {
    write("base.json", format(R"({{"extends": "{}"}})", base));
    must("shim_ctl wrap --overlay base.json -o d");
  }

  write("bad.json", "{\n\"extends\": \"posx\"}");
  const std::string unknown = attempt("shim_ctl wrap --overlay bad.json -o e").err;
  CHECK_HAS(unknown, "bad.json:2");
  CHECK_HAS(unknown, "'posix'");
  write("bad.json", "{\"extends\": \"posix\",\n\n\"rules\": [{\"numbrs\": {}}]}");
  CHECK_HAS(attempt("shim_ctl wrap --overlay bad.json -o e").err, "bad.json:3");
  CHECK_HAS(attempt("shim_ctl wrap zlib.h -o e").err, "--name is required");
}

}  // namespace shim::test
