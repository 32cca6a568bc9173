// One run from the many processes of an MPI job, however it is started and however it ends.
#include <algorithm>
#include <fstream>

#include "capture/reader/capture_index.hpp"
#include "capture/reader/run_reader.hpp"
#include "support/mpi.hpp"

namespace shim::test {
namespace {

class Job : public Profile {
 public:
  static Strings launcher() { return {built("bin/shim_ctl"), "run", "-o", "out", "--"}; }

  Outcome start_afresh(const Strings& command) const {
    std::filesystem::remove_all(*this / "out");
    return run(command);
  }

  std::vector<Path> runs() const { return list_directory(*this / "out", ""); }

  // The longest time by which a message is received before it is sent.
  int64_t worst_inversion_ns() const {
    std::map<uint64_t, int64_t> early_ns;
    RunReader(RunFolder::locate(*this / "out")).for_each([&](const shim_event& event) {
      for (const shim_message& message : std::span(event.messages, event.message_count)) {
        if (message.role == SHIM_MESSAGE_SENT || message.role == SHIM_MESSAGE_RECEIVED) {
          early_ns[message.id] += message.role == SHIM_MESSAGE_SENT
                                      ? event.start_ns
                                      : -event.start_ns - event.duration_ns;
        }
      }
      return true;
    });
    REQUIRE_FALSE(early_ns.empty());
    return std::ranges::max_element(early_ns, {}, [](const auto& entry) { return entry.second; })
        ->second;
  }
};

// Makes a capture look as if it were from another host, whose clock is off and runs fast.
void move_to_other_host(const Path& path, char host, int64_t offset_ns, double drift) {
  const capture::CaptureIndex index(path);
  capture::FileHeader header = index.header;
  const auto skew = [&, origin_ns = header.start.monotonic_ns](capture::Anchor& anchor) {
    const auto gained_ns =
        static_cast<int64_t>(drift * static_cast<double>(anchor.monotonic_ns - origin_ns));
    anchor.monotonic_ns += gained_ns;
    anchor.unix_ns += offset_ns + gained_ns;
  };
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  header.host_name = {host};
  skew(header.start);
  skew(header.exit);
  file.write(reinterpret_cast<const char*>(&header), sizeof header);
  capture::ChunkHeader chunk{};
  for (std::streamoff place = sizeof header;
       file.seekg(place).read(reinterpret_cast<char*>(&chunk), sizeof chunk);
       place += chunk.bytes) {
    skew(chunk.anchor);
    file.seekp(place).write(reinterpret_cast<const char*>(&chunk), sizeof chunk);
  }
}

}  // namespace

TEST_CASE_FIXTURE(
    Job, "mpi: a launcher inside mpirun, outside it, or none give one run and one summary") {
  write("config.json", R"({"GeneralSettings": {"values": {"outdir": "out"}}})");
  const Strings preload{"env", "LD_PRELOAD=" + built("lib/libshim.so").string(), "HABANA_PROFILE=1",
                        "HABANA_PROF_CONFIG=config.json"};
  for (const Mpi& mpi : installed_mpis()) {
    const Strings program{mpi.program("ring")};
    for (const Strings& command :
         {mpi.launcher(4) + launcher() + program, launcher() + mpi.launcher(4) + program,
          mpi.launcher(4) + preload + program}) {
      CAPTURE(join(command, " "));
      const Outcome outcome = start_afresh(command);
      CHECK(outcome.wait_status == 0);
      CHECK(outcome.out == "sum 6\n");
      CHECK(lines_with(outcome.err, "recorded in").size() == 1);
      REQUIRE(runs().size() == 1);
      CHECK(is_present(runs()[0] / "summary.txt"));
      CHECK(calls("MPI_Send") == 40);
    }
  }
}

TEST_CASE_FIXTURE(Job, "mpi: two jobs, and two runs within one job, keep apart") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    start_afresh(mpi.launcher(2) +
                 Strings{"sh", "-c", R"("$@" cat /dev/null; "$@" )" + mpi.program("ring"), "sh"} +
                 launcher());
    CHECK(calls("MPI_Send") == 20);
    run(mpi.launcher(3) + launcher() + Strings{mpi.program("ring")});
    CHECK(calls("MPI_Send") == 30);
    CHECK(runs().size() == 3);
  }
}

TEST_CASE_FIXTURE(Job,
                  "mpi: a job's second run is its newest, though a rank is late for the first") {
  // Rank 1 begins the first run after rank 0 has begun the second, which rank 0 ends last.
  write("early.sh", R"(ring=$1; shift
    "$@" true
    "$@" sh -c 'touch began; "$0"; until [ -e ended ]; do sleep 0.01; done' "$ring")");
  write("late.sh", R"(ring=$1; shift
    until [ -e began ]; do sleep 0.01; done
    "$@" true
    "$@" "$ring"
    touch ended)");
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const Strings arguments = Strings{mpi.program("ring")} + launcher();
    const Outcome outcome = run(mpi.launcher(1) + Strings{"sh", "early.sh"} + arguments +
                                Strings{":", "-np", "1", "sh", "late.sh"} + arguments);
    CHECK(outcome.wait_status == 0);
    CHECK(runs().size() == 2);
    CHECK(calls("MPI_Send") == 20);
  }
}

TEST_CASE_FIXTURE(Job, "mpi: a subset of the ranks gives a summary") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    // Not by three parts with ':' between them, on which mpirun of Open MPI 5.0.7 crashes.
    write("rank.sh",
          R"(case $OMPI_COMM_WORLD_RANK$PMI_RANK in 1|2) shift; exec "$@";; esac; exec "$1")");
    const Strings program{mpi.program("ring")};
    const Outcome outcome =
        start_afresh(mpi.launcher(4) + Strings{"sh", "rank.sh"} + program + launcher() + program);
    CHECK(outcome.wait_status == 0);
    CHECK(lines_with(outcome.err, "recorded in 2 processes").size() == 1);
    CHECK_HAS(outcome.err, "no record of ranks 0, 3");
    CHECK(calls("MPI_Send") == 20);
  }
}

TEST_CASE_FIXTURE(Job, "mpi: an aborted job keeps its status, and report finishes its run") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    const Outcome outcome =
        start_afresh(mpi.launcher(3) + launcher() + Strings{mpi.program("gives_up")});
    CHECK(outcome.exit_code() == 3);
    while (warnings().find("not over") !=
           std::string::npos) {  // mpirun need not wait for those it kills
    }
    CHECK(calls("MPI_Barrier") == 3);
    CHECK(calls("MPI_Abort") == 1);
    CHECK((function("MPI_Abort")["unfinished"] == Json(1) || mpi.may_return_from_abort()));
    CHECK(is_present(run_directory() / "summary.txt"));
  }
}

TEST_CASE_FIXTURE(Job, "mpi: filtered and failed calls are named in the summary") {
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const std::string summary =
        profile({"-p", "HostProfiler,FaultInjector", "--set",
                 "HostProfiler.functions=MPI_Send,MPI_Allreduce", "--set",
                 "FaultInjector.functions=MPI_Allreduce", "--set", "FaultInjector.fail_nth=1",
                 "--set", "FaultInjector.result=15"},
                mpi.launcher(2) + Strings{mpi.program("ring")})
            .err;
    CHECK_HAS(summary, "leaves out count as time outside MPI");
    CHECK_HAS(summary, "neither its start nor its end was recorded");
    CHECK_HAS(summary, "failed: 2 calls of MPI_Allreduce");
  }
}

TEST_CASE_FIXTURE(Job, "mpi: ranks that are never started leave nothing behind") {
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const Outcome outcome =
        run(mpi.launcher(2) + Strings{"env", "LD_PRELOAD=" + built("lib/libshim.so").string(),
                                      "HABANA_PROFILE=profile_api", mpi.program("ring")});
    CHECK(outcome.err.empty());
    CHECK_LACKS(shell("ls").out, "default_profiling");
  }
}

TEST_CASE_FIXTURE(Job, "mpi: a preloaded command that records nothing does not part the ranks") {
  write("config.json", R"({"GeneralSettings": {"values": {"outdir": "out", "apis": ["mpi"]}}})");
  // The first command of rank 1 ends once rank 0 is in the MPI program. Under timeout, it is a
  // child that records.
  write("rank.sh", R"(export LD_PRELOAD="$1" HABANA_PROFILE=1 HABANA_PROF_CONFIG=config.json
    [ "$PMI_RANK" = 0 ] || timeout 100 sh await.sh
    [ "$PMI_RANK" = 1 ] || until [ -e began ]; do :; done
    timeout 100 "$2")");
  write("await.sh", "touch began; until ls out/*/*.capture >/dev/null 2>&1; do sleep 0.01; done");
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const Outcome outcome = run(
        mpi.launcher(2) + Strings{"sh", "rank.sh", built("lib/libshim.so"), mpi.program("ring")});
    CHECK(outcome.wait_status == 0);
    CHECK(lines_with(outcome.err, "recorded in").size() == 1);
    CHECK(runs().size() == 1);
    CHECK(calls("MPI_Send") == 20);
  }
}

TEST_CASE_FIXTURE(Job, "mpi: skewed clocks of other hosts are aligned, and the error is stated") {
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    REQUIRE(start_afresh(mpi.launcher(3) + launcher() + Strings{mpi.program("ring")}).wait_status ==
            0);
    const auto first_exits = [this] {
      std::map<uint32_t, int64_t> by_pid;
      for (const Event& event : events("MPI_Allreduce")) {
        by_pid[event.pid] = event.start_ns + event.duration_ns;
      }
      return by_pid;
    };
    const auto truth = first_exits();
    CHECK(trust("clocks") == 1);
    move_to_other_host(captures().at(1), 'b', 11'000'000'000, 1e-4);
    move_to_other_host(captures().at(2), 'c', -7'000'000'000, -5e-5);

    CHECK(trust("clocks") == 3);
    CHECK_HAS(ctl({"report", "out"}).out, "the clocks of 3 hosts are aligned to about");
    const int64_t error_ns = trust("clock_error_ns");
    CHECK(worst_inversion_ns() <= 0);
    const auto aligned = first_exits();
    for (const auto& [pid, time_ns] : aligned) {
      const int64_t moved_ns =
          (time_ns - aligned.begin()->second) - (truth.at(pid) - truth.begin()->second);
      CHECK(std::abs(moved_ns) <= 2 * error_ns + 1000);
    }
  }
}

}  // namespace shim::test
