// A program with a planted problem gets that finding first, and a healthy one gets none.
#include "support/scripted_calls.hpp"
#include "support/scripted_ranks.hpp"

namespace shim::test {
namespace {

TEST_CASE_FIXTURE(Profile, "advice: each wasteful way of using a file is the first finding") {
  for (const auto& [habit, id, evidence] : std::vector<std::array<std::string, 3>>{
           {"writes", "tiny-writes", "50,000 calls of write on "},
           {"flushes", "tiny-writes", "records.txt, 16 B each, took"},
           {"reads", "tiny-reads", "100,000 calls of read on "},
           {"lookups", "failed-lookups", "/no/such/settings was tried 50,000 times"}}) {
    const Outcome outcome =
        succeed({"--set", "GeneralSettings.timeline.max_events=0"}, {fixture("habits"), habit});
    const Json advice = report()["advice"];
    REQUIRE(rows_of(advice, {"id"}) == Strings{id});
    const Json& finding = advice.items().front();
    CHECK_HAS(join(finding["evidence"].strings(), "\n"), evidence);
    CHECK_HAS(outcome.err, "\n1. " + finding["title"].string());
    CHECK_WHETHER_HAS(finding["evidence"].strings().at(0), "in 'save'", habit != "reads");
  }
}

TEST_CASE_FIXTURE(Profile, "advice: healthy programs get none") {
  for (const Strings& program :
       {Strings{fixture("habits"), "good"},
        Strings{"dd", "if=/dev/zero", "of=/dev/null", "bs=64K", "count=5000"},
        Strings{"tar", "cf", "sdk.tar", "-C", source(""), "sdk"}}) {
    CHECK_LACKS(succeed({}, program).err, "at stake");
    CHECK(report()["advice"] == Json(Json::Array()));
  }
  CHECK_HAS(ctl({"report", "out", "--show", "advice"}).out, "no advice");
}

TEST_CASE_FIXTURE(Profile,
                  "advice: a run that its calls do not explain is pointed to the sampler") {
  const Strings program{"sh", "-c", "echo; sleep 1"};
  CHECK_HAS(succeed({}, program).err, "of the run; to see the program's own CPU time");
  CHECK_LACKS(ctl({"report", "out", "--name", "write"}).out, "hotspots");
  CHECK_LACKS(succeed({}, {"bash", "-c", "read line < <(sleep 1; echo)"}).err, "hotspots");
}

// 1,000 syncs and 2,000 writes of 10 bytes, and then nothing up to `end_ns`.
void script_journal(ScriptedRanks& run, int64_t sync_ns, int64_t write_ns, int64_t end_ns) {
  run.rank(-1, 0);
  int64_t now = 0;
  const auto call = [&](const char* name, int64_t length_ns, int64_t bytes) {
    run.give_next_calls({{"file", "/data/journal", 0}, {"bytes", nullptr, bytes}});
    run.call(name, now, now + length_ns);
    now += length_ns;
  };
  for (int round = 0; round < 1000; ++round) {
    call("write", write_ns, 10);
    call("write", write_ns, 10);
    call("fsync", sync_ns, 0);
  }
  run.give_next_calls({});
  run.call("close", end_ns, end_ns);
}

Strings findings_of(int64_t sync_ns, int64_t write_ns, int64_t end_ns) {
  ScriptedRanks run;
  script_journal(run, sync_ns, write_ns, end_ns);
  return rows_of(run.report({"--json"}).json()["advice"], {"id", "stake_ns"});
}

TEST_CASE("advice: findings are ranked by the time at stake, and slight ones are left out") {
  CHECK(findings_of(100'000, 10'000, 200'000'000) ==
        Strings{"frequent-fsync 99900", "tiny-writes 19990"});
  CHECK(findings_of(10'000, 10'000, 200'000'000) ==
        Strings{"tiny-writes 19990", "frequent-fsync 9990"});
  CHECK(findings_of(100'000, 10'000, 2'000'000'000) == Strings{"frequent-fsync 99900"});
  CHECK(findings_of(100, 100, 1'000'000).empty());
}

TEST_CASE_FIXTURE(ScriptedRanks, "advice: a straggler's stake is its lead over the mean") {
  constexpr int64_t kMs = 1'000'000;
  for (int32_t number = 0; number < 4; ++number) {
    rank(number, 4);
    call("MPI_Init", 0, 0);
    call("MPI_Barrier", (number == 2 ? 500 : 100) * kMs, 500 * kMs, {collective(1, 4)});
    call("MPI_Finalize", 500 * kMs, 500 * kMs);
  }
  const Json advice = report({"--json"}).json()["advice"];
  CHECK(rows_of(advice, {"id", "stake_ns"}) == Strings{"load-imbalance 300000"});
  CHECK_HAS(advice.items().at(0)["evidence"].strings().at(0), "rank 2 spends 500 ms");
}

}  // namespace
}  // namespace shim::test
