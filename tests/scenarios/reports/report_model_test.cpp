// What the host makes of a plugin's one statement of its results.
#include <algorithm>
#include <csignal>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Model : Profile {
  // Two processes with 25 calls between them.
  Model() {
    succeed({"--set", "HostProfiler.apis=sample"},
            {"sh", "-c", "$0 add 20; $0 add 5", fixture("survival/hazards")});
  }

  Outcome with_reporter(const Strings& words, const Strings& variables = {}) const {
    return ctl(words + Strings{"-p", "Reporter"},
               variables + Strings{"HABANA_PLUGINS_LIB_PATH=" + fixture("")});
  }

  Outcome check(const std::string& rule, const Strings& flags = {}) const {
    write("rules.json", format(R"({{"rules": [{}]}})", rule));
    return with_reporter(Strings{"check", "out", "rules.json"} + flags);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Model, "the host ranks a plugin's table, and shows its values in their units") {
  const Outcome outcome = with_reporter({"report", "out"});
  CHECK_HAS(outcome.out, R"(
Waits:
  counted 25
label  queue   latency      size
same   q3\x1b  3.00 ms  2.00 KiB
same   q2\x1b  2.00 ms   unknown
same   q1\x1b  1.00 ms  2.00 KiB
)");
  CHECK(outcome.err == "");
  CHECK(to_json(with_reporter({"report", "out", "--json"}).json()["waits"].items().at(1)) ==
        R"({"label":"same","queue":"q2\u001B","latency":2000000})");
}

TEST_CASE_FIXTURE(Model, "a long table keeps its heaviest rows, and the summary fits a screen") {
  const Strings many{"report", "out", "--reporter-rows", "3000"};
  const std::string summary = with_reporter(many).out;
  CHECK(std::ranges::count(summary, '\n') <= 24);
  const Strings rows = lines_with(summary, "same ");
  REQUIRE(rows.size() > 5);
  CHECK_HAS(rows.front(), "q3000");
  CHECK_HAS(rows.back(), format("q{}", 3001 - rows.size()));
  CHECK_HAS(summary, format("and {} more;", 3000 - rows.size()));
  CHECK(lines_with(with_reporter(many + Strings{"--all"}).out, "same ").size() == 3000);
  CHECK(with_reporter(many + Strings{"--json"}).json()["waits"].items().size() == 3000);
}

TEST_CASE_FIXTURE(Model, "--show takes a plugin's sections, and nothing else is worked out") {
  const Outcome chosen = with_reporter({"report", "out", "--show", "more"});
  CHECK_HAS(chosen.out, "more:\n  more 7\n");
  CHECK_HAS(chosen.err, "works on more");
  CHECK_LACKS(chosen.out, "Waits");
  CHECK_HAS(with_reporter({"report", "out", "--show", "wiats"}).err,
            "--show: there is no section 'wiats'; did you mean 'waits'?");

  CHECK_LACKS(check(R"({"metric": "counted"})").err, "works on more");
  CHECK(check(R"({"metric": "more"})").out == "more: 7 count\n");
  CHECK_HAS(check(R"({"metric": "mroe"})").err, "the report has no 'mroe'; did you mean 'more'?");
}

TEST_CASE_FIXTURE(Model, "check and diff go by the declared names and units, not by the keys") {
  const Outcome checked = check(R"({"metric": "waits[q*].latency", "max": "2.5 ms"})");
  CHECK(checked.exit_code() == 1);
  CHECK_HAS(checked.out, "waits[q1\\x1b].latency: 1000000 ns\n");
  CHECK(lines_with(checked.err, "breach:").size() == 1);
  CHECK_HAS(checked.err, "3.00 ms is above the limit of 2.50 ms");
  CHECK_HAS(check(R"({"metric": "waits[q1*].size", "max": "2 ms"})").err,
            R"(rules[0].max: cannot use "2 ms": the metric takes B, KiB)");

  write("two", with_reporter({"report", "out", "--json", "--reporter-rows", "2"}).out);
  const Json changes = with_reporter({"diff", "two", "out", "--json"}).json();
  CHECK(changes["waits"].items().at(0)["status"] == Json("added"));
  CHECK(changes["waits"].items().at(0)["change"]["time_ns"] == Json(3'000'000));
  CHECK(changes["waits"].items().at(1)["status"] == Json("same"));
  CHECK_HAS(to_json(changes["figures"]),
            R"("name":"counted","simulated":false,"before":25,"after":25)");
  CHECK_HAS(ctl({"diff", "two", "out"}).out,
            "the waits are not compared, since the report after leaves them out");
}

TEST_CASE_FIXTURE(Model, "an analysis gets every call once, however the processes are dealt out") {
  for (const auto& [parts, merges] : {std::pair(1, 0), {2, 1}, {5, 1}}) {
    const Json json =
        with_reporter({"report", "out", "--json"}, {format("SHIM_CORES={}", parts)}).json();
    CHECK(json["counted"] == Json(25));
    CHECK(std::min<int64_t>(json["merges"].integer(), 1) == merges);
  }
}

TEST_CASE_FIXTURE(Model, "a key that is taken is reported, and both results are kept") {
  const Strings act{"--set", "Reporter.act=advice"};
  const Json json = with_reporter(Strings{"report", "out", "--json"} + act).json();
  CHECK(json["advice@Reporter"].strings() == Strings{"mine"});
  CHECK(json["advice"].is_array());
  CHECK(to_json(json["moved_keys"]) ==
        R"([{"key":"advice","plugin":"Reporter","to":"advice@Reporter"}])");
  const Outcome checked = check(R"({"metric": "advice[mine]", "absent": true})", act);
  CHECK(checked.exit_code() == 1);
  CHECK_HAS(checked.err,
            "the report's key 'advice' was taken, so that of Reporter is 'advice@Reporter'");
}

TEST_CASE_FIXTURE(Model, "a second instance has keys of its own, whatever the first reports") {
  const auto with_two = [this](const Strings& words) {
    return ctl(words + Strings{"-p", "First=Reporter,Second=Reporter", "--set", "Second.rows=5"},
               {"HABANA_PLUGINS_LIB_PATH=" + fixture("")});
  };
  write("rules.json", R"({"rules": [{"metric": "waits@Second"}]})");
  CHECK(with_two({"check", "out", "rules.json"}).out == "waits@Second: 5 count\n");
  write("half", with_two({"report", "out", "--json", "--set", "First.act=left-open"}).out);
  CHECK_FALSE(read_json(*this / "half").has("waits"));
  const Json changes = with_two({"diff", "half", "out", "--json"}).json();
  REQUIRE(changes["waits@Second"].items().size() == 5);
  CHECK(changes["waits@Second"].items().at(0)["status"] == Json("same"));
}

TEST_CASE_FIXTURE(Model, "diff keeps a plugin's table apart from one of ours with its key") {
  std::filesystem::copy(source("tests/released/1/runs/gaudi.hltv"), *this / "g.hltv");
  const Json changes =
      with_reporter({"diff", "g.hltv", "g.hltv", "--json", "--set", "Reporter.key=operations"})
          .json();
  CHECK(changes["operations@Reporter"].items().size() == 3);
  CHECK(changes["operations"] == ctl({"diff", "g.hltv", "g.hltv", "--json"}).json()["operations"]);
}

TEST_CASE_FIXTURE(Model, "setting the analyzer's show on the command line narrows the JSON") {
  const Json json = ctl({"report", "out", "--json", "--set", "TraceAnalyzer.show=threads"}).json();
  CHECK(json.has("threads"));
  CHECK_FALSE(json.has("functions"));
}

TEST_CASE_FIXTURE(Profile, "a secret stays hidden when the program takes its arguments apart") {
  write("apart.c", R"(#include <stdio.h>
#include <string.h>
int main(int count, char** words) {
  for (char* word = strtok(words[1], ":@"); word; word = strtok(0, ":@")) {}
  return count > 2 && puts("a call") < 0;
})");
  REQUIRE(shell("cc apart.c -o apart").exit_code() == 0);
  succeed({}, {"sh", "-c", "u=db://bob:hunter; ./apart ${u}2@host; ./apart ${u}2@host and; true"});
  CHECK_HAS(to_json(report()["processes"]), "bob:***@host");
  CHECK(shell("grep -rl hunter2 out").out == "");
}

TEST_CASE_FIXTURE(Sandbox,
                  "another tool's spans are not counted beside the calls that they sum up") {
  write("trace.json", R"({"traceEvents": [
      {"ph": "X", "name": "Backend", "pid": 1, "tid": 1, "ts": 0, "dur": 90},
      {"ph": "b", "name": "Source", "id": 1, "pid": 1, "tid": 1, "ts": 0},
      {"ph": "e", "name": "Source", "id": 1, "pid": 1, "tid": 1, "ts": 80}]})");
  REQUIRE(ctl({"export", "trace.json", "--format", "json", "-o", "again.json"}).exit_code() == 0);
  for (const char* input : {"trace.json", "again.json"}) {
    const Json functions = ctl({"report", input, "--json"}).json()["functions"];
    REQUIRE(functions.items().size() == 1);
    CHECK(functions.items().front()["name"] == Json("Backend"));
  }
}

TEST_CASE_FIXTURE(Model, "a plugin's warning, misuse or crash is told under its name") {
  const auto acting = [this](const std::string& act) {
    return with_reporter({"report", "out", "--set", "Reporter.act=" + act});
  };
  CHECK_HAS(acting("warn").out, "  warning: the queues were not drained\n");
  CHECK(check(R"({"metric": "counted"})", {"--set", "Reporter.act=warn"}).exit_code() == 1);
  CHECK_HAS(acting("stray-row").err, "the plugin Reporter failed: a row needs a table");
  CHECK_HAS(acting("left-open").out, "sample_add");
  for (const char* act : {"crash", "crash-in-pass"}) {
    const Outcome crashed = acting(act);
    CHECK(crashed.signal() == SIGABRT);
    CHECK_HAS(crashed.err, "shim: the plugin Reporter crashed with SIGABRT");
  }
}

TEST_CASE_FIXTURE(Model,
                  "a stored run is reported after its plugin has renamed an option or a field") {
  const Path path = run_directory() / "run.json";
  Json manifest = read_json(path);
  Json& settings = manifest.member("plan").member("plugins").edit_items().back().member("settings");
  settings.member("sort") = "longest";
  settings.member("lines") = 15;
  settings.erase("rows");
  write(path, to_json(manifest));
  for (const Strings& flags : {Strings{}, Strings{"--set", "TraceAnalyzer.sort=calls"}}) {
    const Outcome outcome = ctl(Strings{"report", "out"} + flags);
    CHECK_MESSAGE(outcome.exit_code() == 0, outcome.err);
    CHECK_HAS(outcome.out, "sample_add");
    CHECK_HAS(outcome.err, R"(does not take the run's setting sort="longest")");
    CHECK_HAS(outcome.err, "does not take the run's setting lines=15");
  }
}

TEST_CASE_FIXTURE(Sandbox, "a saved report gives the text that its run gives") {
  std::filesystem::copy(source("tests/released/1/runs"), *this / "runs",
                        std::filesystem::copy_options::recursive);
  for (const Path& run : list_directory(*this / "runs", "")) {
    CAPTURE(run);
    write("saved", ctl({"report", run, "--json"}).out);
    for (const Strings& flags : {Strings{}, Strings{"--all"}, Strings{"--show", "all"}}) {
      CHECK(ctl(Strings{"report", "saved"} + flags).out == ctl(Strings{"report", run} + flags).out);
    }
    CHECK(ctl({"report", "saved", "--json"}).json() ==
          with_whole_numbers(read_json(*this / "saved")));
  }
  CHECK(ctl({"report", "saved", "--html", "page.html"}).exit_code() == 0);
  CHECK_HAS(read_text(*this / "page.html"), "MPI_Allreduce");
  CHECK_HAS(ctl({"report", "saved", "--from", "1ms"}).err,
            "saved is a saved report, on which filters");
  write("later", R"({"report_version": 3, "trust": {"lost_events": 0}})");
  CHECK_HAS(ctl({"report", "later"}).err,
            "later:1: report_version is 3, and this Shim reads up to 2");
}

TEST_CASE_FIXTURE(Sandbox, "a report that release 1 saved is shown, and equals its run in diff") {
  const Path release = source("tests/released/1");
  std::filesystem::copy(release / "runs", *this / "runs", std::filesystem::copy_options::recursive);
  for (const Path& run : list_directory(*this / "runs", "")) {
    CAPTURE(run);
    const Path saved = release / "reports" / (run.stem().string() + ".json");
    CHECK_HAS(ctl({"report", saved}).out,
              read_json(saved)["functions"].items().at(0)["name"].string());
    const Json changes = ctl({"diff", saved, run, "--json"}).json();
    CHECK(lines_with(join(changes["warnings"].strings(), "\n"), "the counters").size() ==
          changes["warnings"].items().size());
    CHECK(changes["functions"].items().size() == read_json(saved)["functions"].items().size());
    CHECK(changes["figures"].items().size() >= 3);
    for (const char* table : {"functions", "operations", "hotspots", "advice"}) {
      for (const Json& row : changes[table].items()) {
        CHECK(row["status"] == Json("same"));
      }
    }
    for (const Json& figure : changes["figures"].items()) {
      // That release took a receive's wait for its posting, and so overstated one figure.
      const Json report = read_json(saved);
      const double excess =
          figure["name"] == Json("mpi_waits_ns")
              ? report["mpi"]["jobs"].items().at(0)["waits"]["late_receiver_ns"].number()
              : 0;
      CHECK(figure["after"].number() == doctest::Approx(figure["before"].number() - excess));
    }
  }
}

}  // namespace shim::test
