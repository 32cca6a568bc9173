// Flight recorders, snapshots and triggers, on whole programs.
#include <csignal>

#include "support/profile.hpp"

namespace shim::test {
namespace {

Strings keep_last(const Strings& more = {}) {
  return Strings{"--keep-last", "1M", "--set", "GeneralSettings.timeline.max_events=0"} + more;
}

Strings with_trigger(const Strings& settings) {
  Strings flags{"-p", "Trigger,HostProfiler"};
  for (const std::string& setting : settings) {
    flags = flags + Strings{"--set", setting};
  }
  return keep_last(flags);
}

class Flight : public Profile {
 protected:
  void check_size() const {
    for (const Path& capture : captures()) {
      CHECK(std::filesystem::file_size(capture) <= 1 << 20);
    }
    CHECK(trust("lost_events") == 0);
    CHECK(trust("kept_from_ns") > 0);
    CHECK(warnings() == "");
  }

  std::vector<Path> snapshots() const { return list_directory(run_directory() / "snapshots", ""); }

  Json trust_of(const Path& snapshot) const {
    Json trust = ctl({"report", snapshot, "--json"}).json()["trust"];
    CHECK(trust["warnings"].strings() == Strings{});
    return trust;
  }

  // Runs `script` beside the program, which ends after it.
  Outcome beside(const Strings& flags, const std::string& program,
                 const std::string& script) const {
    Outcome outcome = shell(
        format("shim_ctl run -o out --adapter {} {} -- {} {} & launcher=$!; (set -e; {}); "
               "status=$?; touch saved; wait $launcher && exit $status",
               fixture("libshim_sample.so"), join(flags, " "), fixture("flight"), program, script));
    CHECK_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return outcome;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Flight,
                  "a flight recorder holds its size, and after SIGKILL shows the last calls") {
  const Outcome outcome = profile(keep_last(), {fixture("flight"), "die", "5000000"});
  CHECK(outcome.signal() == SIGKILL);
  CHECK_HAS(outcome.err, "flight recorder: it kept the last");
  check_size();
  CHECK(calls("sample_add") == 5'000'000);
  const int64_t kept_from_ns = trust("kept_from_ns");
  const Event last = events("sample_nothing").at(0);
  CHECK(last.depth == 1);
  CHECK(last.start_ns > kept_from_ns);
  const std::vector<Event> open = events("sample_call");
  REQUIRE(open.size() == 2);
  for (const Event& call : open) {
    CHECK(call.is_unfinished);
    CHECK(call.start_ns < kept_from_ns);
    CHECK((call.duration_ns - call.self_ns >
           function("sample_add")["total_ns"].integer() * 9 / 10) == (call.thread_id == call.pid));
  }
}

TEST_CASE_FIXTURE(Flight, "a flight recorder holds its size through forks, threads and files") {
  succeed(keep_last(), {fixture("flight"), "fork", "400000"});
  check_size();
  CHECK(calls("sample_add") == 1'200'000);

  succeed(keep_last(), {fixture("lives"), "threads", "15000"});
  check_size();
  CHECK(calls("sample_add") == 45000);

  succeed(keep_last(), {fixture("flight"), "files", "6000"});
  check_size();
  CHECK(function("write")["bytes"] == Json(18000));
  CHECK(events("write").back().attributes["file"] == Json((*this / "file-5999").string()));
}

TEST_CASE_FIXTURE(Flight, "a flight recorder's journal does not grow with its processes") {
  beside(keep_last(), "serve 1200",
         "until [ -e served ]; do sleep 0.02; done;"
         "until [ $(ls out/*/*.capture | wc -l) -le 66 ]; do sleep 0.1; done");
  CHECK(std::filesystem::file_size(list_directory(run_directory(), ".journal").at(0)) < 100'000);
  CHECK(calls("sample_add") == 12'000);
  CHECK_HAS(warnings(), "oldest rows of the table of processes");
  CHECK(report()["trust"]["warnings"].items().size() == 1);
  CHECK(report()["trust"]["exit"]["status"] == Json(0));
}

TEST_CASE_FIXTURE(Flight, "a flight recorder holds its size while Python compiles new functions") {
  write("job.py", R"py(for count in range(8000):
    exec(compile("def made(): pass\nfor _ in range(20): made()", f"<made {count}>", "exec"))
)py");
  succeed(keep_last({"-t", "python"}), {"/usr/bin/python3", "-S", "job.py"});
  check_size();
  CHECK(calls("(further generated code)") == 7500 * 21);
}

TEST_CASE_FIXTURE(Flight, "a flight recorder's counters are of the time of its samples") {
  succeed(keep_last({"-t", "hotspots", "--set", "Sampler.counter_interval_ms=60000"}),
          {"/usr/bin/python3", "-S", "-c",
           "import os\nfor _ in range(60000): os.stat('/'); sum(range(200))"});
  const std::string from = format("{}ns", trust("kept_from_ns"));
  const Json kept = ctl({"report", "out", "--json", "--from", from}).json()["samples"];
  REQUIRE(kept.has("unsampled_ns"));
  CHECK(report()["samples"]["unsampled_ns"] == kept["unsampled_ns"]);
}

TEST_CASE_FIXTURE(Flight, "a flight recorder folds the processes that ended long ago") {
  beside(
      keep_last(), "serve 200",
      "until [ -e served ]; do sleep 0.02; done; mkdir early; cp out/*/*.0.capture early || true;"
      "until [ $(ls out/*/*.capture | wc -l) -le 66 ]; do sleep 0.1; done;"
      "shim_ctl snapshot out -o late");
  const auto check_figures = [this] {
    const Json writes = function("write");
    CHECK(calls("sample_add") == 2000);
    CHECK(std::tuple(writes["calls"], writes["bytes"], writes["errors"]) ==
          std::tuple(Json(400), Json(600), Json(200)));
  };
  check_size();
  check_figures();
  CHECK(trust("clocks") == 1);
  CHECK(trust_of(*this / "late")["calls"].integer() >= 2600);
  const std::string from = format("{}ns", trust("kept_from_ns"));
  CHECK_LACKS(ctl({"report", "out", "--from", from}).out, "warning");

  // As if the launcher had been killed before it removed them.
  shell("cp -n early/* out/*/");
  check_figures();
}

TEST_CASE_FIXTURE(Flight, "--keep-last refuses a size that it cannot keep") {
  for (const char* size : {"64", "10K", "1T", "much"}) {
    const Outcome outcome = profile({"--keep-last", size}, {"true"});
    CHECK(outcome.exit_code() == 125);
    CHECK_HAS(outcome.err, "--keep-last: expected a size");
  }
}

TEST_CASE_FIXTURE(Flight, "a snapshot of a running program is a run, with or without a ring") {
  for (const Strings& flags : {keep_last(), Strings{"-t", "totals"},
                               Strings{"--set", "GeneralSettings.capture.max_mib=4", "--set",
                                       "GeneralSettings.timeline.max_events=0"}}) {
    shell("rm -rf out turning saved first second");
    const Outcome outcome = beside(flags, "spin",
                                   "until [ -e turning ]; do sleep 0.02; done;"
                                   "shim_ctl snapshot out -o first; "
                                   "shim_ctl snapshot $launcher -o second;"
                                   "if shim_ctl snapshot out -o first; then false; fi");
    CHECK(outcome.out == "first\nsecond\n");
    CHECK_HAS(outcome.err, "first: it exists, and is no empty folder");
    const Json first = ctl({"report", "first", "--json"}).json()["trust"];
    const Json second = ctl({"report", "second", "--json"}).json()["trust"];
    CHECK(first["snapshot_cause"] == Json("shim_ctl snapshot"));
    CHECK(first["warnings"].strings().size() <= report()["trust"]["warnings"].strings().size());
    CHECK(first["calls"].integer() >= 500'000);
    CHECK(first["calls"].integer() <= second["calls"].integer());
    CHECK(second["calls"].integer() <= trust("calls"));
    CHECK(ctl({"diff", "first", "second"}).exit_code() == 0);
    CHECK(ctl({"export", "first", "--format", "perfetto", "-o", "first.pftrace"}).exit_code() == 0);
  }
  CHECK_HAS(ctl({"snapshot", "out"}).err, "no run is going on there");
}

TEST_CASE_FIXTURE(Flight, "a slow call or an error saves a snapshot that holds it, within bounds") {
  const Strings program{fixture("flight"), "stumble", "300000"};
  const Outcome outcome =
      succeed(with_trigger({"Trigger.functions=sample_sleep", "Trigger.slower_than_us=10000",
                            "GeneralSettings.snapshots.min_gap_ms=1000000"}),
              program);
  CHECK_HAS(outcome.err, "snapshots/1: sample_sleep took ");
  REQUIRE(snapshots().size() == 1);
  CHECK_HAS(trust_of(snapshots()[0])["snapshot_cause"].string(), "sample_sleep took ");
  const Event slow = read_events(snapshots()[0], "sample_sleep").at(0);
  CHECK((slow.type == "call" && !slow.is_unfinished && slow.duration_ns >= 20'000'000));

  succeed(with_trigger({"Trigger.errors=ENOENT", "GeneralSettings.snapshots.min_gap_ms=0",
                        "GeneralSettings.snapshots.max=2"}),
          program);
  REQUIRE(snapshots().size() == 2);
  CHECK_HAS(warnings(), "snapshots.max");
  CHECK_HAS(trust_of(snapshots()[1])["snapshot_cause"].string(), "open failed with ENOENT");
  CHECK(read_events(snapshots()[1], "open").back().attributes["error"] == Json("ENOENT"));

  succeed(with_trigger({"Trigger.errors=*,!ENOENT"}), program);
  CHECK(snapshots().empty());

  succeed(with_trigger({}), {fixture("flight"), "sleep", "1100000"});
  CHECK(snapshots().size() == 1);
}

TEST_CASE_FIXTURE(Flight, "a call that hangs saves a snapshot while it is open") {
  beside(with_trigger({"Trigger.functions=sample_call", "Trigger.hangs_ms=30"}), "hang 300000",
         "until ls out/*/snapshots/1/*.capture > /dev/null 2>&1 && "
         "grep -qs SHIMCAP out/*/snapshots/1/*.capture; do sleep 0.02; done");
  REQUIRE(snapshots().size() == 1);
  CHECK_HAS(trust_of(snapshots()[0])["snapshot_cause"].string(), "sample_call hung for ");
  const Event hung = read_events(snapshots()[0], "sample_call").at(0);
  CHECK(hung.is_unfinished);
  CHECK(hung.duration_ns > 20'000'000);
}

TEST_CASE_FIXTURE(Flight, "a trigger needs no launcher") {
  const std::string config = write("config.json", R"({
    "GeneralSettings": {"values": {"outdir": {"value": "out"}}},
    "Plugins": [{"name": "Trigger", "lib": "libtrigger.so", "enable": true,
                 "values": {"errors": ["ENOENT"]}},
                {"name": "HostProfiler", "lib": "libhost_profiler.so", "enable": true}]})");
  const Outcome outcome =
      run({fixture("flight"), "stumble", "1"},
          {"LD_PRELOAD=" + built("lib/libshim.so").string(), "HABANA_PROF_CONFIG=" + config});
  REQUIRE_MESSAGE(snapshots().size() == 1, outcome.err);
  CHECK(trust_of(snapshots()[0])["calls"] == Json(1));
}

}  // namespace shim::test
