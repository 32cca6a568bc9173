// The report of real MPI jobs, against what their programs measured.
#include "support/mpi.hpp"
#include "support/scripted_ranks.hpp"

namespace shim::test {
namespace {

using Numbers = std::vector<int64_t>;

Json only_job(const Profile& run) {
  const Json jobs = run.report()["mpi"]["jobs"];
  REQUIRE(jobs.items().size() == 1);
  return jobs.items().front();
}

// Between a program's reading of the clock and ours, it may lose its core for a while.
doctest::Approx about(double ns) { return doctest::Approx(ns).epsilon(0.2); }

}  // namespace

TEST_CASE_FIXTURE(Profile, "the stencil's planted slow rank is the straggler") {
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    const Outcome outcome = succeed(
        {}, mpi.launcher(4) + Strings{built("examples/mpi/stencil_openmpi"), "--slow-rank", "2"});
    std::map<int, double> computed_ns;
    for (const std::string& line : lines_with(outcome.out, "computed for")) {
      const Strings words = split(line, ' ');
      computed_ns[std::stoi(words.at(1))] = std::stod(words.at(4)) * 1e6;
    }
    REQUIRE(computed_ns.size() == 4);
    const Json job = only_job(*this);
    CHECK(job["straggler"]["rank"].integer() == 2);
    CHECK(job["ranks"].items().at(2)["outside_ns"].number() == about(computed_ns[2]));
    // With fewer cores than ranks, part of it passes while the others wait for a core.
    const double lead_ns = 3 * computed_ns[2] - computed_ns[0] - computed_ns[1] - computed_ns[3];
    CHECK(job["straggler"]["lost_ns"].number() > lead_ns / 4);
    CHECK(job["straggler"]["lost_ns"].number() < lead_ns * 1.2);
    CHECK(column(job["pairs"], "from") == Numbers{0, 1, 1, 2, 2, 3});
    CHECK(column(job["pairs"], "to") == Numbers{1, 0, 2, 1, 3, 2});
    CHECK(column(job["pairs"], "bytes") == Numbers(6, 40LL * 1024 * 8));
    CHECK_HAS(outcome.err, "straggler: rank 2");
    CHECK_HAS(outcome.err, "1.88 MiB sent in 240 messages");
    CHECK_HAS(ctl({"report", "out", "--show", "mpi"}).out,
              "from 1                     320 KiB        -  320 KiB        -");
    CHECK_LACKS(outcome.err, "  MPI: ");
  }
}

TEST_CASE("a planted wait is reported under its kind") {
  const std::map<std::string, std::pair<std::string, std::string>> acts{
      {"sender", {"late_sender_ns", "MPI_Recv"}},
      {"probe", {"late_sender_ns", "MPI_Probe"}},
      {"receiver", {"late_receiver_ns", "MPI_Ssend"}},
      {"barrier", {"all_to_all_ns", "MPI_Barrier"}},
      {"broadcast", {"late_broadcast_ns", "MPI_Bcast"}},
      {"reduce", {"early_reduce_ns", "MPI_Reduce"}}};
  const std::vector<Mpi> mpis = installed_mpis();
  // The MPIs take turns: the kinds differ only in the report.
  size_t turn = 0;
  for (auto act = acts.begin(); act != acts.end() && !mpis.empty(); ++act) {
    const Mpi& mpi = mpis[turn++ % mpis.size()];
    const auto& [kind, function] = act->second;
    INFO(mpi.name, " ", act->first);
    Profile run;
    std::map<int64_t, Json> times;
    for (const std::string& line :
         lines_with(run.succeed({}, mpi.launcher(2) + Strings{mpi.program("late"), act->first}).out,
                    "[")) {
      times[json_of(line).items().at(0).integer()] = json_of(line);
    }
    const auto entered_ns = [&](int rank) { return times.at(rank).items().at(1).integer(); };
    const Json job = only_job(run);
    const Json wait = job["waits"][kind];
    CHECK(wait.number() == about(static_cast<double>(entered_ns(1) - entered_ns(0))));
    CHECK(job["waits"]["total_ns"].number() == about(wait.number()));
    CHECK(job["ranks"].items().at(0)["waits"][kind] == wait);
    CHECK(named(job["functions"], function)["waits"][kind] == wait);
    CHECK(job["straggler"]["rank"].integer() == 1);
  }
}

TEST_CASE_FIXTURE(Profile, "a subset of ranks gives a report without invented waits") {
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    succeed({}, mpi.launcher(4) + Strings{mpi.program("ring")});
    const Json whole = only_job(*this);
    CHECK(whole["matched_messages"].integer() == 40);
    for (const Path& capture : captures()) {
      const Json part = ctl({"report", capture, "--json"}).json()["mpi"]["jobs"];
      if (!part.items().empty() && column(part.items().front()["ranks"], "rank").at(0) % 2 == 1) {
        std::filesystem::remove(capture);
      }
    }
    const Json job = only_job(*this);
    CHECK(column(job["ranks"], "rank") == Numbers{0, 2});
    CHECK(job["waits"]["total_ns"].integer() == 0);
    CHECK(job["pairs"] == whole["pairs"]);
    CHECK(column(job["pairs"], "bytes") == Numbers(4, 4000));
    const std::string text = ctl({"report", "out"}).out;
    CHECK_HAS(text, "MPI: no record of ranks 1, 3; the figures are of 2 of the 4 ranks");
    CHECK_HAS(text, "20 unmatched sends, 20 unmatched receives, 1 incomplete collective");
  }
}

TEST_CASE("an aborted job's report says which rank was where") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    Profile run;
    const Outcome outcome =
        run.profile({}, mpi.launcher(3) + Strings{mpi.program("late"), "abort"});
    CHECK(outcome.exit_code() != 0);
    CHECK_HAS(outcome.err, mpi.may_return_from_abort()
                               ? "ranks 0, 2 in MPI_Barrier"
                               : "last seen: rank 1 in MPI_Abort; ranks 0, 2 in MPI_Barrier");
    CHECK(only_job(run)["waits"]["total_ns"].integer() == 0);
  }
}

TEST_CASE_FIXTURE(Profile, "totals give each rank's time in MPI, and say what they lack") {
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const Outcome outcome =
        succeed({"-t", "totals"}, mpi.launcher(2) + Strings{mpi.program("late"), "barrier"});
    const Json job = only_job(*this);
    CHECK(job["in_mpi"]["max_rank"].integer() == 0);
    CHECK(named(job["functions"], "MPI_Barrier")["calls"].integer() == 2);
    CHECK_FALSE(job.has("waits"));
    CHECK_FALSE(job.has("load_balance"));
    CHECK_HAS(outcome.err, "totals give no elapsed time");
    CHECK_LACKS(outcome.err, "  MPI: ");
  }
}

TEST_CASE_FIXTURE(Profile, "a script's two MPI jobs are reported apart") {
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    const Strings job = mpi.launcher(2) + Strings{mpi.program("ring")};
    const Outcome outcome = succeed({}, Strings{"sh", "-c", R"("$@" && "$@")", "sh"} + job);
    CHECK(column(report()["mpi"]["jobs"], "matched_messages") == Numbers{20, 20});
    CHECK_HAS(outcome.err, "MPI job 1 of 2");
    CHECK_HAS(outcome.err, "MPI job 2 of 2");
  }
}

TEST_CASE_FIXTURE(Profile, "a run without MPI has no MPI part") {
  CHECK_LACKS(succeed({}, {"cat", "/dev/null"}).err, "MPI");
  CHECK_FALSE(report().has("mpi"));
}

}  // namespace shim::test
