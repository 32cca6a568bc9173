// shim_ctl top, beside real programs.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

// `soon` gives up after about half a minute.
constexpr const char* kPrelude =
    R"(soon() { n=0; until eval "$1"; do n=$((n+1)); [ $n -lt 1500 ] || { echo "never: $1" >&2;
                return 1; }; sleep 0.02; done; }
       frames() { n=$(($(wc -l <frames) + $1)); soon "[ \$(wc -l <frames) -ge $n ]"; })";

class Top : public Profile {
 protected:
  // Runs `script` once the program is ready. The run is $run, and it moves at its end.
  Outcome beside(const std::string& flags, const std::string& program,
                 const std::string& script) const {
    Outcome outcome = shell(
        format("{}\nrm -f ready go done end pipe-*; : >frames\n"
               "shim_ctl run --adapter {} --set GeneralSettings.timeline.max_events=0 {} -- {} {} "
               ">log 2>&1 & run=$!\n(set -e; soon '[ -e ready ]'; {}); status=$?\n"
               "touch go end; wait $run; cat log >&2; exit $status",
               kPrelude, fixture("libshim_sample.so"), flags, fixture("watched"), program, script));
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return outcome;
  }

  // From before the program's work to the run's end.
  void watch(const std::string& flags, const std::string& program,
             const std::string& own_flags = "") {
    beside(flags, program,
           format("shim_ctl top $run --json -n 0 --interval 30ms {} >frames & top=$!; frames 3;"
                  "touch go; soon '[ -e done ]'; frames 3; touch end; wait $top",
                  own_flags));
    frames_.clear();
    for (const std::string& line : split(read_text(*this / "frames"), '\n')) {
      frames_.push_back(parse_json(line, "a frame"));
    }
  }

  static Json row_in(const Json& rows, const std::string& name) {
    const auto found =
        std::ranges::find(rows.items(), Json(name), [](const Json& row) { return row["name"]; });
    return found != rows.items().end() ? *found : Json();
  }

  int64_t sum(const std::string& name, const char* key) const {
    int64_t all = 0;
    for (const Json& frame : frames_) {
      all += row_in(frame["functions"], name)[key].integer();
    }
    return all;
  }

  void check_counts(int count) const {
    CHECK(sum("sample_add", "calls") == count + 200);
    CHECK(sum("sample_sleep", "calls") == 100);
    CHECK(sum("sample_sleep", "self_ns") >= 200'000'000);
  }

  void check_files() const {
    CHECK(sum("pwrite", "calls") == 200);
    CHECK(sum("pwrite", "bytes") == 10'000);
    CHECK(sum("pwrite", "errors") == 100);
  }

  static void check_old_calls(const Json& frame) {
    const Json read = row_in(frame["in_progress"], "read");
    CHECK_HAS(read["subject"].string(), "/pipe-\x1b[2J-日本");
    CHECK(read["for_ns"].integer() > frame["interval_ns"].integer());
    CHECK_HAS(to_json(frame["in_progress"]), "sample_call");
  }

  std::vector<Json> frames_;
};

}  // namespace

TEST_CASE_FIXTURE(Top, "top's frames add up to what the program did, and end with the run") {
  watch("", "steps 200000");
  check_counts(200'000);
  check_files();
  check_old_calls(frames_.at(2));
  CHECK(frames_.front()["processes"].items().size() == 1);
  CHECK(frames_.front()["state"] == Json("recording"));
  const Json waiting = row_in(frames_.at(2)["functions"], "read");
  CHECK(waiting["calls"] == Json(0));
  CHECK(waiting["self_ns"].number() ==
        doctest::Approx(frames_.at(2)["interval_ns"].number()).epsilon(0.02));
  for (const Json& frame : frames_) {
    const Json& total = frame["total"];
    CHECK(total["calls_per_s"].number() ==
          doctest::Approx(total["calls"].number() * 1e9 / frame["interval_ns"].number()));
  }
  CHECK(frames_.back()["state"] == Json("over"));
  CHECK(frames_.back()["ending"] == Json("exited with status 0"));
  const Json report = ctl({"report", frames_.back()["run"].string(), "--json"}).json();
  CHECK(row_in(report["functions"], "sample_sleep")["self_ns"].number() ==
        doctest::Approx(static_cast<double>(sum("sample_sleep", "self_ns"))).epsilon(0.1));
}

TEST_CASE_FIXTURE(Top, "top follows totals, and a capture that becomes full") {
  watch("--set HostProfiler.mode=totals", "steps 200000");
  check_counts(200'000);
  CHECK(row_in(frames_.at(2)["in_progress"], "sample_call")["at_least"]["for_ns"].integer() > 0);

  watch("--set GeneralSettings.capture.max_mib=8", "steps 600000");
  check_counts(600'000);
  check_files();
  CHECK_LACKS(to_json(frames_.front()["notes"]), "full");
  CHECK_HAS(to_json(Json::Array(frames_)), "A capture is full");
}

TEST_CASE_FIXTURE(Top, "top follows a ring that has turned") {
  watch("--keep-last 4M", "long_past 100000");
  check_old_calls(frames_.at(2));
  check_counts(100'000);
  check_files();
}

TEST_CASE_FIXTURE(Top, "top reads only the end of a long past, and says what that may hide") {
  watch("", "long_past 100", "--max-read 1M");
  check_counts(100);
  CHECK(row_in(frames_.at(2)["in_progress"], "read").has("for_ns"));
  CHECK_HAS(to_json(frames_.front()["notes"]), "An outer call that began in what was not read");
}

TEST_CASE_FIXTURE(Top, "top gives only lower bounds where it falls behind") {
  for (const char* flags : {"", "--keep-last 1M"}) {
    beside(flags, "steps 2000000",
           "shim_ctl top $run --json -n 0 --interval 100ms --max-read 2M >frames & top=$!;"
           "frames 1; kill -STOP $top; touch go; soon '[ -e done ]' || true; kill -CONT $top;"
           "frames 2; touch end; wait $top");
    const Strings behind = lines_with(read_text(*this / "frames"), "faster than they are read");
    REQUIRE(!behind.empty());
    const Json frame = parse_json(behind.back(), "a frame");
    CHECK(!frame["total"].has("calls_per_s"));
    CHECK(frame["total"]["at_least"]["calls"].integer() > 0);
    CHECK(row_in(frame["functions"], "sample_add")["at_least"]["calls"].integer() < 2'000'000);
  }
}

TEST_CASE_FIXTURE(Top, "top prints the hottest stacks") {
  const Outcome outcome =
      beside("-p Sampler", "burn 0",
             "soon 'shim_ctl top $run --interval 200ms >frames; grep -q burn_some frames';"
             "shim_ctl top $run --interval 10ms --pid 1");
  CHECK_HAS(read_text(*this / "frames"), "burn_some < burn < ");
  CHECK_HAS(outcome.out, "No process 1 records now.");
  CHECK_LACKS(outcome.out, "burn");
}

TEST_CASE_FIXTURE(Top, "top says whether a run records") {
  const Outcome outcome =
      beside("", "steps 100",
             "shim_ctl top $run --json -n 0 --interval 30ms >frames & top=$!; frames 1;"
             "shim_ctl stop $run >&2; frames 3; shim_ctl top $run --interval 10ms;"
             "shim_ctl start $run >&2; frames 3; kill $top");
  CHECK(outcome.out.starts_with("stopped, "));
  const Strings switches = lines_with(read_text(*this / "frames"), "Only a part of this frame");
  REQUIRE(switches.size() == 2);
  CHECK(parse_json(switches[0], "a frame")["state"] == Json("stopped"));
  CHECK(parse_json(switches[1], "a frame")["state"] == Json("recording"));
  CHECK(parse_json(switches[1], "a frame")["total"].has("at_least"));
}

TEST_CASE_FIXTURE(Top, "top refuses bad flags, and what is no live run") {
  CHECK_HAS(ctl({"top", "--interval", "1ms"}).err, "--interval: the shortest is 10ms");
  CHECK(ctl({"top", "--sort", "colour"}).exit_code() == 2);
  CHECK(ctl({"top", "--pid", "1", "--rank", "1"}).exit_code() == 2);
  CHECK_HAS(ctl({"top", "absent"}).err, "absent: there is no such run or process");
}

TEST_CASE_FIXTURE(Top, "top heeds keys and sizes on a terminal") {
  const Outcome outcome = beside("", "steps 100", R"sh(
    t() { LC_ALL=C.UTF-8 tmux -S socket -f /dev/null "$@"; }
    shows() { soon "t capture-pane -p >screen; grep -q -- '$1' screen" || { cat screen >&2; false; }; }
    lacks() { soon "t capture-pane -p >screen; ! grep -q -- '$1' screen"; }
    trap 't kill-server' EXIT
    top="shim_ctl top $run --interval 50ms"
    t new-session -d -x 200 -y 30 "$top; echo quit=\$?; read line; $top; echo ended=\$?; read line"
    shows 'pipe-\\x1b.2J-日本'; shows '\*time .* errors/s'
    t send-keys b; shows '\*bytes/s'
    t send-keys Down; shows '^process [0-9]* in the last'
    t send-keys a; shows '^1 process in the last'
    t send-keys h; shows 'pause the view'; t send-keys x; lacks 'pause the view'
    t send-keys 3; lacks 'calls/s  '; shows 'in progress'; t send-keys 0; shows 'calls/s  '
    t send-keys Space; shows PAUSED; t send-keys Space; lacks PAUSED
    t resize-window -x 36 -y 14; lacks errors/s; shows '\*bytes/s'; shows '^q quit.*~$'
    t resize-window -x 2 -y 1; t resize-window -x 200 -y 30; shows errors/s
    t send-keys q; shows quit=0; t send-keys Enter; shows 'in progress'
    touch go end; shows ended=0; cat screen)sh");
  CHECK_HAS(outcome.out, "The run is over: the program exited with status 0");
}

}  // namespace shim::test
