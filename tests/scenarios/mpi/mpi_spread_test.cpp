// `mpirun shim_ctl report`: the ranks share the reading, and the report is that of one process.
#include <cstdlib>

#include "support/made_up_job.hpp"
#include "support/mpi_releases.hpp"
#include "support/mpi_run.hpp"
#include "support/same_report.hpp"

namespace shim::test {
namespace {

struct SpreadReport : MpiRun {
  // For a build with the sanitizer: the MPI libraries leak.
  SpreadReport() { setenv("LSAN_OPTIONS", "detect_leaks=0", 1); }

  Outcome spread(const Strings& launcher, const Strings& words,
                 const Strings& variables = {}) const {
    return run(launcher + Strings{built("bin/shim_ctl"), "report"} + words,
               variables + Strings{"HABANA_PLUGINS_LIB_PATH=" + fixture("")});
  }

  // Returns the report.
  Json compare(const Strings& launcher, const Strings& words) const {
    const Strings all = words + Strings{"--json", "--all"};
    const Outcome alone = spread({}, all, {"SHIM_CACHE=off"});
    const Outcome shared = spread(launcher, all, {"SHIM_CACHE=off"});
    CHECK_MESSAGE(shared.exit_code() == 0, shared.err);
    CHECK_LACKS(shared.err, "shim:");
    check_same(shared.out, alone.out);
    return parse_json(alone.out, "the report", SIZE_MAX);
  }

  void write_small_job() const {
    MadeUpJob{.ranks = 2, .steps = 3, .ranks_on_host = 2}.write(*this / "job");
  }

  static Strings reporter(const char* act) {
    return {"job", "--json", "-p", "Reporter", "--set", format("Reporter.act={}", act)};
  }
};

}  // namespace

TEST_CASE_FIXTURE(SpreadReport,
                  "spread: any number of ranks gives the report of one, with its clocks") {
  const MadeUpJob job{.ranks = 6, .steps = 30, .ranks_on_host = 2, .width = 3};
  job.write(*this / "job");
  for (const MpiRelease& mpi : mpi_releases()) {
    CAPTURE(mpi.name);
    for (const int ranks : {1, 2, 3, 7}) {
      CAPTURE(ranks);
      const Json report = compare(
          Strings{"env", "SHIM_MPI_LIBRARY=" + (mpi.name.starts_with('/') ? mpi.name : "")} +
              mpi.launch(ranks),
          {"job"});
      const Json& figures = report["mpi"]["jobs"].items().at(0);
      CHECK(figures["matched_messages"] == Json(job.messages()));
      CHECK(figures["backward_messages"] == Json(0));
      CHECK(figures["complete_collectives"] == Json(job.collectives()));
      CHECK(report["trust"]["clock_error_ns"].integer() > 0);
    }
  }
}

TEST_CASE_FIXTURE(SpreadReport, "spread: messages that cross every share, damage, and a filter") {
  MadeUpJob{.ranks = 40, .steps = 3000, .ranks_on_host = 8, .steps_between_sums = 100}.write(*this /
                                                                                             "job");
  const std::vector<Path> files = list_directory(*this / "job", capture::kExtension);
  resize_file(files[38], file_size(files[38]) / 2);
  resize_file(files[20], 100);
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const Json report = compare(mpi.launcher(4), {"job"});
    CHECK(report["mpi"]["jobs"].items().at(0)["unmatched_sends"].integer() > 0);
    const std::string warnings = to_json(report["trust"]["warnings"]);
    CHECK_HAS(warnings, "does not match its checksum");
    CHECK_HAS(warnings, "cut short within its header");
    CHECK_HAS(warnings, "its last events are missing");
    compare(mpi.launcher(2), {"job", "--rank", "3-30", "--from", "10ms"});
  }
}

TEST_CASE_FIXTURE(SpreadReport,
                  "spread: each rank opens only its share, and only the first writes") {
  if (shell("strace -o /dev/null true").exit_code() != 0) {
    skip("there is no gdb or no strace that may trace");
    return;
  }
  MadeUpJob{.ranks = 6, .steps = 3, .ranks_on_host = 2}.write(*this / "job");
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const Outcome outcome = spread(
        mpi.launcher(3) +
            Strings{"sh", "-c", "strace -f -e trace=openat -o opened.$PMI_RANK \"$@\"", "sh"},
        {"job"}, {"SHIM_SPREAD=on", "SHIM_CACHE=always"});
    CHECK_MESSAGE(outcome.exit_code() == 0, outcome.err);
    for (int rank = 0; rank < 3; ++rank) {
      const std::string opened = read_text(*this / format("opened.{}", rank));
      const Strings captures = lines_with(opened, ".capture");
      CHECK_FALSE(captures.empty());
      CHECK(lines_with(opened, format("/node0000{}.", rank)) == captures);
      CHECK(lines_with(opened, "/job/cache/").empty() == (rank != 0));
    }
    // What the ranks have kept serves one process, and themselves.
    const Strings kept = cached_files(*this / "job");
    check_same(spread({}, {"job"}, {"SHIM_CACHE=always"}).out, outcome.out);
    check_same(spread(mpi.launcher(2), {"job"}, {"SHIM_CACHE=always"}).out, outcome.out);
    CHECK(cached_files(*this / "job") == kept);
  }
}

TEST_CASE_FIXTURE(SpreadReport, "spread: what cannot be shared is done by rank 0, which says so") {
  write_small_job();
  write("trace.json", R"([{"ph":"X","name":"work","pid":1,"tid":1,"ts":0,"dur":5}])");
  constexpr const char* kAlone = "shim: note: rank 0 reads the whole run by itself, as ";
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const auto check = [&](const Strings& words, const char* cause, const Strings& variables = {}) {
      const Outcome outcome = spread(mpi.launcher(2), words, variables);
      CHECK(outcome.exit_code() == 0);
      CHECK_MESSAGE(lines_with(outcome.err, std::string(kAlone) + cause).size() == 1, outcome.err);
      check_same(outcome.out, spread({}, words).out);
    };
    check(reporter("table"), "the analysis of Reporter cannot be saved");
    check({"trace.json"}, "only a run's folder can be shared out");
    check({"job", "--html", "page.html"}, "a page, a file or a plugin needs all of its events");
    check({"job"}, "no MPI library could be loaded (libnone.so", {"SHIM_MPI_LIBRARY=libnone.so"});
    CHECK_HAS(spread(mpi.launcher(2), {"job"}, {"SHIM_MPI_LIBRARY=libnone.so"}).err,
              "rank 1 leaves the report to rank 0, as no MPI library");
    const Json saving = spread(mpi.launcher(2), reporter("save")).json();
    CHECK(saving["counted"] == Json(22));
    CHECK(saving["loaded"] == Json(11));
  }
}

TEST_CASE_FIXTURE(SpreadReport, "spread: any rank's failure ends all, and is told once") {
  write_small_job();
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    const auto check = [&](const Strings& words, const std::string& message) {
      const Outcome outcome = spread(mpi.launcher(3), words);
      CHECK(outcome.exit_code() == 1);
      CHECK_LACKS(outcome.out, "calls");
      CHECK_MESSAGE(lines_with(outcome.err, "shim: ") == Strings{message}, outcome.err);
    };
    check(reporter("fail-in-second"),
          "shim: on rank 2 of the report: the plugin Reporter failed: it dislikes the second "
          "process");
    check({"job", "--rank", "9"},
          "shim: --rank: the run has no such rank; its lowest is 0 and its highest 1");
  }
}

TEST_CASE_FIXTURE(SpreadReport, "spread: a rank that cannot see its share says so") {
  write_small_job();
  make_directories(*this / "elsewhere/job");
  // One path that leads to two folders, as on two hosts.
  const Strings report{built("bin/shim_ctl"), "report", "/proc/self/cwd/job"};
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    const Outcome outcome =
        run(mpi.launcher(1) + report + split(": -np 1 env -C elsewhere", ' ') + report);
    CHECK(outcome.exit_code() == 1);
    CHECK_LACKS(outcome.out, "calls");
    CHECK_HAS(outcome.err, "on rank 1 of the report: ");
    CHECK_HAS(outcome.err, ".1000001.0.capture is not there on ");
  }
}

TEST_CASE_FIXTURE(SpreadReport,
                  "spread: ranks with different commands each make their own report") {
  write_small_job();
  MadeUpJob{.ranks = 3, .steps = 3, .ranks_on_host = 3}.write(*this / "other");
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    const Outcome outcome =
        spread(mpi.launcher(1) + Strings{built("bin/shim_ctl"), "report", "job", ":", "-np", "1"},
               {"other"});
    CHECK_MESSAGE(outcome.exit_code() == 0, outcome.err);
    CHECK_HAS(outcome.err, "each makes its own report");
    CHECK_HAS(outcome.out, "solver on 2 ranks");
    CHECK_HAS(outcome.out, "solver on 3 ranks");
  }
}

TEST_CASE_FIXTURE(SpreadReport, "spread: reports that fetch the same killed runs do not collide") {
  const Outcome outcome = run({"bash", "-c", R"(
    for round in {1..4}; do
      mkdir $round && cd $round
      for each in {1..3}; do "$0" run --quiet -- sh -c 'cat /dev/null; kill -9 $PPID'; done 2>/dev/null
      for each in {1..6}; do ("$0" report . >/dev/null || echo failed) & done
      wait; cd ..
    done)",
                               built("bin/shim_ctl")});
  CHECK_MESSAGE(outcome.out.empty(), outcome.err);
}

TEST_CASE_FIXTURE(SpreadReport, "spread: each host first brings its part of a killed job") {
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    Strings command = mpi.launcher(1);
    for (const int rank : {0, 1}) {
      make_directories(*this / "out");
      const Strings on_host{"env", "-C", "out",
                            format("XDG_STATE_HOME={}", (*this / format("state{}", rank)).string()),
                            built("bin/shim_ctl")};
      run(on_host + Strings{"run", "--", "sh", "-c", "cat /dev/null; kill -9 $PPID"},
          {"SLURM_JOB_ID=7", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=2",
           format("SLURM_PROCID={}", rank)});
      command = command + (rank == 0 ? Strings() : Strings{":", "-np", "1"}) + on_host +
                Strings{"report", ".", "--json"};
    }
    const Outcome outcome = run(command);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    CHECK(std::ranges::count(outcome.json()["processes"].items(), "cat /dev/null",
                             [](const Json& each) { return each["name"].string(); }) == 2);
  }
}

TEST_CASE_FIXTURE(SpreadReport,
                  "spread: a report that only one rank's script starts does without MPI") {
  write_small_job();
  const std::string alone = spread({}, {"job"}).out;
  for (const Mpi& mpi : installed_mpis()) {
    for (const char* start : {"\"$@\"; true", "/bin/true; exec \"$@\""}) {
      CAPTURE(mpi.name);
      CAPTURE(start);
      const Outcome outcome = spread(
          mpi.launcher(2) +
              Strings{"sh", "-c",
                      format("[ $OMPI_COMM_WORLD_RANK$PMI_RANK = 0 ] && exit; {}", start), "sh"},
          {"job"});
      CHECK(outcome.exit_code() == 0);
      CHECK_HAS(outcome.err, "this report is not spread over the job");
      check_same(outcome.out, alone);
    }
  }
}

TEST_CASE_FIXTURE(SpreadReport, "spread: a real run of hpcc, under each MPI") {
  const Path example = "/usr/share/doc/hpcc/examples/_hpccinf.txt";
  if (!is_present(example)) {
    skip("there is no hpcc");
    return;
  }
  shell(format("sed -e 's/^1000 /100 /' -e 's/^2\\( *Ps\\)/1\\1/' {} > hpccinf.txt",
               example.string()));
  for (const Mpi& recording : installed_mpis({"openmpi"})) {
    launch(recording, 2, {"hpcc"});
    for (const Mpi& mpi : installed_mpis()) {
      CAPTURE(mpi.name);
      const Json job = compare(mpi.launcher(3), {"out"})["mpi"]["jobs"].items().at(0);
      CHECK(job["matched_messages"].integer() > 1000);
    }
  }
}

}  // namespace shim::test
