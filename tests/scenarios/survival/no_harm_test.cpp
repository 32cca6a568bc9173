// With no flags, a program cannot tell by its folder, its disk, its memory or its signals.
#include <algorithm>
#include <csignal>

#include "support/small_disk.hpp"

namespace shim::test {
namespace {

struct NoHarm : SmallDisk {
  Json report_here() const {
    const Outcome outcome = ctl({"report", ".", "--json"});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.json();
  }

  // The only one that has arrived in the working directory.
  Path delivered_run() const {
    std::vector<Path> runs = list_directory(*this / "", "");
    std::erase_if(runs, [](const Path& path) { return !is_present(path / "run.json"); });
    REQUIRE(runs.size() == 1);
    return runs.front();
  }

  bool is_state_empty() const {
    return shell("find " + state().string() + " -name run.json").out.empty();
  }

  static std::string preloaded() {
    return format("LD_PRELOAD={} HABANA_PROFILE=1", built("lib/libshim.so").string());
  }

  static Strings manners(const char* name, long number = 0) {
    return {fixture("survival/manners"), name, std::to_string(number)};
  }
};

}  // namespace

TEST_CASE_FIXTURE(NoHarm, "no harm: the working tree is the program's own, and git ignores a run") {
  write("job", R"(ls -A
      find . -type f ! -path './.git/*' ! -name job -exec sed -i s/a/b/ {} +
      git add -A; echo new > new; git stash -uq; git stash pop -q; git clean -fdxq
      git status --short; dd if=/dev/zero of=/dev/null bs=1 count=500 status=none)");
  const std::string start =
      "git init -q; git config user.name a; git config user.email a@b; "
      "echo a > file; git add -A; git commit -qm first; ";
  const Outcome outcome = shell(start + "shim_ctl run -- sh job; git status --short");
  CHECK_MESSAGE(outcome.out == ".git\nfile\njob\n M file\n M file\n", outcome.err);
  CHECK_HAS(outcome.err, "Run:      default_profiling_");
  CHECK(is_present(delivered_run() / "timeline.json"));
  CHECK(report_here()["trust"]["calls"].integer() > 1000);
  CHECK(report_here()["trust"]["warnings"].strings() == Strings{});
  CHECK(is_state_empty());
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a home that is the working tree gets no state folder") {
  CHECK(shell("XDG_STATE_HOME= shim_ctl run -- ls -A").out.empty());
  CHECK(list_directory(*this / "", "") == std::vector{delivered_run()});
}

TEST_CASE_FIXTURE(NoHarm, "no harm: report finds a run after a crash or a kill") {
  std::string warning;
  SUBCASE("preloaded, and well") { CHECK(shell(preloaded() + " ls -A").out.empty()); }
  SUBCASE("preloaded, with _exit") { CHECK(shell(preloaded() + " sh -c 'ls -A; :'").out.empty()); }
  SUBCASE("preloaded, and crashed") {
    shell(preloaded() + " sh -c 'ls; kill -SEGV $$'");
    warning = "ended without exiting";
  }
  SUBCASE("the launcher killed") {
    shell("shim_ctl run -- sh -c 'ls; kill -KILL $PPID; exec sleep 60' | cat");
    warning = "shim_ctl run was killed";
    CHECK(report_here()["trust"]["exit"] == Json(Json::Object{{"signal", "SIGKILL"}}));
  }
  const Json doubts = report_here()["trust"];
  CHECK(doubts["calls"].integer() > 0);
  CHECK(doubts["warnings"].items().size() == (warning.empty() ? 0 : 1));
  CHECK_HAS(to_json(doubts["warnings"]), warning);
  CHECK(is_present(delivered_run() / "summary.txt"));
  CHECK(is_present(delivered_run() / "timeline.json"));
  CHECK(is_state_empty());
}

TEST_CASE_FIXTURE(NoHarm,
                  "no harm: a run that goes on is read where it is, and may outlive its move") {
  const Outcome live =
      shell("shim_ctl run -- sh -c 'ls; HABANA_SHIM_DISABLE=1 shim_ctl report .; ls -A | wc -l'");
  CHECK_HAS(live.out, "the run is not over");
  CHECK(live.out.ends_with("\n0\n"));
  std::filesystem::remove_all(delivered_run());

  const Outcome outlived = shell(R"(mkfifo up go
      shim_ctl run -- bash -c '(echo > up; read < go; dd if=/dev/zero of=/dev/null bs=1 count=9000; echo > up) & read < up'
      echo > go; read < up)");
  CHECK_HAS(outlived.err, "Run:      default_profiling_");
  CHECK(report_here()["trust"]["calls"].integer() > 18000);
  CHECK(report_here()["trust"]["lost_events"] == Json(0));
}

TEST_CASE_FIXTURE(NoHarm,
                  "no harm: a working folder that is renamed or removed is not made again") {
  const std::string start = "mkdir work; cd work; ";
  const std::string launcher = "shim_ctl run --set HostProfiler.output.json=true -- ";
  shell(start + launcher + "mv ../work ../moved");
  CHECK_FALSE(is_present(*this / "work"));
  CHECK(is_present(*this / "moved/default_profiling.json"));
  CHECK(ctl({"report", "moved"}).exit_code() == 0);
  CHECK(is_state_empty());

  for (const std::string& way : {launcher, preloaded()}) {
    const Outcome outcome = shell(start + way + " bash -c ': < /dev/null; rmdir ../work; :'");
    CHECK_HAS(outcome.err, "that folder is gone");
    CHECK_HAS(outcome.err, "Run:      " + state().string());
    REQUIRE_FALSE(is_present(*this / "work"));
  }
}

TEST_CASE_FIXTURE(NoHarm, "no harm: the summary warns of a live child that has made no call") {
  for (const std::string& way : {std::string("shim_ctl run --"), preloaded()}) {
    const Outcome outcome = shell(
        format("{} {} > pid 2> log; cat pid; cat log >&2", way, join(manners("idle", 60), " ")));
    CHECK_HAS(outcome.err, "the run is not over: 1 of its processes");
    REQUIRE(std::stoi(outcome.out) > 1);
    shell(format("kill {0}; while grep -qs . /proc/{0}/maps; do sleep 0.01; done; sleep 0.1",
                 outcome.out));
    CHECK(report_here()["trust"]["warnings"].strings() == Strings{});
  }
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a summary that lacks another host's ranks says so") {
  const auto run_rank = [this](int rank) {
    return shell(format(R"(export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
        SLURM_PROCID={0} XDG_STATE_HOME=$XDG_STATE_HOME/host{0} shim_ctl run -- cat /dev/null)",
                        rank));
  };
  CHECK_HAS(run_rank(0).err, "this summary is partial, with 1 of the job's 2 ranks");
  CHECK_LACKS(run_rank(1).err, "partial");
  CHECK(is_present(delivered_run() / "summary.txt"));
}

TEST_CASE_FIXTURE(NoHarm, "no harm: hosts that share only the working tree make one run") {
  if (!may_mount()) {
    return;
  }
  write("far",
        R"(HABANA_SHIM_DISABLE=1 exec unshare -rmu sh -c '
          hostname far; mount -t tmpfs none "$XDG_STATE_HOME"; unset HABANA_SHIM_DISABLE; "$@"' sh "$@")");
  const std::string dd = "dd if=/dev/zero of=/dev/null bs=1 status=none count=";
  std::string script;
  SUBCASE("one launcher") { script = format("shim_ctl run -- sh -c '{0}100; sh far {0}2000'", dd); }
  SUBCASE("a launcher for each rank") {
    script = format(R"(export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
        SLURM_PROCID=0 shim_ctl run -- {0}100 & SLURM_PROCID=1 sh far shim_ctl run -- {0}2000; wait)",
                    dd);
  }
  const Outcome outcome = shell(script);
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  CHECK(std::ranges::count_if(read_events(delivered_run(), "write"), [](const Event& event) {
          return event.attributes["file"] == Json("/dev/null");
        }) == 2100);
  CHECK(report_here()["trust"]["warnings"].strings() == Strings{});
}

TEST_CASE_FIXTURE(NoHarm,
                  "no harm: the program keeps its disk, and totals keep the figures exact") {
  if (!may_mount()) {
    return;
  }
  const std::string dd = "dd if=/dev/zero of=out/big bs=4 count=1000000 status=none";
  const Outcome outcome =
      on_small_disk(format("shim_ctl run -o out -- {} && df --output=avail out | tail -1", dd), 32);
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  CHECK(std::stoi(outcome.out) > 14 << 10);
  CHECK_HAS(outcome.err, "recorded calls only as totals: the disk's free space is kept");
  const Json figures = report();
  CHECK(figures["trust"]["lost_events"] == Json(0));
  CHECK(figures["trust"]["totals_from_ns"].integer() > 0);
  CHECK(function("write")["calls"] == Json(1000000));
  CHECK(function("write")["bytes"] == Json(4000000));
  const Json& row = figures["io"]["files"].items().at(0);
  CHECK(Path(row["file"].string()).filename() == "big");
  CHECK(row["bytes"] == Json(4000000));
  CHECK(row["total_ns"].number() == doctest::Approx(function("write")["total_ns"].number()));

  // A run that does not fit into the working tree's disk stays where report finds it.
  const Outcome staying = on_small_disk(
      "cd out; shim_ctl run -- dd if=/dev/zero of=big bs=4 count=100000; ls; shim_ctl report .", 2);
  CHECK_HAS(staying.err, "would take too much of the free space there");
  CHECK(staying.out.starts_with("big\n200,0"));
}

TEST_CASE_FIXTURE(NoHarm, "no harm: the program keeps its quota, which all captures share") {
  if (shell("grep -q '^Seccomp:.0' /proc/self/status").wait_status != 0) {
    skip("quotas are not asked for under a seccomp filter");
    return;
  }
  // Each leaves 16 MiB: a user's hard limit, a group's soft one, and a soft one that is passed.
  for (const char* quota : {"0 0 20480 4096", "1 20480 999999 4096", "0 1024 20480 4096"}) {
    CAPTURE(std::string(quota));
    succeed(no_timeline(),
            {"sh", "-c", "for each in 1 2 3; do $0 add 400000; done", fixture("survival/manners")},
            {"LD_PRELOAD=" + fixture("survival/libfake_quota.so"),
             "ASAN_OPTIONS=verify_asan_link_order=0", format("FAKE_QUOTA={}", quota)});
    uint64_t bytes = 0;
    for (const Path& capture : captures()) {
      bytes += file_size(capture);
    }
    CHECK(bytes > 2 << 20);
    CHECK(bytes < 5 << 20);
    CHECK(calls("sample_add") == 1200000);
    CHECK_HAS(warnings(), "only as totals");
  }
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a range that outlasts the capture's limit keeps its own time") {
  succeed({"--set", "GeneralSettings.capture.max_mib=1"}, manners("range", 500000));
  const Json rows = report()["functions"];
  const Json& range = rows.items().at(0);
  CHECK(calls("sample_add") == 500000);
  CHECK(range["unfinished"] == Json(0));
  CHECK(range["self_ns"].number() + rows.items().at(1)["total_ns"].number() ==
        doctest::Approx(range["total_ns"].number()).epsilon(0.001));
  CHECK(std::filesystem::file_size(captures().at(0)) <= 1 << 20);
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a large timeline is compressed, and opens as the run does") {
  CHECK_HAS(succeed({}, manners("add", 200000)).err, "/timeline.json.gz (open it");
  const Path timeline = run_directory() / "timeline.json.gz";
  CHECK(file_size(timeline) <= 3 * file_size(captures().at(0)));
  CHECK_FALSE(is_present(run_directory() / "timeline.json"));
  CHECK(read_events(timeline, "sample_add").size() == 200000);
  // With stacks of that size, no thread can be started.
  const Outcome alone = shell(R"(ulimit -s 8000000; ulimit -v 4000000
    shim_ctl export out --format json -o alone.json.gz >&2
    zgrep -c '"name":"sample_add"' alone.json.gz)");
  CHECK_MESSAGE(alone.out == "200000\n", alone.err);
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a run is its owner's alone, unless it is shared") {
  const Strings program{"sh", "-c", "umask 0; cat /dev/null; find out/* -printf '%m\\n' | sort -u"};
  const auto modes = [this] {
    return shell(format("find {} -printf '%m\\n' | sort -u", run_directory().string())).out;
  };
  CHECK(succeed({}, program).out == "600\n700\n");
  CHECK(modes() == "600\n700\n");
  CHECK(shell("shim_ctl export out --format hltv -o a.hltv >&2; stat -c %a a.hltv").out == "600\n");
  succeed({"--set", "GeneralSettings.capture.readers=group"}, program);
  CHECK(modes() == "640\n750\n");
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a secret on a command line reaches no file unasked") {
  const Strings program{
      "sh", "-c", "cat /dev/null # --token hunter2", "--password=hunter2", "--secret", "-hunter2"};
  succeed({}, program);
  const Outcome outcome = shell(R"(mkdir made; cd made
      shim_ctl report ../out --json --html page.html > report.json
      for format in json perfetto csv sqlite tau otf2 gaudi-json hltv; do
        shim_ctl export ../out --format $format -o $format > /dev/null
      done
      python3 -m zipfile -e hltv unpacked; grep -rl hunter2 .. || echo none)");
  CHECK_MESSAGE(outcome.out == "none\n", outcome.err);
  CHECK_HAS(to_json(report()["trust"]["commands"]), "# --token *** --password=***");

  // Format 1 stored them.
  const Path old = write("old/1.capture", read_text(captures().at(0))
                                              .replace(8, 1, "\1")
                                              .replace(208, 25, "app --password=hunter2 -v"));
  CHECK_HAS(ctl({"report", old, "--json"}).out, "app --password=*** -v");
  CHECK(
      shell(
          "shim_ctl export old --format hltv -o old.hltv >&2; python3 -m zipfile -e old.hltv new; "
          "grep -rl hunter2 new || echo none")
          .out == "none\n");

  succeed({"--set", "GeneralSettings.capture.keep_secrets=true"}, program);
  CHECK_HAS(to_json(report()["trust"]["commands"]), "--password=hunter2");
}

TEST_CASE_FIXTURE(NoHarm, "no harm: reading a run writes nothing where its settings point") {
  succeed({"--set", "GeneralSettings.session=package", "--set", "HostProfiler.output.json=true",
           "--set", "TraceAnalyzer.nodes.csv_file=table.csv"},
          manners("add", 3));
  std::filesystem::remove(run_directory() / "summary.txt");
  const Strings mine{write("out/package.json", "mine"), write("table.csv", "mine")};
  SUBCASE("by its settings") {
    CHECK_HAS(ctl({"report", "out"}).err, "--set TraceAnalyzer.nodes.csv_file=");
    CHECK(is_present(run_directory() / "files/package.json"));
  }
  SUBCASE("by its links") {
    std::filesystem::remove(run_directory() / "timeline.json");
    std::filesystem::create_symlink(mine.back(), run_directory() / "summary.txt.1");
    std::filesystem::create_directory_symlink("..", run_directory() / "files");
    CHECK(calls("sample_add") == 3);
  }
  for (const std::string& path : mine) {
    CHECK(read_text(path) == "mine");
  }
}

TEST_CASE_FIXTURE(NoHarm, "no harm: an export that is interrupted leaves no file") {
  succeed(no_timeline(), manners("add", 2000000));
  for (const char* format_name : {"json", "hltv", "otf2", "sqlite"}) {
    CAPTURE(std::string(format_name));
    const Outcome outcome = shell(format(R"sh(set -m; mkdir -p made scratch
        TMPDIR=scratch shim_ctl export out --format {} -o made/it &
        until [ -n "$(find made -mindepth 1 -name '*.tmp' -o -name '.shim-*')" ]; do sleep 0.01; done
        sleep 0.05; kill -INT $!; trap : INT; wait $! || echo $?; find made scratch -mindepth 1)sh",
                                         format_name));
    CHECK(outcome.out == "130\n");
  }
}

TEST_CASE_FIXTURE(NoHarm, "no harm: the launcher stops just when the program does") {
  write("job.py", R"(
import os, signal, subprocess, sys
def start(script):
    job = subprocess.Popen(['shim_ctl', 'run', '--', 'sh', '-c', script], stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE, process_group=0)
    return job, int(job.stdout.readline())
def next_change(job):
    status = os.waitpid(job.pid, os.WUNTRACED)[1]
    print(signal.Signals(os.WSTOPSIG(status)).name if os.WIFSTOPPED(status) else os.WEXITSTATUS(status))

job, program = start("trap '' TSTP; echo $$; read line; sleep 0.2; exit 1")
os.killpg(job.pid, signal.SIGTSTP); job.stdin.close(); next_change(job)

job, program = start('echo $$; read line; exit 2')
os.killpg(job.pid, signal.SIGTSTP); next_change(job)
os.killpg(job.pid, signal.SIGCONT); job.stdin.close(); next_change(job)

for status, is_launcher in ((3, True), (4, False)):
    job, program = start(f'echo $$; kill -STOP $$; exit {status}')
    next_change(job); os.kill(job.pid if is_launcher else program, signal.SIGCONT); next_change(job)
)");
  const Outcome outcome = run({kPython, "job.py"});
  CHECK_MESSAGE(outcome.out == "1\nSIGTSTP\n2\nSIGSTOP\n3\nSIGSTOP\n4\n", outcome.err);
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a script's next line follows the summary in its log") {
  shell(format("({} dd if=/dev/null status=none; echo next line >&2) 2> log", preloaded()));
  const std::string log = read_text(*this / "log");
  CHECK(log.starts_with("\nshim: the run has ended\n"));
  CHECK(log.ends_with("ui.perfetto.dev)\nnext line\n"));
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a program that locks its memory can still allocate") {
  for (const char* flags : {"", "-t totals", "-t hotspots"}) {
    CAPTURE(std::string(flags));
    const Outcome outcome = as_mortal(format("shim_ctl run -o out --adapter {} {} {} -- {}",
                                             fixture("libshim_sample.so"), join(no_timeline(), " "),
                                             flags, join(manners("lock", 8192), " ")));
    CHECK_MESSAGE(outcome.wait_status == 0, outcome.err);
    CHECK(calls("sample_add") == 1000000);
  }
}

TEST_CASE_FIXTURE(NoHarm, "no harm: Shim brings no libm, which would count as locked memory") {
  const std::string maps = succeed({}, {"cat", "/proc/self/maps"}).out;
  CHECK_HAS(maps, "/libshim.so");
  CHECK_LACKS(maps, "/libm.so");
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a thread may set a variable while another is in system") {
  shell("mkfifo up go");
  check_unchanged(manners("setenv", 64));
  CHECK_HAS(to_json(report()["trust"]["commands"]), "sh -c -- echo > up");
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a program may end under a seccomp filter") {
  succeed({}, manners("sandbox", 3));
  CHECK(calls("sample_add") == 3);
  CHECK(warnings().empty());
}

TEST_CASE_FIXTURE(NoHarm, "no harm: following a child needs neither stack nor room for arguments") {
  succeed({}, manners("spawn", 24576));
  CHECK(calls("sample_add") == 5);

  succeed({}, {"/usr/bin/python3", "-Sc", R"(import os
os.execve("/bin/true", ["a" * 1015] * (min(os.sysconf("SC_ARG_MAX"), 6 << 20) // 1024 - 2), {}))"});
  CHECK_HAS(to_json(report()["trust"]["unseen"]), "its arguments leave no room");
}

TEST_CASE_FIXTURE(NoHarm,
                  "no harm: a child whose first call comes late records into the moved run") {
  write("late.py", R"(import os
if os.fork() == 0:
    os.execvp("sh", ["sh", "-c", "read a < go; dd if=/dev/zero of=/dev/null count=900; echo > up"]))");
  shell(
      "mkfifo go up; shim_ctl run --set 'HostProfiler.functions=write' -- /usr/bin/python3 -S "
      "late.py; echo > go; read < up");
  CHECK(read_events(delivered_run(), "write").size() >= 900);
}

TEST_CASE_FIXTURE(NoHarm, "no harm: Go preempts its threads while they are sampled") {
  write("spin.go", R"(package main

import "C"
import ("runtime"; "sync/atomic"; "time")

func main() {
	var isOver int32
	runtime.GOMAXPROCS(2)
	go func() { for atomic.LoadInt32(&isOver) == 0 {} }()
	for round := 0; round < 200; round++ {
		time.Sleep(time.Millisecond)
		runtime.GC()
	}
}
)");
  const Outcome built_program = run({"go", "build", "spin.go"}, {"CGO_ENABLED=1"});
  REQUIRE_MESSAGE(built_program.wait_status == 0, built_program.err);
  succeed({"-t", "hotspots"}, {"timeout", "-s", "KILL", "60", "./spin"});
  CHECK(trust("samples") > 0);
  CHECK_HAS(to_json(report()["trust"]["unseen"]),
            R"("kind":"process","what":"spin","why":"Go makes)");
}

TEST_CASE_FIXTURE(NoHarm, "no harm: a sample swallows no SIGURG that one thread sends another") {
  succeed({"-t", "hotspots", "--set", "Sampler.rate_hz=10000"}, manners("urgent", 1000));
  succeed({"-t", "hotspots", "--set", "Sampler.rate_hz=10000"}, manners("urgent_of_old", 1000));
}

TEST_CASE_FIXTURE(NoHarm, "no harm: control characters in names reach no terminal") {
  const Outcome logged = succeed({"-t", "log"}, manners("range"));
  const Outcome absent = profile({}, {"no\x1b[2J\xc2\x9b"});
  CHECK_HAS(logged.err, R"(whole \x1b[31m\x9b()");
  CHECK_HAS(absent.err, R"(cannot run no\x1b[2J\x9b:)");
  CHECK((logged.err + absent.err).find_first_of("\x1b\x9b") == std::string::npos);
}

}  // namespace shim::test
