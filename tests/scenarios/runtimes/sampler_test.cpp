// Sampler, and what is made of its samples.
#include <algorithm>
#include <regex>

#include "support/profile.hpp"

namespace shim::test {
namespace {

const Json& row_in(const Json& list, const std::string& name, const char* key = "name") {
  static const Json none;
  for (const Json& row : list.items()) {
    if (row[key] == Json(name)) {
      return row;
    }
  }
  return none;
}

double share_of(const Json& samples, const std::string& function) {
  return row_in(samples["functions"], function)["cpu_share"].number();
}

double cpu_ms_of(const Json& samples, const std::string& function) {
  return row_in(samples["functions"], function)["cpu_ns"].number() / 1e6;
}

int64_t line_of(const std::string& mark) {
  const std::string text = read_text(source("tests/fixtures/burner.c"));
  return 1 + std::count(text.begin(), text.begin() + static_cast<long>(text.find("line: " + mark)),
                        '\n');
}

class Sampled : public Profile {
 protected:
  Json sample(const Strings& scenario, const Strings& flags = {}, const char* program = "burner") {
    summary = succeed(Strings{"-t", "hotspots"} + flags, Strings{fixture(program)} + scenario).err;
    const Json whole = report();
    CHECK(whole["trust"]["lost_events"] == Json(0));
    return whole["samples"];
  }

  bool can_record_with_perf() const {
    const Outcome tried =
        shell("perf record -q -e cpu-clock:u --no-buildid-cache -o tried.data true");
    if (tried.exit_code() != 0) {
      skip("perf cannot record: " + tried.err);
    }
    return tried.exit_code() == 0;
  }

  static bool can_find_loops() {
#if !SHIM_WITH_CAPSTONE
    skip("the build has no Capstone");
#endif
    return SHIM_WITH_CAPSTONE;
  }

  std::string summary;
};

}  // namespace

TEST_CASE_FIXTURE(Sampled, "Sampler: a planted split is found within 3 points, with its lines") {
  if (!can_record_with_perf()) {
    return;
  }
  const Json samples = sample({"split", "2000"});
  CHECK(samples["clock"] == Json("perf"));
  for (const auto& [name, share] : {std::pair("seventy", 0.7), {"twenty", 0.2}, {"ten", 0.1}}) {
    CAPTURE(summary);
    const Json& function = row_in(samples["functions"], name);
    CHECK(std::abs(function["cpu_share"].number() - share) < 0.03);
    CHECK(function["line"] == Json(line_of(name)));
    CHECK(std::abs(row_in(samples["lines"], name, "function")["cpu_share"].number() - share) <
          0.03);
  }
  CHECK(row_in(samples["functions"], "step")["total_share"].number() > 0.95);
  CHECK(samples["rate_hz"].number() == doctest::Approx(997).epsilon(0.2));
  CHECK(samples["spin_ns"] == Json(0));
  CHECK(std::ranges::count(summary, '\n') <= 24);
  CHECK_HAS(summary, format("burner.c:{}", line_of("seventy")));
  CHECK_LACKS(summary, "add HostProfiler");
}

TEST_CASE_FIXTURE(Sampled, "Sampler: it agrees with perf on the same run") {
  if (!can_record_with_perf()) {
    return;
  }
  const Outcome recorded = shell(
      "perf record -q -e cpu-clock:u -F 1499 --no-buildid-cache -o perf.data -- shim_ctl run "
      "-o out -p Sampler -- " +
      fixture("burner") + " split 2000");
  REQUIRE_MESSAGE(recorded.exit_code() == 0, recorded.err);
  const std::string table =
      shell("perf report -i perf.data --stdio --comms burner --percentage relative --sort symbol")
          .out;
  const Json samples = report()["samples"];
  // perf charges an inlined function to the one that holds it.
  for (const auto& [ours, theirs] :
       {std::pair("seventy", "seventy"), {"twenty", "step"}, {"ten", "ten"}}) {
    std::smatch match;
    REQUIRE_MESSAGE(
        std::regex_search(table, match, std::regex(format(R"(([0-9.]+)% +\[\.\] {}\b)", theirs))),
        table);
    CHECK(std::abs(100 * share_of(samples, ours) - std::stod(match[1])) < 3);
  }
}

TEST_CASE_FIXTURE(Sampled, "Sampler: where perf is denied it uses CPU timers, and says so") {
  const Json samples = sample({"split-without-perf", "1000"});
  CHECK_HAS(samples["clock"].string(), "timer");
  CHECK_HAS(summary, "by CPU timers, as the perf clock is denied");
  CHECK_HAS(summary, format("sampled at {:.0f} Hz", samples["rate_hz"].number()));
  CHECK(samples["rate_hz"].number() > 50);
  CHECK(samples["cpu_ns"].number() == doctest::Approx(1e9).epsilon(0.3));
  CHECK(std::abs(share_of(samples, "seventy") - 0.7) < 0.2);
  CHECK_HAS(row_in(samples["counters"], "cycles")["cause"].string(), "denied");
}

TEST_CASE_FIXTURE(Sampled, "Sampler: the rate and the depth can be lowered, with either clock") {
  for (const std::string clock : {"auto", "timer"}) {
    const Json samples =
        sample({"split", "500"}, {"--set", "Sampler.clock=" + clock, "--set", "Sampler.rate_hz=40",
                                  "--set", "Sampler.depth=1"});
    CHECK(samples["rate_hz"].number() > 20);
    CHECK(samples["rate_hz"].number() < 60);
    CHECK(row_in(samples["functions"], "main").is_null());
    CHECK_HAS(summary, "the shares are rough");
  }
}

TEST_CASE_FIXTURE(Sampled, "Sampler: every thread and child is sampled, though it makes no call") {
  const Json samples = sample({"family", "100"});
  for (const char* name : {"in_main", "in_thread", "in_c11_thread", "in_fork", "in_exec"}) {
    CAPTURE(summary);
    CHECK(cpu_ms_of(samples, name) > 50);
    CHECK(cpu_ms_of(samples, name) < 200);
  }
  CHECK(samples["threads"].items().size() == 5);
}

TEST_CASE_FIXTURE(Sampled, "Sampler: it follows start and stop in every thread") {
  const Json samples = sample({"start-and-stop", "100"}, {"--set", "Sampler.start_disabled=true"});
  CHECK(cpu_ms_of(samples, "while_started") > 50);
  CHECK(cpu_ms_of(samples, "while_stopped") == 0);
  CHECK(row_in(samples["counters"], "cpu")["used_ns"].number() < 150e6);
}

TEST_CASE_FIXTURE(Sampled, "Sampler: time in the kernel is charged to the call that it was for") {
  const Json samples = sample({"read-zeros", "300"});
  const Json& read = row_in(samples["calls"], "read");
  CHECK(read["api"] == Json("posix"));
  CHECK(std::abs(read["cpu_share"].number() - 0.5) < 0.2);
  CHECK(read["kernel_ns"].number() > 0.8 * read["cpu_ns"].number());
  CHECK_HAS(summary, "CPU time within calls: read ");
  // From glibc 2.41 on, the system call is made by a helper of read.
  const bool is_in_read = share_of(samples, "read") > 0.25;
  CHECK_HAS(summary, is_in_read ? "under read_zeros" : "under read ");

  CHECK(row_in(samples["counters"], "memory")["peak_bytes"].integer() > 16 << 20);
  CHECK(row_in(samples["counters"], "page-faults")["count"].integer() > 0);
  CHECK(row_in(samples["counters"], "context-switches").has("count"));
  const Json& cycles = row_in(samples["counters"], "cycles");
  CHECK((cycles["missing"].boolean() ? summary.find("missing counters: ") != std::string::npos
                                     : cycles["count"].integer() > 100'000'000));
  CHECK(events("resident bytes").size() > 2);

  const Json bare =
      sample({"read-zeros", "300"}, {"--set", "Sampler.kernel_time=false", "--set",
                                     "Sampler.calls=false", "--set", "Sampler.counters=memory"});
  CHECK(bare["kernel_ns"] == Json(0));
  CHECK(bare["unsampled_ns"].number() > 150e6);
  CHECK(bare["calls"].items().empty());
  CHECK(bare["counters"].items().size() == 2);
}

TEST_CASE_FIXTURE(Sampled, "Sampler: hot loops have their line, and are scalar or vector") {
  const Json samples = sample({"loops", "600"});
  if (!can_find_loops()) {
    return;
  }
  for (const auto& [name, kind] :
       {std::pair("scale_singly", "scalar"), {"scale_by_four", "vector"}}) {
    const Json& loop = row_in(samples["loops"], name, "function");
    CHECK(loop["kind"] == Json(kind));
    CHECK(loop["line"].integer() >= line_of(kind));
    CHECK(loop["line"].integer() <= line_of(kind) + 1);
  }
  CHECK_HAS(summary, "A hot floating-point loop is scalar");
  CHECK_HAS(ctl({"report", "out", "--show", "samples"}).out, "vector   128 ");
}

TEST_CASE_FIXTURE(Sampled, "Sampler: spinning is told from effective time") {
  const Json samples = sample({"spin", "300"});
  if (can_find_loops()) {
    CHECK(std::abs(samples["spin_share"].number() - 0.5) < 0.15);
    CHECK(row_in(samples["functions"], "in_main")["spin_ns"] == Json(0));
    CHECK_HAS(row_in(report()["advice"], "spinning", "id")["evidence"].strings().at(0),
              "await_flag");
  }
}

TEST_CASE_FIXTURE(Sampled, "Sampler: a program that has changed since keeps its names") {
  std::filesystem::copy_file(fixture("burner"), *this / "copy");
  succeed({"-p", "Sampler"}, {*this / "copy", "split", "200"});
  write("copy", "something else");
  const Json samples = report()["samples"];
  CHECK(share_of(samples, "seventy") > 0.4);
  if (can_find_loops()) {
    CHECK_HAS(ctl({"report", "out", "--show", "samples"}).out, "copy: it has changed or gone");
  }
}

TEST_CASE_FIXTURE(Sampled, "Sampler: the program is not disturbed, whatever it does with signals") {
  for (const std::string habit :
       {"wait", "locks", "sigprof", "catch", "daemon", "block", "sigwait", "sigwait-before-sample",
        "small-stack", "alternate-stack", "exec", "cancel"}) {
    CAPTURE(habit);
    REQUIRE(run({fixture("signal_habits"), habit, "20"}).exit_code() == 0);
    for (const char* setting : {"Sampler.rate_hz=5000", "Sampler.clock=timer"}) {
      CAPTURE(std::string(setting));
      CHECK(cpu_ms_of(sample({habit, "120"}, {"--set", setting}, "signal_habits"),
                      "(anonymous namespace)::work(long)") > 20);
      CHECK(warnings().empty() == !habit.starts_with("sigwait"));
    }
  }
}

TEST_CASE_FIXTURE(Sampled, "Sampler: samples reach the exports, and do not drown the timeline") {
  const Json samples = sample({"family", "100"});
  ctl({"export", "out", "--format", "folded", "-o", "stacks.txt"});
  int64_t cpu_ns = 0;
  for (const std::string& line : lines_with(read_text(*this / "stacks.txt"), " samples;")) {
    cpu_ns += std::stoll(line.substr(line.rfind(' ')));
  }
  CHECK(Json(cpu_ns) == samples["cpu_ns"]);
  CHECK_HAS(read_text(*this / "stacks.txt"), ";run_thread;in_thread ");

  ctl({"export", "out", "--format", "csv", "-o", "events.csv"});
  CHECK(Json(lines_with(read_text(*this / "events.csv"), "instant,Sampler,sample,").size()) ==
        samples["samples"]);

  const std::string timeline = read_text(run_directory() / "timeline.json");
  CHECK(lines_with(timeline, R"("ph":"i")").empty());
  int64_t drawn = 0;
  const Json parsed = parse_json(timeline, "the timeline");
  for (const Json& event : parsed["traceEvents"].items()) {
    drawn += event["args"]["samples"].integer();
  }
  CHECK(Json(drawn) == samples["samples"]);
  CHECK_HAS(timeline, R"("name":"in_c11_thread")");
}

TEST_CASE_FIXTURE(Sampled, "Sampler: diff and check see the hotspots") {
  sample({"spin", "100"});
  write("before.json", to_json(report()));
  sample({"split", "300"});
  const Json changes = ctl({"diff", "before.json", "out", "--json"}).json();
  CHECK(row_in(changes["hotspots"], "seventy")["status"] == Json("added"));
  CHECK(row_in(changes["hotspots"], "in_main")["status"] == Json("removed"));

  write("rules.json",
        R"({"rules": [{"metric": "samples.functions[seventy].cpu_share", "max": "30%"},
                                    {"metric": "samples.spin_share", "max": "5%"}]})");
  const Outcome checked = ctl({"check", "out", "rules.json"});
  CHECK_HAS(checked.err, "breach: samples.functions[seventy].cpu_share");
  CHECK_HAS(checked.err, "FAILED: 1 of 3");
}

TEST_CASE_FIXTURE(Profile, "Sampler: a run without samples says how to take them, if asked") {
  const Outcome outcome = succeed({}, {"cat", "/dev/null"});
  CHECK_LACKS(outcome.err, "samples");
  CHECK(!report().has("samples"));
  CHECK_HAS(ctl({"report", "out", "--show", "samples"}).out, "the template 'hotspots'");
}

}  // namespace shim::test
