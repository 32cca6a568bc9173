// The protobuf trace, as Perfetto's trace processor sees it.
#include "support/scripted_ranks.hpp"
#include "support/scripted_trace.hpp"

namespace shim::test {
namespace {

// Each query's one value. Empty without the tool.
Strings ask_perfetto(const Sandbox& sandbox, Strings queries) {
  const Path tool = perfetto_query(sandbox);
  if (tool.empty()) {
    return {};
  }
  queries.emplace_back("select count(*) from stats where severity != 'info' and value > 0");
  for (std::string& query : queries) {
    query = format("select ({}) as answer", query);
  }
  const Outcome outcome = sandbox.run(Strings{"bash", tool, "a.pftrace"} + queries,
                                      {"XDG_CACHE_HOME=" + built("cache").string()});
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  Strings answers = split(outcome.out, '\n');
  std::erase(answers, "answer");
  REQUIRE_MESSAGE(answers.size() == queries.size(), outcome.out);
  CHECK(answers.back() == "0");
  answers.pop_back();
  return answers;
}

}  // namespace

TEST_CASE_FIXTURE(ScriptedTrace, "Perfetto reads every kind of event from the protobuf") {
  add_sampler();
  process("north", 200, 0, 2);
  call("MPI_Send", 500, 600, {{}, {{9, nullptr}}, {ScriptedRanks::sent(9, 1, 64)}});
  call("too late", 900, 950, {.flows = {{10, nullptr}}});
  process("south", 200, 1, 2);
  call("MPI_Recv", 100, 700, {{}, {{9, "message"}, {10, "data"}, {11, "data"}}, {}});
  CHECK(write_as("perfetto", "a.pftrace") == 15);
  const Strings answers = ask_perfetto(
      *this,
      {("select group_concat(text, ' ') from (select name || '@' || ts || '+' || dur || '/' || "
        "depth"
        " as text from slice where name in ('outer', 'write', 'gemm', 'relu') order by ts, depth)"),
       "select count(*) from slice",
       ("select group_concat(text, ' ') from (select min(a.name, b.name) || '-' ||"
        " max(a.name, b.name) as text from flow join slice a on a.id = slice_out"
        " join slice b on b.id = slice_in order by 1)"),
       ("select group_concat(name || '@' || ts || '=' || value, ' ') from counter"
        " join process_counter_track t on t.id = track_id"),
       ("select group_concat(distinct p.name) from slice join thread_track t on t.id = track_id"
        " join thread using (utid) join process p using (upid) where slice.name = 'gemm'"),
       ("select count(distinct upid) from slice join thread_track t on t.id = track_id"
        " join thread using (utid)"),
       ("select replace(name, char(10), '|') from slice"
        " where extract_arg(arg_set_id, 'debug.unfinished')"),
       ("select extract_arg(arg_set_id, 'debug.bytes') || replace(extract_arg(arg_set_id,"
        " 'debug.file'), char(10), '|') from slice where name = 'write' and ts = 1000"),
       ("select extract_arg(arg_set_id, 'debug.messages[0].bytes') from slice"
        " where name = 'MPI_Send'"),
       "select str_value from metadata where name = 'cr-simulated'"});
  const std::string odd = "a\"b;\\ => <c>'); DROP TABLE event;|\uFFFD 7";
  if (!answers.empty()) {
    CHECK(answers == Strings{("write@0+50/0 outer@1000+1001/0 write@1000+200/1 gemm@1100+400/0 "
                              "outer@1200+300/1 relu@1300+400/0 write@1300+100/2"),
                             "13", "MPI_Recv-MPI_Send gemm-write relu-write",
                             "heap@1050=0.5 heap@1600=2.5", "accel0 (Gaudi2, simulated, pid 100)",
                             "5", odd, "10" + odd, "64", "true"});
  }
}

TEST_CASE_FIXTURE(Sandbox, "a Kineto trace has the same slices and arrows in Perfetto and SQLite") {
  const Path input = shared_file("data/traces/alexnet.json.gz");
  if (input.empty()) {
    return;
  }
  REQUIRE(ctl({"export", input, "--format", "perfetto", "-o", "a.pftrace"}).wait_status == 0);
  REQUIRE(ctl({"export", input, "--format", "sqlite", "-o", "a.db"}).wait_status == 0);
  const Strings answers = ask_perfetto(
      *this, {"select count(*) from slice", "select sum(dur) from slice",
              "select sum(depth) from slice where dur > 0", "select count(*) from flow"});
  const Outcome expected =
      run({"sqlite3", "a.db", "select count(*) from event where type != 'counter'",
           "select sum(duration_ns) from event",
           "select sum(depth) from event where duration_ns > 0", "select count(*) from arrows"});
  if (!answers.empty()) {
    CHECK(answers == split(expected.out, '\n'));
    CHECK(answers.back() != "0");
  }
}

}  // namespace shim::test
