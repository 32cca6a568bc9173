// Where threads are off the CPU, and the names of other languages' functions.
#include <unistd.h>

#include "support/profile.hpp"

namespace shim::test {
namespace {

Json named(const Json& rows, const std::string& name) {
  for (const Json& row : rows.items()) {
    if (row["name"] == Json(name)) {
      return row;
    }
  }
  return {};
}

double ms_of(const Json& row, const char* key = "time_ns") { return row[key].number() / 1e6; }

class Watched : public Profile {
 protected:
  Json watch(const Strings& program, const Strings& flags = {}) {
    outcome = profile(Strings{"-t", "hotspots"} + flags, program);
    return report()["waiting"];
  }

  void build(const std::string& command) const {
    const Outcome built = shell(command);
    REQUIRE_MESSAGE(built.exit_code() == 0, built.err);
  }

  Outcome outcome;
};

}  // namespace

TEST_CASE_FIXTURE(Watched, "waiting: planted waits have their places, and add up to the life") {
  for (const char* program : {"runtimes/waiter", "runtimes/waiter_unoptimized"}) {
    const Json waiting =
        watch({fixture(program), "places", "300"}, {"--set", "Sampler.clock=timer"});
    CAPTURE(outcome.err);
    REQUIRE(outcome.exit_code() == 0);
    const Json kernel = outcome.json();
    const double queued_ms = kernel.items().at(1).number();
    for (const auto& [name, cause, ms] : {std::tuple("in_sleep", "sleep", 600),
                                          {"in_futex", "wake-up", 300},
                                          {"in_epoll", "poll", 300},
                                          {"in_pipe", "pipe", 300}}) {
      CHECK(named(waiting["blocked"], name)["cause"] == Json(cause));
      CHECK(std::abs(ms_of(named(waiting["blocked"], name)) - ms) < 120);
    }
    CHECK_HAS(named(waiting["blocked"], "in_sleep")["where"].string(), "waiter.c:");
    const Json life = waiting["threads"].items().at(0);
    double life_ms = 0;
    for (const char* key : {"cpu_ns", "blocked_ns", "runnable_ns", "idle_ns", "unknown_ns"}) {
      life_ms += ms_of(life, key);
    }
    CHECK(life_ms == doctest::Approx(kernel.items().at(0).number()).epsilon(0.06));
    CHECK(std::abs(ms_of(life, "runnable_ns") - queued_ms) < 60);
    if (queued_ms < 1000) {  // or else the busy machine is the cause
      CHECK_HAS(outcome.err, "Threads wait more than they work");
    }
  }
  const std::string folded = ctl({"export", "out", "--format", "folded", "-o", "/dev/stdout"}).out;
  CHECK_HAS(folded, ";main;run_scenario;places;in_epoll;epoll_wait;");
  CHECK_HAS(folded, ";[sleep] ");
  write("before.json", to_json(report()));
  watch({fixture("runtimes/waiter"), "pools", "200"});
  CHECK(named(ctl({"diff", "before.json", "out", "--json"}).json()["waits"],
              "in_sleep")["status"] == Json("removed"));
}

TEST_CASE_FIXTURE(Watched, "waiting: threads that share a CPU are runnable, and not blocked") {
  const Json waiting = watch({fixture("runtimes/waiter"), "crowd", "100"});
  CHECK(ms_of(named(waiting["runnable"], "work")) > 200);
  CHECK(ms_of(waiting, "blocked_ns") < 100);
  CHECK_LACKS(outcome.err, "Threads wait more");
}

TEST_CASE_FIXTURE(Watched,
                  "waiting: pools, joins and parents are idle, but not what they wait for") {
  const Json waiting =
      watch({"sh", "-c", fixture("runtimes/waiter") + " pools 400; echo $(sleep 0.2)"});
  CAPTURE(to_json(waiting["blocked"]));
  CHECK(waiting["blocked"].items().at(0)["name"] == Json("in_futex"));
  CHECK(std::abs(ms_of(waiting, "blocked_ns") - 600) < 150);
  CHECK(named(waiting["idle"], "left_behind")["unfinished"] == Json(2));
  CHECK(ms_of(named(waiting["idle"], "told_to_quit")) > 300);
  CHECK(named(waiting["idle"], "pools")["cause"] == Json("join"));
  CHECK(ms_of(named(waiting["threads"], "left behind"), "idle_ns") > 300);
}

#if SHIM_WITH_CAPSTONE
TEST_CASE_FIXTURE(Watched, "waiting: a helper that spins before it rests does not lead") {
  watch({fixture("runtimes/waiter"), "spin", "100"});
  const Json functions = report()["samples"]["functions"];
  CHECK(functions.items().at(0)["name"] == Json("work"));
  CHECK(ms_of(named(functions, "spins_first"), "idle_ns") > 250);
  CHECK_LACKS(to_json(report()["advice"]), "spinning");
}
#endif

TEST_CASE_FIXTURE(Watched, "waiting: a program that is killed in a hang shows where it hung") {
  const Json row =
      named(watch({fixture("runtimes/waiter"), "hang", "400"})["blocked"], "deadlocked");
  CHECK(row["cause"] == Json("lock"));
  CHECK(row["unfinished"] == Json(1));
  CHECK(ms_of(row) > 200);
}

TEST_CASE_FIXTURE(Watched, "waiting: it follows start and stop, and can be turned off") {
  const Strings program{fixture("runtimes/waiter"), "window", "200"};
  const Json waiting = watch(program, {"--set", "Sampler.start_disabled=true"});
  CHECK(std::abs(ms_of(waiting, "blocked_ns") - 200) < 90);
  CHECK(waiting["blocked"].items().at(0)["name"] == Json("in_sleep"));
  CHECK(watch(program, {"--set", "Sampler.waits=false"}).is_null());
}

TEST_CASE_FIXTURE(Watched, "waiting: its thread hinders no program that must be alone") {
  for (const char* scenario : {"alone", "alone-raw", "drop", "bare-exit"}) {
    const Strings program{fixture("runtimes/waiter"), scenario, "50"};
    watch(program);
    CHECK_MESSAGE(outcome.exit_code() == run(program).exit_code(), outcome.err);
  }
}

TEST_CASE_FIXTURE(Watched, "waiting: it needs no new kernel, and keeps no descriptor open there") {
  const Json waiting = watch({fixture("old_kernel"), fixture("runtimes/waiter"), "hang", "400"});
  CHECK(ms_of(named(waiting["blocked"], "deadlocked")) > 200);

  watch({fixture("old_kernel"), "sh", "-c", "ls -l /proc/$$/task/*/fd; true"});
  CHECK(lines_with(outcome.out, "/fd:").size() == 2);
  CHECK(lines_with(outcome.out, " 2 -> ").size() == 1);
}

// As UCX's does, this hook needs a thread that libc has set up.
TEST_CASE_FIXTURE(Watched, "waiting: its thread runs no hook that the program has on mappings") {
  write("hooked.c", R"(#define _GNU_SOURCE
#include <locale.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
void* mremap(void* pages, size_t bytes, size_t new_bytes, int flags) {
  if (uselocale(0) == 0) abort();
  return (void*)syscall(SYS_mremap, pages, bytes, new_bytes, flags);
}
int main(void) { return usleep(200000); })");
  build("cc -rdynamic hooked.c -o hooked");
  CHECK(ms_of(watch({"./hooked"}), "blocked_ns") > 100);
  CHECK_MESSAGE(outcome.wait_status == 0, outcome.err);
}

TEST_CASE_FIXTURE(Watched, "waiting: a Python program waits at its own line") {
  write("app.py", "import time\ndef nap():\n    time.sleep(0.4)\nnap()\n");
  CHECK(named(watch({"/usr/bin/python3", "app.py"})["blocked"], "nap")["where"] ==
        Json("app.py:3"));
}

TEST_CASE_FIXTURE(Watched, "names: Rust's are demangled, and a leak is not its library's") {
  write("app.rs", R"(pub trait Spill { fn spill(&self); }
pub struct Tank(usize);
impl Spill for Tank {
  #[inline(never)] fn spill(&self) { std::mem::forget(vec![1u8; self.0]); }
}
fn main() { for _ in 0..9 { Tank(5000).spill(); } }
)");
  for (const char* flags : {"-g", "-C symbol-mangling-version=v0"}) {
    // rustup keeps its compilers in the real home.
    build(format("HOME=$(getent passwd $(id -u) | cut -d: -f6) rustc app.rs {}", flags));
    const std::string summary = profile({"-t", "leaks"}, {*this / "app"}).err;
    CHECK_HAS(summary, "<app::Tank as app::Spill>::spill");
    CHECK_LACKS(summary, "$LT$");
  }
}

TEST_CASE_FIXTURE(Watched,
                  "names: generated code is named by its process's map, unless that is stale") {
  write("jit.c", R"(#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utime.h>
__attribute__((section("made"), noinline)) void count(void) {
  for (volatile int left = 100000000; left > 0; --left) {}
}
extern char __start_made[], __stop_made[];
int main(int words, char** word) {
  char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, __start_made, __stop_made - __start_made);
  ((void (*)(void))code)();
  char path[64];
  printf("%.*s", sprintf(path, "/tmp/perf-%d.map", getpid()), path);
  FILE* map = fopen(path, "w");
  fprintf(map, "%p 1000 replaced\nno line\n%lx 100 JS:*heavy /a b/hot.js:1:15\n", code, (long)code);
  fclose(map);
  return words > 1 && utime(path, &(struct utimbuf){1, 1});
}
)");
  build("cc -O0 jit.c -o jit");
  watch({*this / "jit"});
  unlink(outcome.out.c_str());
  ctl({"export", "out", "--format", "hltv", "-o", "kept.hltv"});
  const Json samples = ctl({"report", "kept.hltv", "--json"}).json()["samples"];
  CHECK(named(samples["functions"], "heavy")["cpu_share"].number() > 0.7);
  CHECK(named(samples["functions"], "heavy")["file"] == Json("/a b/hot.js"));
  CHECK(named(samples["functions"], "main")["total_share"].number() > 0.7);

  watch({*this / "jit", "stale"});
  unlink(outcome.out.c_str());
  CHECK_HAS(outcome.err, "it was not written during the run");
  CHECK_HAS(outcome.err, "node --perf-basic-prof");
  CHECK_LACKS(outcome.err, "heavy");
}

TEST_CASE_FIXTURE(Watched, "names: the time of a formatted WRITE has the caller's line") {
  write("table.f90",
        "program table\ncharacter(40) :: text\ndo i = 1, 150000\n"
        "write(text, '(es30.20)') i / 7d0\nend do\nend\n");
  build("gfortran -g -O1 table.f90 -o table");
  watch({*this / "table"});
  CHECK_HAS(outcome.err, "under MAIN__ at table.f90:4");
}

}  // namespace shim::test
