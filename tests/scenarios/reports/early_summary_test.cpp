// A summary that was begun while the program ran is that of a later report.
#include "support/profile.hpp"

namespace shim::test {
namespace {

// `meet` makes calls until the early reading has come to them, and `await` makes none. Both give up
// in the end, as that reading may have.
constexpr const char* kEarlyFunctions = R"(
is_met() { [ -e $1.ping.pong -o $SECONDS -gt 15 ]; }
meet() { : >$1.ping; until is_met $1; do echo >/dev/null; done; }
await() { until is_met $1; do sleep 0.02; done; }
)";

class BegunEarly : public Profile {
 public:
  // Returns what `run` printed, once it is known that a report from nothing says the same.
  std::string summarise(const Strings& program, const Strings& flags = {},
                        const std::string& mode = "always") {
    REQUIRE(shell("rm -rf out *.ping *.pong").exit_code() == 0);
    const Strings chain{"-p",    "HostProfiler," + fixture("libearly_witness.so"),
                        "--set", "TraceAnalyzer.show=all",
                        "--set", "TraceAnalyzer.rows=0"};
    std::string said = profile(chain + flags, program, {"SHIM_EARLY_SUMMARY=" + mode}).err;
    const Outcome later = ctl(Strings{"report", "out"} + chain, {"SHIM_CACHE=off"});
    REQUIRE_MESSAGE(later.exit_code() == 0, later.err);
    CHECK_HAS(later.out, "digest 0: ");
    CHECK_HAS(later.out, "calls recorded in");
    CHECK_LACKS(later.err, "early: ");
    CHECK(read_text(run_directory() / "summary.txt") == later.out);
    return said;
  }

  // On a loaded machine, the clock's line or the order of processes may prove wrong.
  std::string summarise_until(const std::string& wanted, const Strings& program,
                              const Strings& flags = {}) {
    std::string said;
    for (int attempt = 0; attempt < 4 && said.find(wanted) == std::string::npos; ++attempt) {
      said = summarise(program, flags);
    }
    CHECK_HAS(said, wanted);
    return said;
  }

  Strings script(const std::string& text) const {
    write("script", kEarlyFunctions + text + "\n");
    return {"bash", "script"};
  }

  Strings python(const std::string& text) const {
    write("script.py", R"(import os, threading, time
null = os.open("/dev/null", os.O_WRONLY)
def meet(name):
    open(name + ".ping", "w").close()
    end = time.time() + 15
    while not os.path.exists(name + ".ping.pong") and time.time() < end:
        os.write(null, b"x")
)" + text + "\n");
    return {"/usr/bin/python3", "-S", "script.py"};
  }

  Json manifest() const { return read_json(run_directory() / "run.json"); }
};

}  // namespace

TEST_CASE_FIXTURE(BegunEarly, "early: a process is read while it lives, and completed at its end") {
  summarise_until("early: bash script", script("meet a; echo more >later; meet b; echo end >last"));
  CHECK(manifest().has("clock"));
  // An archive has the same times.
  const auto functions = [this](const std::string& input) {
    return ctl({"report", input, "--json"}, {"SHIM_CACHE=off"}).json()["functions"];
  };
  REQUIRE(ctl({"export", "out", "--format", "hltv", "-o", "run.hltv"}).exit_code() == 0);
  CHECK(functions("run.hltv") == functions("out"));
}

TEST_CASE_FIXTURE(BegunEarly,
                  "early: ended children, forks and execs, and a rest that is read late") {
  const std::string said = summarise_until("early: dd", script(R"(
    (echo forked >/dev/null; exec dd if=/dev/zero of=/dev/null bs=1 count=40000 2>log)
    for each in 1 2 3; do seq 3000 | sed p >lines; done
    touch a.ping; await a
    meet b
    exec cat lines >/dev/null)"));
  CHECK_HAS(said, "early: sed p");
  CHECK_HAS(said, "early: bash script");
}

TEST_CASE_FIXTURE(BegunEarly, "early: killed processes end where a later report ends them") {
  const std::string said = summarise_until("early: bash script", script(R"(
    mkfifo -m 600 never$$; exec 3<>never$$
    (meet a; read -u 3) & await a; sleep 0.1; kill -9 $!; wait
    meet b; (sleep 0.1; kill -9 $$) & read -u 3)"));
  CHECK_HAS(said, "was killed by SIGKILL");
  CHECK(trust("unfinished_calls") >= 1);
}

TEST_CASE_FIXTURE(BegunEarly, "early: further threads are read when their process has ended") {
  summarise_until("early: /usr/bin/python3", python(R"(
def work():
    for _ in range(20000): os.write(null, b"yy")
threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads: thread.start()
meet("a")
for thread in threads: thread.join())"));
  CHECK(report()["threads"].items().size() >= 2);
}

TEST_CASE_FIXTURE(BegunEarly, "early: a first program that makes no call") {
  summarise_until("early: bash script", Strings{"timeout", "100"} + script("meet a"));
}

TEST_CASE_FIXTURE(BegunEarly, "early: a capture that becomes full, and one of totals") {
  const std::string flood = "for _ in range(300000): os.write(null, b'x')";
  const std::string said =
      summarise(python("meet('a')\n" + flood), {"--set", "GeneralSettings.capture.max_mib=2"});
  CHECK_HAS(said, "recorded calls only as totals");
  summarise_until("early: touch", script("touch a.ping; await a"), {"-t", "totals"});
  CHECK(is_present(*this / "a.ping.pong"));
}

TEST_CASE_FIXTURE(BegunEarly, "early: the work is thrown away if the run comes to have a window") {
  const std::string said = summarise(script(
      format("meet a; {0} stop out >/dev/null; echo unseen; {0} start out >/dev/null; echo seen",
             built("bin/shim_ctl").string())));
  CHECK_HAS(said, "late: bash script");
  CHECK_LACKS(said, "early: ");
  CHECK(report()["trust"]["windows"].items().size() == 2);
}

TEST_CASE_FIXTURE(BegunEarly, "early: the work is thrown away if the processes' order changes") {
  const std::string said =
      summarise(script("cat script >/dev/null; touch a.ping; await a; meet b\n"
                       "rm $(grep -l 'cat scrip[t]' out/*/*.capture | tail -1)"));
  CHECK_HAS(said, "late: touch a.ping");
  CHECK_LACKS(said, "early: ");
}

TEST_CASE_FIXTURE(BegunEarly, "early: an early instance that dies costs nothing but its work") {
  const std::string said = summarise(script("meet a"), {"--set", "EarlyWitness.crashes=true"});
  CHECK_HAS(said, "late: bash script");
  CHECK_LACKS(said, "early: ");
  CHECK_FALSE(manifest().has("clock"));
}

TEST_CASE_FIXTURE(BegunEarly, "early: a stored clock that the anchors contradict is not used") {
  summarise_until("early: bash script", script("meet a"));
  const auto elapsed_with = [this](const Json& clock) {
    Json changed = manifest();
    changed.member("clock") = clock;
    replace_file(run_directory() / "run.json", to_json(changed));
    return ctl({"report", "out", "--json"}, {"SHIM_CACHE=off"}).json()["functions"];
  };
  Json slow = manifest()["clock"];
  Json& monotonic_ns = slow.member("second").edit_items().at(1);
  monotonic_ns = monotonic_ns.integer() + 1'000'000;
  CHECK(elapsed_with(slow) == elapsed_with(Json()));
}

TEST_CASE_FIXTURE(BegunEarly, "early: it can be turned off, and knows only three values") {
  const Strings program = script("seq 70000 | sed p >/dev/null; sleep 0.2");
  CHECK_LACKS(summarise(program, {}, "never"), "early: ");
  summarise(program, {}, "auto");
  const Outcome refused = profile({}, {"true"}, {"SHIM_EARLY_SUMMARY=soon"});
  CHECK(refused.exit_code() == 125);
  CHECK(refused.err == "shim: SHIM_EARLY_SUMMARY: expected auto, always or never, found 'soon'\n");
  CHECK(profile({}, {"touch", "ran"}, {"SHIM_CORES=many"}).exit_code() == 125);
  CHECK_FALSE(is_present(*this / "ran"));
}

}  // namespace shim::test
