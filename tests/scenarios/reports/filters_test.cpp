// Narrowing a stored run by time, rank, thread, name and duration.
#include <random>

#include "support/scripted_calls.hpp"
#include "support/scripted_ranks.hpp"

namespace shim::test {
namespace {

void script_nest(ScriptedCalls& trace) {
  trace.call("outer", 0, 100);
  trace.call("inner", 20, 60);
  trace.call("leaf", 30, 32);
  trace.call("inner", 70, 90);
  trace.call("other", 10, 50, 2);
}

Strings functions_with(const Strings& flags) {
  ScriptedCalls trace;
  script_nest(trace);
  return rows_of(trace.report(flags)["functions"], {"name", "calls", "total_ns", "self_ns"});
}

// Fills a stretch with calls that nest.
void script_at_random(ScriptedCalls& trace, std::mt19937& random, int64_t from, int64_t to) {
  for (int64_t start = from + 1; start + 2 < to;) {
    const int64_t end = std::uniform_int_distribution<int64_t>(start + 1, to - 1)(random);
    trace.call(std::string(1, static_cast<char>('a' + random() % 4)), start, end);
    script_at_random(trace, random, start, end);
    start = end + 1;
  }
}

TEST_CASE("filters: a window cuts the calls that cross its ends") {
  CHECK(functions_with({"--from", "40us", "--to", "0.075ms"}) ==
        Strings{"outer 1 35 10", "inner 2 25 25", "other 1 10 10"});
  CHECK(functions_with({"--from", "60 us"}) == Strings{"outer 1 40 20", "inner 1 20 20"});
  CHECK(functions_with({"--from", "1s"}).empty());
}

TEST_CASE("filters: the times in two windows add up to those of the whole") {
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases each time
  ScriptedCalls trace;
  script_at_random(trace, random, 0, 500);
  const auto add_times = [&trace](const Strings& flags, Json& sums) {
    const Json report = trace.report(flags);
    for (const Json& row : report["functions"].items()) {
      for (const char* key : {"total_ns", "self_ns"}) {
        Json& sum = sums.member(row["name"].string() + key);
        sum = sum.integer() + row[key].integer();
      }
    }
  };
  Json whole = Json::Object();
  add_times({}, whole);
  for (int round = 0; round < 5; ++round) {
    const std::string border = format("{}ns", 1 + random() % 490'000);
    Json parts = Json::Object();
    add_times({"--to", border}, parts);
    add_times({"--from", border}, parts);
    for (const Json::Member& sum : whole.members()) {
      CHECK(parts[sum.key] == sum.value);
    }
  }
}

TEST_CASE("filters: by name, thread and duration") {
  CHECK(functions_with({"--name", "*er,!o*"}) == Strings{"inner 2 60 58"});
  CHECK(functions_with({"--thread", "2"}) == Strings{"other 1 40 40"});
  CHECK(functions_with({"--min-duration", "40us", "--thread", "!2"}) ==
        Strings{"outer 1 100 40", "inner 1 40 38"});
  CHECK(functions_with({"--name", "outer", "--to", "50us"}) == Strings{"outer 1 50 20"});

  ScriptedCalls trace;
  script_nest(trace);
  const Json report = trace.report({"--name", "leaf"});
  CHECK(rows_of(report["paths"], {"name", "calls"}) == Strings{"outer 0", "inner 0", "leaf 1"});
  CHECK_FALSE(report.has("advice"));
  CHECK_HAS(trace.ask({"report"}, {"--name", "l*"}).out, "only what passes --name 'l*'");
}

TEST_CASE_FIXTURE(ScriptedRanks, "filters: by rank") {
  for (int32_t number = 0; number < 4; ++number) {
    rank(number, 4);
    call("MPI_Barrier", 0, int64_t{100} << number);
  }
  const Json result = report({"--rank", "0,2-3", "--json"}).json();
  CHECK(column(result["mpi"]["jobs"].items().at(0)["ranks"], "rank") ==
        std::vector<int64_t>{0, 2, 3});
  CHECK(column(result["functions"], "total_ns") == std::vector<int64_t>{1300});
  CHECK(result["mpi"]["warnings"].items().empty());  // or 'check --rank' could never pass
  CHECK_HAS(report({"--from", "1s"}).out, "no call passes --from 1s");
  const Outcome absent = ctl({"report", ".", "--rank", "4"});
  CHECK(absent.exit_code() == 1);
  CHECK_HAS(absent.err, "no such rank; its lowest is 0 and its highest 3");
}

TEST_CASE_FIXTURE(Profile, "filters: exports and archives hold only what passes") {
  succeed({}, {"dd", "if=/dev/zero", "of=out.bin", "bs=100", "count=3"});
  CHECK(split(ctl({"export", "out", "--name", "write", "--format", "csv", "-o", "-"}).out, '\n')
            .size() == 4);
  ctl({"export", "out", "--name", "read", "--format", "hltv", "-o", "part.hltv"});
  CHECK(rows_of(ctl({"report", "part.hltv", "--json"}).json()["functions"], {"name", "calls"}) ==
        Strings{"read 3"});
}

TEST_CASE_FIXTURE(Profile, "filters: totals cannot be cut, and the report says so") {
  succeed({"-t", "totals"}, {"cat", "/etc/hostname"});
  CHECK_HAS(ctl({"report", "out", "--from", "1ns"}).out, "a filter by time leaves them out");
}

TEST_CASE_FIXTURE(Sandbox, "filters: a bad value is bad usage") {
  for (const auto& [flags, message] : std::vector<std::pair<Strings, std::string>>{
           {{"--from", "3"}, "--from: expected a time such as"},
           {{"--to", ""}, "--to: expected a time such as"},
           {{"--min-duration", "nan s"}, "--min-duration: expected a time"},
           {{"--from", "2s", "--to", "1s"}, "--to 1s is not later than --from 2s"},
           {{"--rank", "3-1"}, "--rank: expected ranks such as 0,4-7, found '3-1'"}}) {
    const Outcome outcome = ctl(Strings{"report", "."} + flags);
    CHECK(outcome.exit_code() == 2);
    CHECK_HAS(outcome.err, message);
  }
}

}  // namespace
}  // namespace shim::test
