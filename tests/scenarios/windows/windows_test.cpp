// Recording a part of a run: from outside, by time, and by a marker's calls.
#include <algorithm>
#include <cstdlib>

#include "support/mpi_run.hpp"

namespace shim::test {
namespace {

constexpr const char* kStart = "shim_ctl start $PPID";
constexpr const char* kStop = "shim_ctl stop $PPID";

class Windowed : public Profile {
 public:
  static Strings variables() { return {format("PATH={}:/usr/bin:/bin", built("bin").string())}; }

  Outcome act(const Strings& flags, const Strings& acts) {
    std::filesystem::remove_all(*this / "out");
    return succeed(flags, Strings{fixture("windowed")} + acts, variables());
  }

  Json report_with(const Strings& flags, const std::string& input = "out") const {
    const Outcome outcome = ctl(Strings{"report", input, "--json"} + flags);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.json();
  }

  static Json row_of(const Json& report, const std::string& name) {
    for (const Json& row : report["functions"].items()) {
      if (row["name"].string() == name) {
        return row;
      }
    }
    return {};
  }

  static int64_t count_in(const Json& report, const std::string& name) {
    return row_of(report, name)["calls"].integer();
  }

  static int64_t recorded_ns(const Json& report) {
    int64_t sum_ns = 0;
    for (const Json& window : report["trust"]["windows"].items()) {
      sum_ns += window["length_ns"].integer();
    }
    return sum_ns;
  }
};

TEST_CASE_FIXTURE(Windowed, "windows: start and stop act on a run that has no flags") {
  for (const Strings& flags : {Strings{}, Strings{"-t", "totals"}}) {
    const Outcome outcome = act(flags, {"add", "1", "sh", kStop, "add", "20", "sh", kStop, "sh",
                                        kStart, "threads", "100", "sh", kStart, "add", "3000"});
    CHECK_HAS(outcome.out, "Stopped. ");
    CHECK_HAS(outcome.out, "Already stopped. ");
    CHECK_HAS(outcome.out, "Already recording ");
    CHECK_HAS(outcome.err, " in 2 windows\n");
    CHECK_HAS(outcome.err, "from the run's start to shim_ctl stop\n");
    const Json whole = report();
    CHECK(count_in(whole, "sample_add") == 3401);
    CHECK(whole["elapsed_ns"].integer() == recorded_ns(whole));
    CHECK(whole["trust"]["warnings"].items().empty());
    CHECK(whole["trust"]["unseen"].items().empty());
  }
}

TEST_CASE_FIXTURE(Windowed, "windows: a run that was never stopped has none") {
  act({}, {"add", "1", "record", "0", "add", "10", "record", "1", "add", "100"});
  CHECK(calls("sample_add") == 101);
  CHECK_FALSE(report()["trust"].has("windows"));
  CHECK_HAS(ctl({"report", "out", "--window", "1"}).err, "the run has no windows");
}

TEST_CASE_FIXTURE(Windowed, "windows: a later child begins as the run is") {
  const std::string child = "env -u HABANA_SHIM_DISABLE " + fixture("windowed") + " add ";
  act({"--stopped"},
      {"sh", child + "1", "sh", kStart, "sh", child + "10", "sh", kStop, "sh", child + "100"});
  CHECK(calls_by_process("sample_add") == std::vector{10});
}

TEST_CASE_FIXTURE(Windowed, "windows: the program's own start and stop count only within one") {
  act({"--stopped"}, {"record", "1", "add", "1", "sh", kStart, "add", "10", "record", "0", "add",
                      "100", "record", "1", "add", "1000"});
  CHECK(calls("sample_add") == 1010);

  act({"-t", "profile_api"}, {"add", "1", "sh", kStart, "add", "10", "sh", kStop, "add", "100"});
  const Json waited = report();
  CHECK(count_in(waited, "sample_add") == 10);
  CHECK(waited["trust"]["windows"].items().at(0)["started_by"].string() == "shim_ctl start");
}

TEST_CASE_FIXTURE(Windowed, "windows: steps 10 to 20 are recorded with the worker, and no others") {
  for (const Strings& flags : {Strings{}, Strings{"-t", "totals"}}) {
    const Outcome outcome = act(flags + Strings{"--during", "app::step:10-20"}, {"steps", "30"});
    CHECK_HAS(outcome.err, "from call 10 of app::step to call 20 of app::step\n");
    const Json whole = report_with({"--window", "1"});
    CHECK(count_in(whole, "app::step") == 11);
    CHECK(count_in(whole, "sample_add") == 165);
    CHECK(count_in(whole, "sample_nothing") == 165);
    CHECK(whole["trust"]["calls"].integer() == 11 + 11 + 165 + 165);
    CHECK(whole["trust"]["warnings"].items().empty());
  }
}

TEST_CASE_FIXTURE(Windowed, "windows: a function marks them, whether it is recorded or not") {
  act({"--during", "sample_twice:3-5"}, {"steps", "8"});
  CHECK(calls("sample_twice") == 3);
  CHECK(calls("sample_add") == 3 + 4);
  act({"--during", "sample_tw*:3-5", "--set", "HostProfiler.functions=sample_add"}, {"steps", "8"});
  CHECK(trust("calls") == 3 + 4);
}

TEST_CASE_FIXTURE(Windowed, "windows: functions with no header, own ones and Python's mark them") {
  const auto calls_with = [this](const Strings& flags, const Strings& program, const char* name) {
    std::filesystem::remove_all(*this / "out");
    const Outcome outcome = ctl(Strings{"run", "-o", "out"} + flags + Strings{"--"} + program);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return calls(name);
  };
  CHECK(calls_with({"--library", "libsample.so", "--during", "sample_twice:3-5"},
                   {fixture("windowed"), "steps", "8"}, "sample_add") == 3 + 4);

  write("own.c", R"(void leaf(void) {}
void step(int count) { while (count-- > 0) leaf(); }
int main(void) { for (int count = 1; count <= 6; ++count) step(count); })");
  for (const char* flag : {"-finstrument-functions", "-fpatchable-function-entry=5"}) {
    REQUIRE(run({"gcc", flag, "own.c", "-o", "own"}).exit_code() == 0);
    CHECK(calls_with({"-t", "functions", "--during", "step:2,4-5"}, {"./own"}, "leaf") == 11);
    CHECK(calls("step") == 3);
    CHECK(trust("unfinished_calls") == 0);
  }

  write("job.py",
        "def leaf(): pass\ndef step(count):\n  for _ in range(count): leaf()\n"
        "for count in range(1, 7): step(count)\n");
  CHECK(calls_with({"-t", "python", "--during", "step:2,4-5"}, {"/usr/bin/python3", "job.py"},
                   "leaf") == 11);
  CHECK(calls("step") == 3);
}

TEST_CASE_FIXTURE(Windowed, "windows: a blocked process's wait ends with the window") {
  act({"-p", "Sampler", "--set", "Sampler.waits=true"},
      {"sh", std::string("sleep 0.1; ") + kStop + "; sleep 0.5"});
  int64_t waited_ns = 0;
  for (const Event& wait : events("off-cpu")) {
    waited_ns += static_cast<int64_t>(wait.value);
  }
  CHECK(waited_ns > 0);
  CHECK(waited_ns < report()["elapsed_ns"].integer() + 250'000'000);
}

TEST_CASE_FIXTURE(Windowed, "windows: CallLogger heeds them, and other plugins go on") {
  const Outcome logged = act(
      {"-p", "CallLogger", "--set", "CallLogger.functions=sample_add", "--during", "app::step:4"},
      {"steps", "6"});
  CHECK(lines_with(logged.err, "sample_add(").size() == 4);

  const Outcome leaky = act({"-p", "LeakChecker", "--stopped"}, {"add", "1"});
  CHECK_HAS(leaky.err, "no plugin of the chain follows windows");
  const Outcome both = act({"-p", "LeakChecker,HostProfiler", "--during", "app::step:2"},
                           {"steps", "3", "sh", "true"});
  CHECK_HAS(both.err, " events lost");
  CHECK(report().has("leaks"));
}

TEST_CASE_FIXTURE(Windowed, "windows: what was asked for and never came is a warning") {
  CHECK_HAS(act({"--during", "stpe:1-2"}, {"steps", "3"}).err, "the marker 'stpe' never came");
  CHECK_HAS(act({"--during", "app::step:2-9"}, {"steps", "3"}).err,
            "calls 2-9 of 'app::step' were asked for, but no process made more than 3");
  CHECK(calls("app::step") == 2);
  CHECK_HAS(act({"--delay", "1h"}, {"add", "1"}).err,
            "recording never started: the run was shorter");
  CHECK_HAS(act({"--stopped"}, {"add", "1"}).err, "got no 'shim_ctl start'");
  CHECK(captures().empty());
}

TEST_CASE_FIXTURE(Windowed, "windows: a call is cut where its window ends") {
  act({"--stopped"}, {"within", kStart, "within", std::string(kStop) + "; sleep 0.3"});
  const Json whole = report();
  const Json row = row_of(whole, "sample_call");
  CHECK(row["calls"].integer() == 1);
  const Event call = events("sample_call").at(0);
  CHECK(call.start_ns + call.duration_ns ==
        whole["trust"]["windows"].items().at(0)["end_ns"].integer());
  CHECK(call.self_ns == call.duration_ns - events("sample_add").at(0).duration_ns);
  CHECK(whole["trust"]["unfinished_calls"].integer() == 0);
}

TEST_CASE_FIXTURE(Windowed, "windows: totals and a flight recorder count no time between them") {
  for (const Strings& flags : {Strings{"-t", "totals"}, Strings{"--keep-last", "1M"}}) {
    act(flags + Strings{"--stopped", "--set", "GeneralSettings.timeline.max_events=0"},
        {"sh", kStart, "within", std::string(kStop) + "; sleep 0.3", "sh", kStart, "add",
         "400000"});
    const Json whole = report();
    const Json windows = whole["trust"]["windows"];
    const Json row = row_of(whole, "sample_call");
    CHECK(row["calls"].integer() == 1);
    CHECK(row["total_ns"].integer() > 0);
    CHECK(row["total_ns"].integer() <= windows.items().at(0)["length_ns"].integer());
    CHECK(count_in(whole, "sample_add") == 400'001);
  }
  CHECK(trust("kept_from_ns") > 0);
  CHECK_LACKS(ctl({"report", "out"}).out, "the last 0 ns");
}

TEST_CASE_FIXTURE(Windowed, "windows: a cut call's dropped children are not its own time") {
  write("own.c", R"(#include <stdlib.h>
void leaf(void) { for (volatile int turn = 0; turn < 50; ++turn); }
int outer(void) {
  for (int count = 0; count < 400000; ++count) leaf();
  return system("HABANA_SHIM_DISABLE=1 shim_ctl stop $PPID");
}
int main(void) { return outer(); })");
  REQUIRE(run({"gcc", "-finstrument-functions", "own.c", "-o", "own"}).exit_code() == 0);
  succeed(
      {"-t", "functions", "--keep-last", "1M", "--set", "GeneralSettings.timeline.max_events=0"},
      {"./own"}, variables());
  const Json whole = report();
  const Json outer = row_of(whole, "outer");
  CHECK(count_in(whole, "leaf") == 400'000);
  CHECK(outer["self_ns"].integer() + row_of(whole, "leaf")["total_ns"].integer() <=
        outer["total_ns"].integer() * 101 / 100);
}

TEST_CASE_FIXTURE(Windowed, "windows: a thread that is blocked throughout one is named") {
  const std::string asleep = "until grep -q '^State:.S' /proc/$PPID/status; do :; done; ";
  const Outcome outcome = act({"--stopped"}, {"within", asleep + kStart + "; " + kStop});
  CHECK_HAS(outcome.err, "blocked from before a window to its end");
  const Json unseen = report()["trust"]["unseen"];
  REQUIRE(unseen.items().size() == 1);
  CHECK(unseen.items()[0]["kind"].string() == "thread");
  CHECK_HAS(unseen.items()[0]["what"].string(), " (windowed");

  act({"--stopped"}, {"sh", kStart, "sh", kStop});
  CHECK(report()["trust"]["unseen"].items().empty());
}

TEST_CASE_FIXTURE(Windowed, "windows: they are chosen in reports, and kept in exports") {
  act({"--during", "app::step:2,4-5,8"}, {"steps", "9"});
  for (const auto& [choice, count] :
       {std::pair("1", 2), {"2", 9}, {"2-3", 17}, {"last", 8}, {"1-3", 19}}) {
    const Json chosen = report_with({"--window", choice});
    CHECK(count_in(chosen, "sample_add") == count);
    CHECK(chosen["elapsed_ns"].integer() == recorded_ns(chosen));
  }
  const int64_t last_ns = report()["trust"]["windows"].items().at(2)["length_ns"].integer();
  const Json last = report_with({"--last", format("{}ns", last_ns)});
  CHECK(count_in(last, "sample_add") == 8);
  CHECK(last["trust"]["windows"].items().at(0)["number"].integer() == 3);
  CHECK_HAS(ctl({"report", "out", "--window", "4"}).err, "the run has only 3 windows");
  CHECK(ctl({"report", "out", "--window", "0"}).exit_code() == 2);

  CHECK(lines_with(read_text(run_directory() / "timeline.json"), "\"window ").size() == 3);
  CHECK(row_of(report_with({}, run_directory() / "timeline.json"), "window 1").is_null());
  REQUIRE(ctl({"report", "out", "--html", "page.html"}).exit_code() == 0);
  CHECK_HAS(read_text(*this / "page.html"), "Recorded windows");
  write("rules.json", R"({"rules": [{"metric": "functions[sample_add].calls", "max": 9}]})");
  CHECK(ctl({"check", "out", "rules.json", "--window", "2"}).exit_code() == 0);
  CHECK(ctl({"check", "out", "rules.json"}).exit_code() == 1);
  if (ctl({"export", "out", "--format", "hltv", "-o", "all.hltv"}).exit_code() == 0) {
    CHECK(count_in(report_with({"--window", "2"}, "all.hltv"), "sample_add") == 9);
  }
}

TEST_CASE_FIXTURE(Windowed, "windows: the sampler follows them in a program that makes no call") {
  act({"-p", "Sampler", "--set", "Sampler.calls=false", "--stopped"},
      {"outside", "100", "sh", kStart, "inside", "150", "sh", kStop, "outside", "100"});
  const std::string functions = to_json(report()["samples"]["functions"]);
  CHECK_HAS(functions, "spin_inside");
  CHECK_LACKS(functions, "spin_outside");
}

TEST_CASE_FIXTURE(Windowed, "windows: after a delay and a duration, the summary comes at once") {
  const auto check_run = [this](const std::string& text) {
    CHECK_HAS(text, "the window has ended, and the program goes on unrecorded");
    CHECK_LACKS(text, "the run is not over");
    const Json whole = report();
    const Json& window = whole["trust"]["windows"].items().at(0);
    CHECK(window["started_by"].string() == "--delay");
    CHECK(window["stopped_by"].string() == "--duration");
    CHECK(window["length_ns"].integer() >= 399'000'000);
    CHECK(count_in(whole, "sample_add") == 0);
  };
  const Strings acts{"tick", "test -e out/*/summary.txt", "add", "1"};
  check_run(act({"--delay", "100ms", "--duration", "400ms"}, acts).err);

  // With no launcher.
  std::filesystem::remove_all(*this / "out");
  write(
      "config.json",
      to_json(Json::Object{
          {"GeneralSettings",
           Json::Object{
               {"values",
                Json::Object{{"outdir", "out"},
                             {"adapters", Strings{fixture("libshim_sample.so")}},
                             {"window", Json::Object{{"delay_s", 0.1}, {"duration_s", 0.4}}}}}}}}));
  check_run(run(Strings{fixture("windowed")} + acts,
                {"LD_PRELOAD=" + built("lib/libshim.so").string(), "HABANA_PROFILE=1",
                 "HABANA_PROF_CONFIG=config.json"})
                .err);
}

TEST_CASE_FIXTURE(Windowed, "windows: start with a duration prints that window's summary") {
  const Outcome outcome =
      act({}, {"add", "1", "sh", "(shim_ctl start out --duration 300ms > told; touch done) &",
               "tick", "test -e done"});
  const std::string told = read_text(*this / "told");
  CHECK_HAS(told, "window 2: ");
  CHECK_LACKS(told, "sample_add");
  CHECK_LACKS(told, "warning");
}

TEST_CASE_FIXTURE(Windowed, "windows: a run is found by its folder, its launcher or its process") {
  const std::string script = format(
      R"(shim_ctl run --stopped --quiet -- {} sh 'echo $PPID > pid; until [ -e go ]; do sleep 0.02; done' &
until [ -s pid ]; do sleep 0.02; done
shim_ctl start $!; shim_ctl stop $(cat pid); shim_ctl start .; shim_ctl stop {}/*/
set +e; shim_ctl start $$; touch go; wait; shim_ctl start default_*; shim_ctl stop nowhere)",
      fixture("windowed"), state().string());
  const Outcome outcome = shell(script);
  CHECK(lines_with(outcome.out, "Recording ").size() == 2);
  CHECK(lines_with(outcome.out, "Stopped.").size() == 2);
  CHECK_HAS(outcome.err, "is in no run of Shim");
  CHECK_HAS(outcome.err, "that run is over");
  CHECK_HAS(outcome.err, "nowhere: there is no such run or process");
  CHECK(report_with({}, ".")["trust"]["windows"].items().size() == 2);
}

TEST_CASE_FIXTURE(Windowed, "windows: hosts that share the folder pass requests through it") {
  const char* start_from_elsewhere =
      "cd out/*; echo start 1 > window.request; until grep -qa 'shim_ctl start' *.journal; do "
      "sleep 0.02; done";
  act({"--stopped"},
      {"sh", start_from_elsewhere, "add", "5", "sh",
       "cd out/*; cp *.window.page other.window.page; shim_ctl stop .", "add", "50"});
  CHECK(calls("sample_add") == 5);
  CHECK(read_text(run_directory() / "window.request").starts_with("stop "));
}

TEST_CASE_FIXTURE(Windowed, "windows: bad flags are refused") {
  for (const auto& [flag, value, cause] :
       {std::tuple("--delay", "5", "--delay: expected a time"),
        {"--duration", "0", "--duration: nothing can be recorded"},
        {"--during", "step", "as in step:10-20"},
        {"--during", "step:9-3", "the range '9-3' is empty"}}) {
    const Outcome outcome = profile({flag, value}, {"true"});
    CHECK(outcome.exit_code() == 125);
    CHECK_HAS(outcome.err, cause);
  }
  for (const char* command : {"start", "stop", "top", "snapshot"}) {
    CHECK_HAS(ctl({command, ""}).err, "run: it is empty");
  }
}

TEST_CASE_FIXTURE(MpiRun, "windows: a job's figures leave out the gaps, and its edges no warning") {
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    const Outcome outcome =
        launch(mpi, 2, {mpi.program("stepping")}, {"--api", "mpi", "--during", "step:2-3,6-7"});
    CHECK_LACKS(outcome.err, "warning");
    CHECK_LACKS(outcome.err, "unmatched");
    CHECK_LACKS(outcome.err, "last seen");
    CHECK_HAS(calls_of_rank(0), "Send=4");
    CHECK(arrows() == Strings{"0>1 4", "0>1 4", "unmatched", "unmatched"});
    const Json whole = report();
    CHECK(whole["trust"]["windows"].items().size() == 2);
    const int64_t job_ns = whole["mpi"]["jobs"].items().at(0)["elapsed_ns"].integer();
    CHECK(job_ns > 0);
    CHECK(job_ns <= whole["elapsed_ns"].integer());

    CHECK_LACKS(outcome.err, "deadlock");
    CHECK_HAS(profile({"--api", "mpi", "--during", "step:2-3"},
                      mpi.launcher(2) + Strings{mpi.program("stepping"), "abort"})
                  .err,
              "a deadlock would not be found");
  }
}

TEST_CASE_FIXTURE(Windowed, "windows: steps 10 to 20 of a PyTorch loop, with its workers") {
  const char* interpreter = std::getenv("SHIM_TEST_PYTORCH");
  if (interpreter == nullptr) {
    skip("SHIM_TEST_PYTORCH names no Python");
    return;
  }
  write("train.py", R"(import os, shim, torch
class Items(torch.utils.data.Dataset):
    def __len__(self): return 2
    @shim.range("load")
    def __getitem__(self, index): return torch.ones(4)
loader = torch.utils.data.DataLoader(Items(), num_workers=2, persistent_workers=True)
model = torch.nn.Linear(4, 1)
for number in range(1, 31):
    with shim.range("step"):
        for batch in loader:
            model(batch).sum().backward()
        os.close(os.open(f"step{number}", os.O_CREAT))
)");
  succeed({"--during", "step:10-20"}, {interpreter, "train.py"});
  CHECK(calls_by_process("load") == std::vector{0, 11, 11});
  CHECK(calls("step") == 11);
  Strings files;
  for (const Event& event : events("close")) {
    if (const std::string name = Path(event.attributes["file"].string()).filename();
        name.starts_with("step")) {
      files.push_back(name.substr(4));
    }
  }
  CHECK(join(files, " ") == "10 11 12 13 14 15 16 17 18 19 20");
}

}  // namespace
TEST_CASE_FIXTURE(Windowed,
                  "windows: many processes leave the launcher descriptors to keep them with") {
  write("job", R"(mkfifo gate; exec 3<>gate
for i in $(seq 70); do head -c 1 gate >/dev/null & done
held() { find /proc/$PPID/fd -lname '*.capture' | wc -l; }
until (($(held) > 9)); do sleep 0.05; done
sleep 0.5; held; printf %070d 0 >&3; wait)");
  CHECK(std::stoi(shell("ulimit -n 64; shim_ctl run -o out -- bash job").out) <= 32);
}

}  // namespace shim::test
