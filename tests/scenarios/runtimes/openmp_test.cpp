// OpenMP through OMPT, and its analysis.
#include "support/mpi.hpp"
#include "support/runtimes.hpp"

namespace shim::test {
namespace {

constexpr int64_t kMs = 1'000'000;

class OpenMp : public Runtimes {
 public:
  // Waiting threads sleep, and so leave the machine to other tests.
  Outcome record(const std::string& scenario, const std::string& teams = program("teams")) {
    return succeed({"-t", "openmp"}, {teams, scenario}, {"OMP_WAIT_POLICY=passive"});
  }

  Json finding(const std::string& id) const { return row(report()["advice"], "id", id); }

  // Empty if clang or its libomp is absent.
  std::string build_with_clang() const {
    if (shell("echo 'int main() {}' | clang -fopenmp -include omp.h -xc - -o empty").exit_code() !=
        0) {
      skip("there is no clang with libomp");
      return "";
    }
    const Outcome built =
        shell(format("clang -g -O1 -D_GNU_SOURCE -fopenmp -fopenmp-version=51 '{}' -o teams",
                     source("tests/fixtures/runtimes/teams.c").string()));
    REQUIRE_MESSAGE(built.exit_code() == 0, built.err);
    return *this / "teams";
  }

  void check_tour(const std::string& out) const {
    CHECK(out == "464\n");
    CHECK(trust("unfinished_calls") == 0);
    CHECK(calls("omp parallel") == 3);
    CHECK(calls("omp implicit task") == 6);
    CHECK(calls("omp taskwait") == 88);
    CHECK(calls("omp ordered") == 4);
    CHECK(events("omp lock").size() == 2);
    const Json openmp = report()["openmp"];
    CHECK(openmp["runs"] == Json(1));
    CHECK(openmp["regions"].items().size() == 2);
    CHECK(row(openmp["constructs"], "name", "task " + place("teams.c", "shared(right)"))["calls"] ==
          Json(88));
    // The parts of the threads' time make up the whole.
    int64_t parts_ns = 0;
    for (const char* key :
         {"work_ns", "barrier_wait_ns", "task_wait_ns", "lock_wait_ns", "startup_ns"}) {
      parts_ns += openmp[key].integer();
    }
    CHECK(parts_ns == 2 * openmp["total_ns"].integer());
  }
};

}  // namespace

TEST_CASE_FIXTURE(OpenMp, "a program built with GCC keeps libgomp until OpenMP is asked for") {
  if (!has("teams")) {
    return;
  }
  const Outcome usual = succeed({}, {program("teams"), "tour"}, {"LD_DEBUG=files"});
  CHECK_HAS(usual.err, "a program built with GCC needs '-t openmp'");
  CHECK_LACKS(usual.err, "file=libomp");
  CHECK(warnings().empty());
  CHECK_LACKS(succeed({"-p", "Sampler"}, {program("teams"), "tour"}).err, "needs '-t openmp'");
  check_tour(record("tour").out);
  check_tour(succeed({"--api", "openmp"}, {program("teams"), "tour"}).out);
  check_tour(run({program("teams"), "tour"}, preloaded("openmp")).out);
}

TEST_CASE_FIXTURE(OpenMp, "a program built with clang is recorded as it is") {
  const std::string teams = has("teams") ? build_with_clang() : "";
  if (teams.empty()) {
    return;
  }
  check_tour(succeed({}, {teams, "tour"}).out);
  CHECK(calls("omp sections") == 2);
  record("loops", teams);
  CHECK(finding("openmp-imbalance")["title"].string() ==
        format("The loop at {} gives threads unequal work", place("teams.c", "skewed loop")));
  CHECK_HAS(succeed({}, {teams, "tour"}, {"OMP_TOOL_LIBRARIES=libmine.so"}).err,
            "OMP_TOOL_LIBRARIES names another tool");
  CHECK(events("omp parallel").empty());
}

TEST_CASE_FIXTURE(OpenMp, "libgomp is replaced in a library that is loaded later") {
  if (has("teams")) {
    const std::string script =
        format("import ctypes; ctypes.CDLL('{}').run(b'tour')", program("libteams_module.so"));
    check_tour(succeed({"-t", "openmp"}, {"/usr/bin/python3", "-c", script}).out);
  }
}

TEST_CASE_FIXTURE(OpenMp, "libgomp stays if libomp lacks a function that the program needs") {
  if (has("offload")) {
    CHECK(succeed({"-t", "openmp"}, {program("offload")}).out == "2\n");
    CHECK_HAS(warnings(), "offload needs GOMP_target_ext, which LLVM's libomp lacks");
  }
}

TEST_CASE_FIXTURE(OpenMp, "libgomp stays if libomp cannot be loaded") {
  if (!has("teams")) {
    return;
  }
  for (const char* soname : {"libomp.so.5", "libomp.so", "libiomp5.so"}) {
    write(Path("broken") / soname, "");
  }
  const Strings variables{"LD_LIBRARY_PATH=" + (*this / "broken").string()};
  CHECK(succeed({"-t", "openmp"}, {program("teams"), "tour"}, variables).out == "464\n");
  CHECK_HAS(warnings(), "LLVM's libomp is not found to take its place; install it");
}

TEST_CASE_FIXTURE(OpenMp, "threads that are bound keep all their CPUs under libomp") {
  if (has("teams")) {
    const Strings cpus{program("teams"), "cpus"};
    CHECK(succeed({"-t", "openmp"}, cpus, {"OMP_PROC_BIND=true"}).out == run(cpus).out);
  }
}

TEST_CASE_FIXTURE(OpenMp,
                  "planted imbalance is found with its line, and a balanced loop has none") {
  if (!has("teams")) {
    return;
  }
  record("plain");
  const std::string loop = place("teams.c", "plain loop");
  CHECK_HAS(finding("openmp-imbalance")["title"].string(), loop);
  CHECK_HAS(finding("openmp-imbalance")["evidence"].strings().at(0), "number 1");
  CHECK(check(format(
            R"({{"metric": "openmp.regions[{}].imbalance_ns", "min": "100 ms", "max": "300 ms"}})",
            loop)) == 0);
  CHECK(check(R"({"metric": "advice[openmp-imbalance]", "absent": true})") == 1);

  record("balanced");
  CHECK(check(R"({"metric": "advice[openmp-imbalance]", "absent": true})") == 0);
  CHECK(report()["openmp"]["efficiency"].number() > 0.8);
}

TEST_CASE_FIXTURE(OpenMp, "of two loops the uneven one is blamed, and serial time is no wait") {
  if (!has("teams")) {
    return;
  }
  record("loops");
  CHECK_HAS(finding("openmp-imbalance")["title"].string(), place("teams.c", "skewed loop", 1));
  const Json region = row(report()["openmp"]["regions"], "name", place("teams.c", "both loops"));
  CHECK(region["runs"] == Json(3));
  CHECK(region["function"] == Json("loops"));
  CHECK(region["barrier_wait_ns"].integer() > 450 * kMs);
  const std::vector<Event> regions = events("omp parallel");
  for (const Event& task : events("omp implicit task")) {
    CHECK(std::ranges::any_of(regions, [&task](const Event& each) {
      return task.start_ns >= each.start_ns &&
             task.start_ns + task.duration_ns <= each.start_ns + each.duration_ns;
    }));
  }
}

TEST_CASE_FIXTURE(OpenMp, "tasks that run at a barrier are work") {
  if (has("teams")) {
    record("tasks");
    const Json openmp = report()["openmp"];
    CHECK(openmp["work_ns"].integer() >= 800 * kMs);
    CHECK(row(openmp["constructs"], "construct", "task")["calls"] == Json(4));
    CHECK(row(openmp["constructs"], "construct", "task")["function"] == Json("tasks"));
  }
}

TEST_CASE_FIXTURE(OpenMp, "a serial block and a critical section are told from imbalance") {
  if (!has("teams")) {
    return;
  }
  record("serial");
  CHECK(finding("openmp-serial-part")["stake_ns"].integer() > 100 * kMs);
  record("critical");
  CHECK_HAS(finding("lock-contention")["title"].string(), place("teams.c", "contended"));
  CHECK(report()["openmp"]["lock_wait_ns"].integer() > 100 * kMs);
}

TEST_CASE_FIXTURE(OpenMp, "too few CPUs and too short regions are findings") {
  if (!has("teams")) {
    return;
  }
  const auto on_one_cpu = [this](const char* scenario) {
    succeed({"-t", "openmp"},
            {"taskset", "-c", std::to_string(sched_getcpu()), program("teams"), scenario},
            {"OMP_WAIT_POLICY=passive"});
  };
  on_one_cpu("compute-both");
  CHECK(finding("openmp-too-few-cpus")["evidence"].strings() ==
        Strings{"2 threads may run on only 1 CPU"});
  on_one_cpu("short");
  CHECK_HAS(finding("openmp-overhead")["evidence"].strings().at(0), "5,000 times, a thread works");
}

TEST_CASE_FIXTURE(OpenMp, "totals count OpenMP's constructs, and say what they cannot give") {
  if (has("teams")) {
    CHECK_HAS(succeed({"-t", "totals", "--api", "openmp"}, {program("teams"), "tour"}).err,
              "those need a full trace");
    CHECK(calls("omp parallel") == 3);
    CHECK(calls("omp lock") == 2);
  }
}

TEST_CASE_FIXTURE(OpenMp, "the hybrid example has MPI and OpenMP on one screen") {
  for (const Mpi& mpi : has("teams") ? installed_mpis({"openmpi"}) : std::vector<Mpi>()) {
    const Outcome outcome = succeed(
        {"-t", "openmp"}, mpi.launcher(2) + Strings{built("examples/mpi/hybrid_" + mpi.name)},
        {"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"});
    CHECK_HAS(outcome.err, "OpenMP: 2 threads for");
    CHECK_HAS(outcome.err, "MPI: hybrid_openmpi on 2 ranks");
    CHECK(std::ranges::count(outcome.err, '\n') <= 50);
    const Json region = report()["openmp"]["regions"].items().at(0);
    CHECK(region["function"] == Json("compute_forces"));
    CHECK(region["processes"] == Json(2));
    CHECK(region["runs"] == Json(20));
  }
}

}  // namespace shim::test
