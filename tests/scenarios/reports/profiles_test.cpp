// The profiles by function, call path, range, thread and file.
#include <algorithm>
#include <random>
#include <utility>

#include "support/scripted_calls.hpp"

namespace shim::test {
namespace {

void script_two_steps(ScriptedCalls& trace) {
  trace.call("Step", 0, 100);
  trace.call("load", 10, 40);
  trace.call("read", 15, 35);
  trace.call("Solve", 50, 90);
  trace.call("read", 60, 65);
  trace.call("Step", 100, 130);
  trace.call("Step", 105, 125);
  trace.call("load", 110, 120);
  trace.call("read", 0, 7, 2);
}

TEST_CASE("profiles: a call path has the times of the calls that came that way") {
  ScriptedCalls trace;
  script_two_steps(trace);
  CHECK(rows_of(trace.report()["paths"],
                {"name", "depth", "parent", "calls", "total_ns", "self_ns"}) ==
        Strings{"Step 0 null 2 130 40", "Solve 1 0 1 40 35", "read 2 1 1 5 5", "load 1 0 1 30 10",
                "read 2 3 1 20 20", "Step 1 0 1 20 10", "load 2 5 1 10 10", "read 0 null 1 7 7"});
  const std::string text =
      trace.ask({"report"}, {"--show", "paths", "--set", "TraceAnalyzer.rows=3"}).out;
  CHECK_HAS(text, "\n  Solve ");
  CHECK_HAS(text, "and 5 more");
  CHECK_LACKS(text, "function");
}

TEST_CASE("profiles: a range within itself counts its time and its calls once") {
  ScriptedCalls trace;
  script_two_steps(trace);
  const Json report = trace.report();
  CHECK(
      rows_of(report["ranges"], {"name", "calls", "total_ns", "mean_ns", "p50_ns", "inside_ns"}) ==
      Strings{"Step 3 130 50 30 45", "Solve 1 40 40 40 5"});
  CHECK(rows_of(report["ranges"].items()[0]["functions"], {"name", "calls", "total_ns"}) ==
        Strings{"load 2 40", "read 1 5"});
  CHECK(rows_of(report["functions"], {"name", "child_calls"}) ==
        Strings{"Step 4", "Solve 1", "load 1", "read 0"});
  CHECK(rows_of(report["threads"], {"tid", "calls", "total_ns"}) == Strings{"1 4 45", "2 1 7"});
  CHECK(report["elapsed_ns"] == Json(130'000));
}

TEST_CASE("profiles: numbered ranges are one series") {
  ScriptedCalls trace;
  trace.call("Step#9", 0, 10);
  trace.call("Step#10", 10, 40);
  trace.call("Step 2", 40, 41);
  trace.call("read#1", 12, 14);
  const Json report = trace.report();
  CHECK(rows_of(report["ranges"], {"name", "calls", "max_ns"}) ==
        Strings{"Step#N 2 30", "Step 2 1 1"});
  CHECK(rows_of(report["paths"], {"name", "calls"}) == Strings{"Step#N 2", "read#1 1", "Step 2 1"});
}

TEST_CASE("profiles: percentiles, deviation and histogram agree with the sorted durations") {
  std::mt19937 random(11);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases each time
  ScriptedCalls trace;
  std::map<std::string, std::vector<int64_t>> durations;
  for (int64_t index = 0, now = 0; index < 3000; ++index) {
    const std::string name = index % 50 == 0 ? "rare" : index % 2 == 0 ? "even" : "odd";
    const auto length = static_cast<int64_t>(1 + random() % (uint64_t{1} << random() % 20));
    durations[name].push_back(length * 1000);
    trace.call(name, now, now + length);
    now += length + 1;
  }
  const Json report = trace.report();
  REQUIRE(report["functions"].items().size() == 3);
  for (const Json& row : report["functions"].items()) {
    std::vector<int64_t>& all = durations[row["name"].string()];
    std::ranges::sort(all);
    for (const size_t percent : {50U, 90U, 99U}) {
      CHECK(row[format("p{}_ns", percent)].number() ==
            doctest::Approx(static_cast<double>(all[(all.size() * percent + 99) / 100 - 1]))
                .epsilon(0.01));
    }
    double squares = 0;
    for (const int64_t each : all) {
      squares += std::pow(static_cast<double>(each) - row["mean_ns"].number(), 2);
    }
    CHECK(row["deviation_ns"].number() ==
          doctest::Approx(std::sqrt(squares / static_cast<double>(all.size()))).epsilon(0.01));
    auto next = all.begin();
    for (const Json& bin : row["histogram"].items()) {
      const auto end = std::ranges::lower_bound(all, bin["to_ns"].integer());
      CHECK(*next >= bin["from_ns"].integer());
      CHECK(bin["calls"].integer() == end - std::exchange(next, end));
    }
    CHECK(next == all.end());
  }
}

TEST_CASE_FIXTURE(Profile, "profiles: I/O is counted by file and direction, whatever the build") {
  for (const char* program : {"files", "files_fortified"}) {
    succeed({}, {fixture(program)});
    const Json result = report();
    int64_t bytes = 0;
    for (const Json& function : result["functions"].items()) {
      bytes += function["bytes"].integer();
    }
    const Json::Array& directions = result["io"]["directions"].items();
    CHECK(directions.at(0)["bytes"].integer() + directions.at(1)["bytes"].integer() == bytes);
    CHECK(contains(rows_of(result["io"]["files"], {"file", "direction", "calls", "bytes"}),
                   format("{} write 2 20", (*this / "raw.txt").string())));
  }
}

TEST_CASE_FIXTURE(Profile, "profiles: a file has its sizes and its failures") {
  write("in.bin", std::string(2500, 'x'));
  profile({}, {"dd", "if=in.bin", "of=/dev/full", "ibs=1000", "obs=1M"});
  const Json result = report();
  for (const Json& row : result["io"]["files"].items()) {
    if (row["file"].string().ends_with("/in.bin") && row["direction"] == Json("read")) {
      CHECK(rows_of(row["sizes"], {"from_bytes", "to_bytes", "calls"}) ==
            Strings{"0 1 1", "256 512 1", "512 1024 2"});
    }
  }
  const Strings rows = rows_of(result["io"]["files"], {"file", "direction", "bytes", "errors"});
  CHECK(contains(rows, format("{} read 2500 0", (*this / "in.bin").string())));
  CHECK(contains(rows, "/dev/full write 0 1"));
}

TEST_CASE_FIXTURE(Profile, "profiles: two profilers in one chain count each call once") {
  succeed({"-p", "Outer=HostProfiler,HostProfiler"},
          {"dd", "if=/dev/zero", "of=out.bin", "bs=100", "count=3"});
  const Json result = report();
  CHECK(contains(rows_of(result["paths"], {"name", "calls"}), "write 3"));
  CHECK(contains(rows_of(result["io"]["files"], {"file", "direction", "bytes"}),
                 "/dev/zero read 300"));
}

TEST_CASE_FIXTURE(Profile, "profiles: sections are chosen by flag, after the trust") {
  succeed({"-t", "totals"}, {"cat", "/etc/hostname"});
  const Outcome chosen = ctl({"report", "out", "--show", "threads,paths"});
  CHECK_HAS(split(chosen.out, '\n').at(0), "0 lost");
  CHECK_HAS(chosen.out, "totals have none");
  CHECK_HAS(chosen.out, "\ncat ");
  const Json only = ctl({"report", "out", "--show", "io", "--json"}).json();
  CHECK(only.has("trust"));
  CHECK(only.has("io"));
  CHECK_FALSE(only.has("functions"));
  const Outcome wrong = ctl({"report", "out", "--show", "path"});
  CHECK(wrong.exit_code() == 1);
  CHECK_HAS(wrong.err, "--show: there is no section 'path'; did you mean 'paths'?");
}

}  // namespace
}  // namespace shim::test
