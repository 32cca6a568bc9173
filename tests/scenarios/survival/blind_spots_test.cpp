// What Shim cannot see it names, and a run that says nothing was seen whole.
#include <sys/syscall.h>

#include <algorithm>

#include "support/small_disk.hpp"

namespace shim::test {
namespace {

struct BlindSpots : SmallDisk {
  // As in "process /bin/a; library libb.so".
  std::string unseen() const {
    Strings names;
    const Json rows = report()["trust"]["unseen"];
    for (const Json& row : rows.items()) {
      CHECK_FALSE(row["why"].string().empty());
      CHECK_FALSE(row["remedy"].string().empty());
      names.push_back(row["kind"].string() + " " + Path(row["what"].string()).filename().string());
    }
    return join(names, "; ");
  }

  Outcome check_allowing(const std::string& allowances) const {
    write("rules.json", R"({"rules": [{"metric": "elapsed_ns"}], "allow": {)" + allowances + "}}");
    return ctl({"check", "out", "rules.json"});
  }

  // The summary, the page, a comparison and the exports that have a place for it.
  void check_every_form_has(const std::string& text) const {
    const Outcome outcome = shell(R"(shim_ctl report out --html page.html > summary
        shim_ctl diff out out > changes
        for format in json hltv; do
          shim_ctl export out --format $format -o a.$format; shim_ctl report a.$format > from_$format
        done)");
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    for (const char* name : {"summary", "page.html", "changes", "from_json", "from_hltv"}) {
      CHECK_MESSAGE(read_text(*this / name).find(text) != std::string::npos, std::string(name));
    }
  }

  void compile(const std::string& flags, const std::string& code) const {
    write("code.c", code);
    const Outcome outcome = shell("cc code.c -Wl,-rpath,$PWD " + flags);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  }
};

}  // namespace

TEST_CASE_FIXTURE(BlindSpots, "seen: children that clear their environment are followed") {
  succeed({}, {fixture("survival/manners"), "start"});
  CHECK(calls("sample_add") == 511);
  succeed({}, {"env", "-i", "A=1", fixture("survival/manners"), "add", "7"});
  CHECK(calls("sample_add") == 7);
  CHECK(unseen().empty());
  CHECK(succeed({}, {"env", "-i", "HABANA_SHIM_DISABLE=1", "/usr/bin/env"}).out ==
        "HABANA_SHIM_DISABLE=1\n");
}

TEST_CASE_FIXTURE(BlindSpots,
                  "seen: a program for an old glibc is followed, and its old calls named") {
  const char* code = R"(#include <glob.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__asm__(".symver posix_spawn, posix_spawn@GLIBC_2.2.5; .symver glob, glob@GLIBC_2.2.5;"
        ".symver quick_exit, quick_exit@GLIBC_2.10");
int main(int count, char** words) {
  glob_t found;
  pid_t child;
  if (glob("code.*", 0, NULL, &found) || posix_spawn(&child, words[1], 0, 0, words + 1, words + count))
    return 1;
  close(-wait(NULL));
  quick_exit(6 + found.gl_pathc);
})";
  for (const char* binding : {"-Wl,-z,lazy", "-Wl,-z,now"}) {
    compile(binding, code);
    const Strings program{"./a.out", fixture("survival/manners"), "add", "7"};
    CHECK(profile({}, program).exit_code() == 7);
    CHECK(calls("sample_add") == 7);
    CHECK(unseen().empty());
    // A process that has a child must note that itself, as it ends.
    CHECK(report()["processes"].items().at(0).has("cpu_ns"));
    CHECK(report()["processes"].items().at(1).has("cpu_ns"));
    CHECK(profile({"--api", "posix,paths"}, program).exit_code() == 7);
    CHECK(unseen() == "function an older version of glob");
  }
}

// Before glibc 2.34 it is in librt.
TEST_CASE_FIXTURE(BlindSpots, "seen: an older version is named also where libc's part has it") {
  compile("-lrt", R"(#include <aio.h>
__asm__(".symver lio_listio, lio_listio@GLIBC_2.2.5");
int main(void) { struct aiocb* none[] = {0}; return lio_listio(LIO_WAIT, none, 1, 0); })");
  succeed({}, {"./a.out"});
  CHECK(unseen() == "function an older version of lio_listio");
}

TEST_CASE_FIXTURE(BlindSpots, "seen: a program that cannot be followed is named, and fails check") {
  succeed({}, {"sh", "-c", "cat /dev/null; $0; $0; true", fixture("files_static")});
  CHECK(unseen() == "process files_static");
  check_every_form_has("it is statically linked");
  CHECK_HAS(check_allowing("").err, "(not in allow.unseen)");
  const std::string allowance = format(R"("unseen": ["{}"])", fixture("files_static"));
  CHECK_HAS(check_allowing("").err, R"("allow": {)" + allowance + "}");
  CHECK(check_allowing(allowance).exit_code() == 0);
  CHECK(check_allowing(R"("unseen": ["*/files_static"])").exit_code() == 0);

  // Only root can give a file away; for anyone else, su belongs to another user already.
  const bool has_own = shell("cp /bin/true su; chown 1 su; chmod u+s su").wait_status == 0;
  profile({}, {kPython, "-c", "import subprocess, sys; subprocess.run([sys.argv[1], '--version'])",
               has_own ? "./su" : "su"});
  CHECK(unseen() == "process su");
}

TEST_CASE_FIXTURE(BlindSpots, "seen: a child that may not write to the run is counted") {
  const Outcome outcome = as_mortal(
      "shim_ctl run -o out -- bash -c ': < /dev/null; chmod 400 out/*/spare.page; /bin/true'");
  CHECK_HAS(outcome.err, "it may not write to the run's folder");
}

TEST_CASE_FIXTURE(BlindSpots, "seen: a well-known library without an adapter is named") {
  for (const std::string soname : {"libamdhip64.so.8", "libmpi_ibm.so.3"}) {
    compile(format("-shared -Wl,-soname,{0} -o {0}", soname), "int begin(void) { return 0; }");
    compile(format("./{} -o program", soname),
            "int begin(void); int main(void) { return begin(); }");
    succeed({}, {"./program"});
    CHECK(unseen() == "library " + soname);
    CHECK_HAS(ctl({"doctor", "./program"}).out, "Problem: Shim cannot see " + soname);
    succeed({"--api", "posix"}, {"./program"});
    CHECK(unseen().empty());
  }
}

TEST_CASE_FIXTURE(BlindSpots, "seen: functions that pass an adapter by are named") {
  write("acme.h", "int acme_old(void);");
  write("overlay.json", R"({"family": ["acme_*"]})");
  const std::string old_function = "int acme_old(void) { return 0; }";
  compile("-shared -Wl,-soname,libacme.so -o libacme.so",
          old_function +
              "double acme_new(double x, int y) { return x + y; } void acme_unused(void) {}");
  compile("-shared -Wl,-soname,libother.so -o libother.so", old_function);
  const Outcome wrapped = ctl({"wrap", "acme.h", "--name", "acme", "--library", "libacme.so",
                               "--overlay", "overlay.json", "-o", "."});
  REQUIRE_MESSAGE(wrapped.wait_status == 0, wrapped.err);
  const Strings adapter{"--adapter", "libshim_acme.so"};

  compile("./libacme.so -o program", R"(int acme_old(void); double acme_new(double, int);
      int main(void) { return acme_old() + (acme_new(0.5, 2) != 2.5); })");
  succeed(adapter, {"./program"});
  CHECK(unseen() == "function acme_new");
  CHECK(calls("acme_old") == 1);

  for (const char* binding : {"lazy", "now"}) {
    compile(format("-Wl,--no-as-needed,-z,{} ./libother.so ./libacme.so -o program", binding),
            "int acme_old(void); int main(void) { return acme_old(); }");
    succeed(adapter, {"./program"});
    CHECK(unseen() == "library libother.so");
  }
}

TEST_CASE_FIXTURE(BlindSpots,
                  "seen: bytes that no call accounts for are counted, and io_uring is named") {
  write("in", std::string(1 << 20, '1'));
  succeed({}, {"sh", "-c", "mkdir work; cd work; cat ../in > in; $0 raw; true",
               fixture("survival/movers")});
  CHECK(unseen() == "bytes O of movers");
  for (const char* key : {"unseen_read_bytes", "unseen_written_bytes"}) {
    CHECK(static_cast<double>(trust(key)) == doctest::Approx(1 << 20).epsilon(0.01));
  }
  CHECK_HAS(ctl({"export", "out", "--format", "csv", "-o", "-"}).err,
            "Shim cannot see some I/O of movers");

  // The kernel does not count what send and recv move, so that must not hide the rest.
  succeed({}, {kPython, "-Sc", R"(import ctypes, os, socket
one, other = socket.socketpair()
for _ in range(64):
    one.send(bytes(32768))
    other.recv(32768)
ctypes.CDLL(None).syscall(int(os.environ["WRITE"]), os.open("copy", os.O_WRONLY | os.O_CREAT), bytes(1 << 20), 1 << 20))"},
          {format("WRITE={}", SYS_write)});
  CHECK(static_cast<double>(trust("unseen_written_bytes")) ==
        doctest::Approx(1 << 20).epsilon(0.01));

  succeed({}, {"sh", "-c", "cat in > copy; true"});
  CHECK(trust("unseen_written_bytes") == 0);

  succeed({"-p", "CallLogger,HostProfiler", "--set", "CallLogger.file=log"},
          {"dd", "if=in", "of=copy", "bs=64"});
  CHECK(unseen().empty());
  succeed({}, {fixture("survival/movers"), "ring", "4"});
  CHECK(unseen() == "function io_uring");
}

TEST_CASE_FIXTURE(BlindSpots, "seen: io_uring is named after a kill, and counted in a sandbox") {
  const std::string start = "import ctypes, os; libc = ctypes.CDLL(None); ";
  const std::string ring = "libc.syscall(425, 4, None); os.kill(os.getpid(), 9)";
  profile({}, {kPython, "-Sc", start + ring});
  CHECK(unseen() == "function io_uring");
  profile({}, {kPython, "-Sc", start + "libc.prctl(38, 1, 0, 0, 0); " + ring});
  CHECK(trust("lost_events") == 1);
}

TEST_CASE_FIXTURE(BlindSpots,
                  "seen: a newer function gets its arguments, and is named after a kill") {
  const bool has_avx = shell("grep -qw avx /proc/cpuinfo").wait_status == 0;
  const std::string flags = has_avx ? "-mavx " : "";
  const std::string declarations = format(R"(typedef double wide __attribute__((vector_size({})));
      double acme_new(long a, long b, long c, long d, long e, long f, long g, wide h, double i))",
                                          has_avx ? 32 : 16);
  write("acme.h", "int acme_old(void);");
  write("overlay.json", R"({"family": ["acme_*"]})");
  compile(flags + "-shared -Wl,-soname,libacme.so -o libacme.so", declarations + R"({
      return a + b + c + d + e + f + g + h[0] + h[sizeof h / 8 - 1] + i; }
      int acme_old(void) { return 0; })");
  ctl({"wrap", "acme.h", "--name", "acme", "--library", "libacme.so", "--overlay", "overlay.json",
       "-o", "."});
  compile(flags + "./libacme.so -o program", declarations + R"(;
      int raise(int);
      int main(void) { raise(acme_new(1, 2, 4, 8, 16, 32, 64, (wide){0} + 128, 512) == 895 ? 9 : 0); })");
  CHECK_HAS(profile({"--adapter", "libshim_acme.so"}, {"./program"}).err, "killed by SIGKILL");
  CHECK(unseen() == "function acme_new");
}

TEST_CASE_FIXTURE(BlindSpots,
                  "seen: how the program ended is in every form, and a crash fails check") {
  profile({}, {"sh", "-c", "cat /dev/null; kill -SEGV $$"});
  CHECK(report()["trust"]["exit"] == Json(Json::Object{{"signal", "SIGSEGV"}}));
  check_every_form_has("SIGSEGV");
  CHECK_HAS(check_allowing("").err, "killed by SIGSEGV (not in allow.signals)");
  CHECK(check_allowing(R"("signals": ["SIGSEGV"])").exit_code() == 0);

  profile({}, {"sh", "-c", "yes | head -1; exit 2"});
  CHECK(report()["trust"]["exit"] == Json(Json::Object{{"status", 2}}));
  CHECK_HAS(ctl({"report", "out"}).out, "the program exited with status 2");
  CHECK(check_allowing("").exit_code() == 0);

  run({"sh", "-c", "cat /dev/null; exit 3"}, preloading());
  CHECK(report()["trust"]["exit"] == Json(Json::Object{{"status", 3}}));

  succeed({}, {"bash", "-c", "bash -c ': < /dev/null; kill -ABRT $$'; true"});
  CHECK_HAS(warnings(), "kill -ABRT $$) crashed with SIGABRT");
  CHECK(check_allowing("").exit_code() == 1);
}

TEST_CASE_FIXTURE(BlindSpots, "seen: the first rank to fail tells how a job ended") {
  shell(R"(export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
      SLURM_PROCID=1 shim_ctl run -o out -- sh -c 'kill -BUS $$' || true
      SLURM_PROCID=0 shim_ctl run -o out -- true)");
  CHECK(report()["trust"]["exit"] == Json(Json::Object{{"signal", "SIGBUS"}}));
}

TEST_CASE_FIXTURE(BlindSpots, "seen: a hung call lasts until its process was last alive") {
  succeed({}, {"sh", "-c", "mkfifo f; cat 0<>f & sleep 2; kill -KILL $!; sleep 2"});
  const Json figures = report();
  const int64_t open_ns = figures["trust"]["unfinished"].items().at(0)["open_ns"].integer();
  CHECK(open_ns > 1'000'000'000);
  CHECK(open_ns < figures["elapsed_ns"].integer() - 1'000'000'000);
  CHECK_HAS(ctl({"report", "out"}).out, ", for at least ");

  const Outcome live = succeed(
      {"-t", "totals"},
      {"sh", "-c", ": < /dev/null; sleep 1; HABANA_SHIM_DISABLE=1 shim_ctl report out --json; :"});
  CHECK(live.json()["elapsed_ns"].integer() >= 1'000'000'000);
}

TEST_CASE_FIXTURE(BlindSpots, "seen: captures that vanish are noticed") {
  succeed({}, {"sh", "-c", "cat /dev/null; rm out/*/*.capture; cat /dev/null"});
  CHECK_HAS(warnings(), "of the run's captures vanished");
  profile({}, {"sh", "-c", "cat /dev/null; HABANA_SHIM_DISABLE=1 rm -r out; kill -KILL $$"});
  CHECK_HAS(warnings(), "the run's folder was removed while the program ran");
  run({"bash", "-c", "cat /dev/null; rm -r out; cat /dev/null; true"}, preloading());
  CHECK_HAS(warnings(), "of the run's captures vanished");
  CHECK(check_allowing("").exit_code() == 1);
}

TEST_CASE_FIXTURE(BlindSpots, "seen: calls of fibers that take turns all finish") {
  succeed({}, {fixture("survival/manners"), "fibers"});
  CHECK(calls("sample_call") == 20);
  CHECK(function("sample_call")["child_calls"] == Json(20));
  CHECK(trust("unfinished_calls") == 0);
  std::map<uint32_t, int64_t> end_by_thread;
  for (const Event& event : events("sample_call")) {
    CHECK(event.start_ns >= end_by_thread[event.thread_id]);
    end_by_thread[event.thread_id] = event.start_ns + event.duration_ns;
  }
}

TEST_CASE_FIXTURE(BlindSpots, "seen: an empty run names the file that kept it from starting") {
  write(
      ".habana/prof_config.json",
      R"({"Plugins": [{"name": "HostProfiler", "enable": true, "values": {"start_disabled": true}}]})");
  CHECK_HAS(succeed({}, {"cat", "/dev/null"}).err,
            ".habana/prof_config.json sets HostProfiler.start_disabled");
}

TEST_CASE_FIXTURE(BlindSpots, "seen: the cost of profiling takes in every plugin's hooks") {
  succeed({"-p", "FaultInjector,HostProfiler", "--set", "FaultInjector.functions=sample_add",
           "--set", "FaultInjector.delay_us=200"},
          {fixture("survival/manners"), "add", "1000"});
  CHECK(trust("estimated_overhead_ns") >= 180'000'000);
  CHECK_HAS(ctl({"report", "out"}).out, "profiling took about");
}

}  // namespace shim::test
