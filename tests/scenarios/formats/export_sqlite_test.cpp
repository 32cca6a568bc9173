// The database, as the sqlite3 program sees it.
#include "support/scripted_ranks.hpp"
#include "support/scripted_trace.hpp"

namespace shim::test {
namespace {

std::string ask(const Sandbox& sandbox, const std::string& query) {
  const Outcome outcome = sandbox.run({"sqlite3", "-nullvalue", "-", "a.db", query});
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  return outcome.out;
}

}  // namespace

TEST_CASE_FIXTURE(ScriptedTrace, "the database holds every kind of event") {
  add_sampler();
  process("north", 200, 1, 2);
  call("MPI_Wait", 500, 600,
       {.messages = {ScriptedRanks::received(9, 0, 64), ScriptedRanks::collective(5, 2)}});
  CHECK(write_as("sqlite", "a.db") == 14);
  CHECK(ask(*this, "pragma integrity_check; pragma foreign_key_check") == "ok\n");
  CHECK(ask(*this, "select * from functions where name not like 'a%'") ==
        "posix|outer|2|1301|701\nplugin|poll|8|700|700\nposix|write|3|350|350\n"
        "mpi|MPI_Wait|1|100|100\n");
  CHECK(ask(*this,
            "select c.name, c.start_ns, p.start_ns from events c join events p"
            " on p.id = c.parent_id order by 2") ==
        "write|1000|1000\nouter|1200|1000\nwrite|1300|1200\n");
  CHECK(ask(*this, "select name, device, track, work from events where simulated order by 1") ==
        "gemm|accel0|TPC 0|1\ngraph|accel0|Summary|0\nrelu|accel0|TPC 0|1\n");
  CHECK(ask(*this, "select value from run where key = 'simulated'") == "true\n");
  CHECK(ask(*this, "select start_ns, value from events where name = 'heap' order by 1") ==
        "1050|0.5\n1600|2.5\n");
  CHECK(ask(*this, "select type, start_ns, calls, unfinished from events where unfinished") ==
        "call|2001|1|1\ntotals|-|8|1\n");
  CHECK(ask(*this,
            "select arrows.name, a.name, b.name from arrows join events a on a.id = from_id"
            " join events b on b.id = to_id order by 3") ==
        "enqueue|write|gemm\nenqueue|write|relu\n");
  CHECK(ask(*this,
            "select host, rank, role, peer, tag, members, bytes from message"
            " join events on events.id = event_id") ==
        "north|1|received|0|0|-|64\nnorth|1|collective|-|-|2|8\n");
  CHECK(ask(*this, "select typeof(value), sum(value) from attribute where key = 'bytes'") ==
        "integer|40\n");
  const std::string odd = valid_utf8(kOddName) + "\n";
  CHECK(ask(*this, "select value from attribute where key = 'file'") == odd);
  CHECK(ask(*this, "select name from name where name like 'a%'") == odd);
}

TEST_CASE_FIXTURE(Profile, "a call whose caller is filtered out has no parent in the database") {
  write("a.json", R"([{"ph":"X","pid":1,"tid":1,"name":"step","ts":0,"dur":5},
    {"ph":"X","pid":1,"tid":1,"name":"work","ts":1,"dur":1},
    {"ph":"X","pid":1,"tid":1,"name":"kept","ts":10,"dur":5},
    {"ph":"X","pid":1,"tid":1,"name":"work","ts":11,"dur":1}])");
  REQUIRE(shell("shim_ctl export a.json --name '!step' --format sqlite -o - | cat > a.db")
              .wait_status == 0);
  CHECK(ask(*this,
            "select c.name, c.parent_id is null, p.name from events c left join events p"
            " on p.id = c.parent_id order by c.start_ns") == "work|1|-\nkept|1|-\nwork|0|kept\n");
}

TEST_CASE_FIXTURE(Profile, "the documented queries run on a recorded program") {
  succeed({}, {fixture("files")});
  REQUIRE(ctl({"export", "out", "--format", "sqlite", "-o", "a.db"}).wait_status == 0);
  CHECK(ask(*this, "select sum(calls) from functions") == format("{}\n", trust("calls")));
  const std::string page = read_text(source("docs/formats.md"));
  const size_t start = page.find("```sql\n") + strlen("```sql\n");
  CHECK_HAS(ask(*this, "\n" + page.substr(start, page.find("```", start) - start)), "posix|write|");
}

}  // namespace shim::test
