// Starting a run: by shim_ctl run, and by preloading.
#include <csignal>

#include "support/profile.hpp"

namespace shim::test {
namespace {

std::string preload() { return "LD_PRELOAD=" + built("lib/libshim.so").string(); }

}  // namespace

TEST_CASE_FIXTURE(Profile, "run passes on arguments, an existing preload and the exit status") {
  const Outcome outcome = profile({},
                                  {"sh", "-c", R"(printf '%s|' "$@" "${LD_PRELOAD%%:*}"; exit 9)",
                                   "sh", "2 2 1", "", "--", "[a,b]", "-c"},
                                  {"LD_PRELOAD=libm.so.6"});
  CHECK(outcome.out == "2 2 1||--|[a,b]|-c|libm.so.6|");
  CHECK(outcome.exit_code() == 9);
  CHECK(ctl({"run", "-o", "out", "echo", "-n", "a", "--", "b"}).out == "a -- b");
}

TEST_CASE_FIXTURE(Profile, "the program has the signals and descriptors that it would have had") {
  const std::string show = "grep -E '^Sig(Blk|Ign|Cgt)' /proc/self/status; ";
  const std::string start = "trap '' HUP CHLD; ";
  CHECK(shell(start + "shim_ctl run -- " + show + "shim_ctl run -- ls /proc/self/fd").out ==
        shell(start + show + "ls /proc/self/fd").out);
}

TEST_CASE_FIXTURE(Profile, "a signal to run reaches the program") {
  const Outcome outcome = profile({}, {"sh", "-c", "(kill -TERM $PPID); exec sleep 100"});
  CHECK(outcome.signal() == SIGTERM);
  CHECK_HAS(outcome.err, "sh was killed by SIGTERM");
}

TEST_CASE_FIXTURE(Profile, "a signal to the process group reaches the program once") {
  CHECK(profile({}, {fixture("lives"), "signal-own-group"}).wait_status == 0);
}

TEST_CASE_FIXTURE(Profile, "run keeps none of the program's descriptors open") {
  const Outcome outcome = shell(
      R"(shim_ctl run -- sh -c 'exec >&- 3>&-; until [ -e seen ]; do sleep 0.05; done' 3>&1 | (cat; touch seen))");
  CHECK(outcome.wait_status == 0);
}

TEST_CASE_FIXTURE(Profile, "our lines never go into what the program has made its standard error") {
  const Outcome captured = succeed({"-p", "CallLogger", "--set", "CallLogger.functions=open"},
                                   {"bash", "-c", "text=$(cat /dev/null 2>&1); echo \"[$text]\""});
  CHECK(captured.out == "[]\n");
  CHECK_HAS(captured.err, "open(path=\"/dev/null\"");

  const Outcome reused = shell(
      format("{} HABANA_PROFILE=log {} reuse-standard-error; true", preload(), fixture("lives")));
  CHECK(read_text(*this / "own.txt").empty());
  CHECK_HAS(reused.err, "2 calls recorded");
}

TEST_CASE_FIXTURE(Profile, "run says when a filter or an adapter met nothing") {
  const Outcome outcome =
      succeed({"--set", "HostProfiler.functions=wirte,open"}, {fixture("files")});
  CHECK(lines_with(outcome.err, "matches nothing") ==
        Strings{"shim: HostProfiler.functions: 'wirte' matches nothing; did you mean 'write'?"});
  CHECK_HAS(outcome.err, "the adapter sample was idle: no process loaded libsample.so");
}

TEST_CASE_FIXTURE(Profile, "the summary says when processes are still recording") {
  const Outcome outcome = succeed({}, {"bash", "-c",
                                       "mkfifo up; (echo > up; exec < /dev/null; until [ -e stop "
                                       "]; do sleep 0.05; done) & read < up"});
  CHECK_HAS(outcome.err, "the run is not over");
  write("stop", "");
  shell("while shim_ctl report out | grep 'not over'; do sleep 0.05; done");
}

TEST_CASE_FIXTURE(Profile, "run's own failures exit 125, 126 or 127, and leave nothing") {
  CHECK(profile({}, {"no-such-program"}).exit_code() == 127);
  CHECK(profile({}, {write("not-executable", "")}).exit_code() == 126);
  for (const Strings& flags : {Strings{"--bogus"},
                               {"-p", "Nothing"},
                               {"-t", "nothing"},
                               {"-c", "nothing.json"},
                               {"--api", "nothing"},
                               {"--adapter", "nothing.so"},
                               {"--set", "nothing"},
                               {"--set", "HostProfiler.mode=fast"},
                               {"-p", fixture("libundefined_symbol.so")}}) {
    CAPTURE(flags);
    CHECK(profile(flags, {"touch", "ran"}).exit_code() == 125);
  }
  CHECK(ctl({"run", "-o", "/proc/nowhere", "--", "touch", "ran"}).exit_code() == 125);
  CHECK(ctl({"run"}).exit_code() == 125);
  CHECK_FALSE(is_present(*this / "ran"));
  CHECK(list_directory(*this / "out", "").empty());
}

TEST_CASE_FIXTURE(Profile,
                  "run ends with the timeline's path, or for a large run the export command") {
  const Outcome outcome = succeed({}, {fixture("calls"), "add", "100"});
  CHECK(outcome.out.empty());
  CHECK_HAS(outcome.err, run_directory().filename().string() + "/timeline.json");
  CHECK_HAS(outcome.err, read_text(run_directory() / "summary.txt"));

  const Outcome large =
      ctl({"run", "-o", "it's here", "--set", "GeneralSettings.timeline.max_events=3", "--set",
           "GeneralSettings.session=a#", "--", fixture("files")});
  CHECK_HAS(large.err, "Run:      it's here/a_20");
  CHECK_HAS(shell(lines_with(large.err, "shim_ctl export").at(0)).out,
            "events to timeline.json.gz");
}

TEST_CASE_FIXTURE(Profile, "processes that make no call leave no file") {
  succeed({}, {"env", "true"});
  CHECK(captures().empty());
  CHECK(run({"true"}, {preload(), "HABANA_PROFILE=1"}).err.empty());
  CHECK(list_directory(*this / "", "").size() == 1);
}

TEST_CASE_FIXTURE(Profile, "preloading alone does nothing") {
  CHECK(run({fixture("files")}, {preload()}).err.empty());
  CHECK(run({fixture("files")}, {preload(), "HABANA_PROFILE=", "HABANA_PROF_CONFIG="}).err.empty());
  CHECK(ctl({"report", "."}).exit_code() == 1);
}

TEST_CASE_FIXTURE(Profile, "with no launcher, the first process's exit finishes the run, unseen") {
  const std::string config = write(
      "config.json",
      to_json(Json::Object{
          {"GeneralSettings",
           Json::Object{
               {"values", Json::Object{{"outdir", "out"},
                                       {"adapters", Strings{fixture("libshim_sample.so")}}}}}},
          {"Plugins", Json::Array{Json::Object{{"name", "HostProfiler"}, {"enable", true}}}}}));
  const Strings variables{preload(), "HABANA_PROF_CONFIG=" + config};
  const Outcome outcome = run({fixture("lives"), "watch-children", "3"}, variables);
  CHECK(outcome.wait_status == 0);
  CHECK_HAS(outcome.err, "3 calls recorded in 1 process");
  CHECK(is_present(run_directory() / "timeline.json"));

  const Outcome script =
      run({"bash", "-c", "cd /; $0 add 1; $0 add 2; true", fixture("lives")}, variables);
  CHECK(lines_with(script.err, "recorded in").size() == 1);
  CHECK(calls("sample_add") == 3);

  CHECK(run({fixture("lives"), "die", "9"}, variables).err.empty());
  CHECK_FALSE(is_present(run_directory() / "timeline.json.gz"));
  CHECK(calls("sample_add") == 100000);
  CHECK(is_present(run_directory() / "timeline.json.gz"));
}

TEST_CASE_FIXTURE(Profile,
                  "with no launcher, a bad config gives one message and an unprofiled program") {
  write("bad.json", R"({"Plugins": [{"name": "HostProfiler", "enable": "yes"}]})");
  const Outcome outcome = run({"bash", "-c", "/bin/echo a; /bin/echo b; exit 3"},
                              {preload(), "HABANA_PROF_CONFIG=bad.json"});
  CHECK(outcome.exit_code() == 3);
  CHECK(outcome.out == "a\nb\n");
  CHECK(outcome.err ==
        "shim: the program runs unprofiled: bad.json:1: error: Plugins[0].enable: "
        "expected true or false, found \"yes\"\n");
}

TEST_CASE_FIXTURE(Profile, "libshim.so exports only its hooks, and needs only the C runtime") {
  const std::string library = built("lib/libshim.so");
  CHECK(shell("nm -Dj --defined-only " + library).out ==
        "__gmon_start__\n__monstartup\n_mcleanup\nshim_attach\nshim_run_errand\nshim_under_lock\n");
  CHECK_LACKS(shell("readelf -d " + library).out, "stdc++");
}

TEST_CASE_FIXTURE(Profile, "an empty path is refused, and not taken for no flag") {
  const Outcome running = ctl({"run", "-c", "", "--", "true"});
  CHECK(running.exit_code() == 125);
  CHECK_HAS(running.err, "--config: the path is empty");
  const Outcome reporting = ctl({"report", ".", "--html", ""});
  CHECK(reporting.exit_code() == 2);
  CHECK_HAS(reporting.err, "--html: the path is empty");
}

}  // namespace shim::test
