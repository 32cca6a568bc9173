// The table of processes.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

constexpr int64_t kMebibyte = 1 << 20;

struct Processes : Profile {
  Json row(const std::string& start) const {
    const Json whole = report();
    const Json::Array& rows = whole["processes"].items();
    const auto is_it = [&start](const Json& each) {
      return each["name"].string().starts_with(start);
    };
    REQUIRE_MESSAGE(std::ranges::count_if(rows, is_it) == 1, to_json(whole["processes"]));
    return *std::ranges::find_if(rows, is_it);
  }

  // It takes 100 MiB and 0.2 s of CPU time, and goes on with `rest`.
  Strings heavy(const std::string& rest) const {
    write("heavy.py",
          "import os, subprocess, time\nheld = b'x' * (100 << 20)\n"
          "while time.process_time() < 0.2: pass\n" +
              rest);
    return {"/usr/bin/python3", "-S", "heavy.py"};
  }
};

}  // namespace

TEST_CASE_FIXTURE(Processes, "processes: make -j names its slow source file, within one screen") {
  std::string slow;
  for (int index = 0; index < 150; ++index) {
    slow +=
        format("int f{0}(int* p, int n) {{ int s = 0; while (n--) s += p[n] / {0}; return s; }}\n",
               index + 1);
  }
  write("src/slow.c", slow);
  write("src/a.c", "int a;");
  write("src/b.c", "int b;");
  write("Makefile",
        "all: a.o slow.o b.o\n%.o: src/%.c\n\t@gcc -O2 -MMD -DAPI_KEY=hunter2 "
        "$(addprefix -Iinclude/folder,$(shell seq 200)) -c $< -o $@\n");
  const Outcome outcome = succeed({}, {"make", "-j3"});
  const Strings lines = split(read_text(run_directory() / "summary.txt"), '\n');
  const auto heading = std::ranges::find_if(
      lines, [](const std::string& line) { return line.starts_with("process "); });
  REQUIRE_MESSAGE(lines.end() - heading > 1, outcome.err);
  CHECK(heading[1].starts_with("cc1 ... src/slow.c"));
  CHECK(std::ranges::count(read_text(run_directory() / "summary.txt"), '\n') <= 24);
  CHECK(row("cc1 ... src/slow.c")["parent"] == Json("gcc"));
  CHECK(row("make")["cpu_ns"].integer() < row("cc1 ... src/slow.c")["cpu_ns"].integer());
  CHECK_LACKS(to_json(report()), "hunter2");
}

TEST_CASE_FIXTURE(Processes, "processes: the figures agree with those of wait4") {
  write("waiter.py", R"(import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
usage = os.wait4(child, 0)[2]
print([int((usage.ru_utime + usage.ru_stime) * 1e9), usage.ru_maxrss << 10]))");
  const Outcome outcome =
      succeed({}, Strings{"/usr/bin/python3", "waiter.py"} + heavy("os._exit(3)"));
  const Json kernel = outcome.json();
  const Json child = row("python3 -S heavy.py");
  CHECK(child["cpu_ns"].integer() >= 200'000'000);
  CHECK(child["cpu_ns"].integer() <= kernel.items().at(0).integer());
  CHECK(child["wall_ns"].integer() >= 200'000'000);
  CHECK(std::abs(child["peak_bytes"].integer() - kernel.items().at(1).integer()) < 4 * kMebibyte);
  CHECK(child["exit"]["status"] == Json(3));
  CHECK_LACKS(outcome.err, "peak memory");
  CHECK_HAS(ctl({"report", "out", "--show", "processes"}).out, "peak memory");
}

TEST_CASE_FIXTURE(Processes, "processes: neither a child nor a later program inherits figures") {
  succeed({}, heavy(R"(subprocess.run(['/bin/true', 'spawned'])
if os.fork() == 0: os.execv('/bin/true', ['true', 'forked', '--token=hunter2'])
os.wait()
os.execv('/bin/true', ['true', 'last']))"));
  CHECK(report()["processes"].items().size() == 3);
  CHECK_LACKS(to_json(report()["trust"]["commands"]), "forked");  // it has no capture
  for (const char* name : {"true spawned", "true forked --token=***"}) {
    const Json child = row(name);
    CHECK(child["peak_bytes"].integer() > 0);
    CHECK(child["peak_bytes"].integer() < 50 * kMebibyte);
    CHECK(child["cpu_ns"].integer() > 0);
    CHECK(child["cpu_ns"].integer() < 100'000'000);
    CHECK(child["parent"] == Json("python3"));
  }
  const Json whole = row("python3");
  const Json::Array& programs = whole["programs"].items();
  REQUIRE(programs.size() == 2);
  CHECK(programs[1]["peak_bytes"].integer() < 50 * kMebibyte);
  CHECK(programs[1]["cpu_ns"].integer() < 100'000'000);
  CHECK(whole["peak_bytes"].integer() > 100 * kMebibyte);
  CHECK(whole["cpu_ns"] == Json(programs[0]["cpu_ns"].integer() + programs[1]["cpu_ns"].integer()));

  for (const Strings& filter : {Strings{}, Strings{"--name", "read"}}) {
    REQUIRE(
        ctl(Strings{"export", "out", "--format", "hltv", "-o", "a.hltv"} + filter).exit_code() ==
        0);
    CHECK(ctl({"report", "a.hltv", "--json"}).json()["processes"] == report()["processes"]);
  }
}

TEST_CASE_FIXTURE(Processes, "processes: one that is killed has its end from whoever waited") {
  const Strings program = heavy("os.kill(os.getpid(), 9)");
  for (const Strings& parent : {Strings{}, Strings{"sh", "-c", "\"$@\"; exit 0", "sh"}}) {
    profile({}, parent + program);
    const Json killed = row("python3");
    CHECK(killed["exit"]["signal"] == Json("SIGKILL"));
    CHECK(killed["cpu_ns"].integer() >= 200'000'000);
    CHECK(killed["wall_ns"].integer() >= 200'000'000);
    CHECK(killed["peak_bytes"].integer() > 100 * kMebibyte);
  }

  // The kernel's figures take in those of the children.
  profile({}, Strings{"sh", "-c", "\"$@\"; kill -9 $$", "sh"} + heavy(""));
  CHECK(row("sh")["exit"]["signal"] == Json("SIGKILL"));
  CHECK_FALSE(row("sh").has("cpu_ns"));
  CHECK_FALSE(row("sh").has("peak_bytes"));
}

TEST_CASE_FIXTURE(Processes, "processes: what a run of release 1 does not tell is absent") {
  std::filesystem::copy(source("tests/released/1/runs/program"), *this / "out",
                        std::filesystem::copy_options::recursive);
  const Json first = report()["processes"].items().at(0);
  CHECK(first.has("command"));
  for (const char* key : {"wall_ns", "cpu_ns", "peak_bytes", "exit"}) {
    CHECK_FALSE(first.has(key));
  }
}

}  // namespace shim::test
