// Which variables make the ranks one run. tests/cluster/run.sh has the real launchers.
#include <sched.h>

#include <algorithm>
#include <thread>

#include "loader/job.hpp"
#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Profile, "mpi: a launcher within a Slurm step names the job and its ranks") {
  // All ranks of a host inherit these from their launcher's proxy, which is a task of the step.
  const Strings step{"SLURM_JOB_ID=7", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=2",
                     "SLURM_PROCID=0"};
  const Strings pmix{"PMIX_NAMESPACE=slurm.pmix.7.0", "PMIX_RANK=0"};
  const Strings intel{"I_MPI_HYDRA_UUID=de620000-5aaf-82ba-fb63-06006afa4038"};
  for (const Strings& variables : {intel, intel + step, intel + step + pmix, step}) {
    CAPTURE(join(variables, " "));
    std::filesystem::remove_all(*this / "out");
    for (const char* rank : {"PMI_RANK=2", "PMI_RANK=0", "PMI_RANK=1"}) {
      succeed({}, {"cat", "/dev/null"}, variables + Strings{rank, "PMI_SIZE=3"});
    }
    CHECK(list_directory(*this / "out", "").size() == 1);
    CHECK(captures().size() == 3);
  }
}

TEST_CASE_FIXTURE(Sandbox, "mpi: the last rank gets the CPUs of the others, and no more") {
  const Path folder = *this / "run";
  std::filesystem::create_directories(folder / "launchers");
  cpu_set_t usable;
  REQUIRE(sched_getaffinity(0, sizeof usable, &usable) == 0);
  std::vector<size_t> cpus;
  for (size_t cpu = 0; cpu < CPU_SETSIZE && cpus.size() < 2; ++cpu) {
    if (CPU_ISSET(cpu, &usable)) {
      cpus.push_back(cpu);
    }
  }
  // Returns how many CPUs it has in the end.
  const auto end_on = [&](size_t cpu, bool is_last) {
    cpu_set_t own{};
    CPU_SET(cpu, &own);
    std::thread([&] {
      sched_setaffinity(0, sizeof own, &own);
      offer_cpus(folder);
      if (is_last) {
        take_offered_cpus(folder);
      }
      sched_getaffinity(0, sizeof own, &own);
    }).join();
    return static_cast<size_t>(CPU_COUNT(&own));
  };
  CHECK(end_on(cpus.front(), false) == 1);
  CHECK(end_on(cpus.back(), true) == cpus.size());
  CHECK(end_on(cpus.back(), true) == 1);
}

TEST_CASE_FIXTURE(Profile, "mpi: hosts that deliver their parts at the same moment lose none") {
  // Each rank has a state folder of its own, on another disk. Rank 0 has much to copy, and rank 1
  // ends once that has begun.
  write("0.sh",
        R"(cat /dev/null; cd $XDG_STATE_HOME/shim/*job*; mkdir x; seq -f x/%g 5000 | xargs touch)");
  write("1.sh", "cat /dev/null; until set -- *job*; [ -e $1 ]; do :; done");
  const Outcome outcome = shell(R"(state=$(mktemp -d -p /dev/shm) && mkdir out && cd out || exit
    for rank in 0 1; do
      mkdir $state/$rank
      XDG_STATE_HOME=$state/$rank SLURM_PROCID=$rank shim_ctl run -- sh ../$rank.sh &
    done
    wait
    rm -r $state)",
                                {"SLURM_JOB_ID=7", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=2"});
  CHECK(outcome.wait_status == 0);
  CHECK_LACKS(outcome.err, "the run stays in");
  REQUIRE(list_directory(*this / "out", "").size() == 1);
  CHECK(std::ranges::count(report()["processes"].items(), "cat /dev/null",
                           [](const Json& each) { return each["name"].string(); }) == 2);
}

}  // namespace shim::test
