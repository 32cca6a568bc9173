// "required": true in a config's plugin entry.
#include <csignal>

#include "support/profile.hpp"

namespace shim::test {
namespace {

std::string config_requiring(const std::string& act, const std::string& required = "true") {
  return format(R"({{"Plugins": [{{"name": "Guard", "lib": "{}", "enable": true, "required": {},
    "values": {{"act": "{}"}}}}, {{"name": "HostProfiler", "enable": true}}],
    "GeneralSettings": {{"values": {{"adapters": ["{}"]}}}}}})",
                fixture("libprobe.so"), required, act, fixture("libshim_sample.so"));
}

Outcome run_under(const Profile& box, const std::string& config, bool has_launcher,
                  const std::string& script) {
  const std::string file = box.write("c.json", config);
  const Strings program{"bash", "-c", script};
  return has_launcher ? box.ctl(Strings{"run", "-c", file, "-o", "out", "--"} + program)
                      : box.run(program, {"LD_PRELOAD=" + built("lib/libshim.so").string(),
                                          "HABANA_PROF_CONFIG=" + file});
}

std::string adding_program() { return fixture("calls") + " add 5"; }

TEST_CASE("required: a plugin that refuses its settings keeps the program from starting") {
  for (const bool has_launcher : {true, false}) {
    const Profile box;
    const Outcome stopped = run_under(box, config_requiring("refuse"), has_launcher, "echo ran");
    CHECK(stopped.exit_code() == 125);
    CHECK(stopped.out == "");
    CHECK_HAS(stopped.err, "the required plugin Guard failed: it does not like its settings");
    for (const std::string& config :
         {config_requiring("refuse", "false"), config_requiring("order")}) {
      const Outcome ran = run_under(box, config, has_launcher, "echo ran");
      CHECK(ran.exit_code() == 0);
      CHECK(ran.out == "ran\n");
    }
  }
}

TEST_CASE("required: a hook that fails in a grandchild stops the program") {
  for (const bool has_launcher : {true, false}) {
    const Profile box;
    const Outcome outcome = run_under(box, config_requiring("throw"), has_launcher,
                                      "(" + adding_program() + " 2>&-; echo on); echo on");
    CHECK((has_launcher ? outcome.exit_code() == 125 : outcome.signal() == SIGKILL));
    CHECK_LACKS(outcome.out, "on");
    CHECK_HAS(outcome.err, "the required plugin Guard failed: the third call");
  }
}

TEST_CASE("required: the reason is told though the first process has redirected its errors") {
  const Profile box;
  box.write("c.json", config_requiring("throw"));
  const Outcome outcome = box.shell(
      format("LD_PRELOAD={} HABANA_PROF_CONFIG=c.json sh -c 'exec 2>/dev/null; {}; :' || echo $?",
             built("lib/libshim.so").string(), adding_program()));
  CHECK_HAS(outcome.out, "137");
  CHECK_HAS(outcome.err, "Guard failed: the third call");
}

TEST_CASE("required: the launcher stops a program whose orphan has failed") {
  const Profile box;
  const Outcome outcome = run_under(
      box, config_requiring("throw"), true,
      "mkfifo f; ( (read < f; " + adding_program() + ") & ); echo > f; while :; do sleep .1; done");
  CHECK(outcome.exit_code() == 125);
  CHECK_HAS(outcome.err, "Guard failed: the third call");
}

TEST_CASE("required: a program that cannot be followed does not run") {
  const Profile box;
  const std::string program = fixture("files_static");
  for (const bool has_launcher : {true, false}) {
    const Outcome outcome =
        run_under(box, config_requiring("order"), has_launcher, program + "; echo on");
    CHECK(outcome.wait_status != 0);
    CHECK(outcome.out == "");
    CHECK_HAS(outcome.err, "Guard cannot follow " + program + ": it is statically linked");
  }
  const Outcome first = box.ctl({"run", "-c", "c.json", "--", program});
  CHECK(first.exit_code() == 125);
  CHECK_HAS(first.err, "Guard cannot follow " + program + ": it is statically linked");
  const Outcome off = box.ctl({"run", "-c", "c.json", "--", "true"}, {"HABANA_SHIM_DISABLE=1"});
  CHECK(off.exit_code() == 125);
  CHECK_HAS(off.err, "HABANA_SHIM_DISABLE=1");
}

TEST_CASE("required: a config with errors keeps a preloaded program from starting") {
  const Profile box;
  const std::string no_enable = R"({"Plugins": [{"name": "CallLogger", "required": true}]})";
  for (const std::string& config : {config_requiring("nonsense"), config_requiring("order", "1"),
                                    config_requiring("order") + "}", no_enable}) {
    const Outcome outcome = run_under(box, config, false, "echo ran");
    CHECK(outcome.exit_code() == 125);
    CHECK(outcome.out == "");
    CHECK_HAS(outcome.err, "c.json");
  }
  CHECK(run_under(box, config_requiring("nonsense", "false"), false, "echo ran").out == "ran\n");
  CHECK(run_under(box, config_requiring("order", "false") + "}", false, "echo ran").out == "ran\n");
}

TEST_CASE("required: a plugin that fails after the program has ended fails the run") {
  for (const bool has_launcher : {true, false}) {
    const Profile box;
    const Outcome outcome =
        run_under(box, config_requiring("crash-later"), has_launcher, "echo ran");
    CHECK(outcome.exit_code() == 125);
    CHECK(outcome.out == "ran\n");
    CHECK_HAS(outcome.err, "the required plugin Guard");
  }
}

TEST_CASE("required: edits keep the key, and the chain and the schema show it") {
  const Profile box;
  box.write("c.json", config_requiring("order"));
  CHECK(box.shell("set -e; for edit in 'rename Guard G' 'disable G' 'enable G' 'move G --last' "
                  "'reset G'; do shim_ctl config -c c.json $edit; done")
            .exit_code() == 0);
  const Json chain = box.ctl({"chain", "-c", "c.json", "--json"}).json();
  for (const Json& entry : chain["chain"].items()) {
    CHECK(entry["required"].boolean() == (entry["name"].string() == "G"));
  }
  CHECK_HAS(box.ctl({"chain", "-c", "c.json"}).out, "G (required)");
  const Json schema = box.ctl({"scheme", "--config-schema"}).json();
  CHECK(schema["properties"]["Plugins"]["items"]["properties"].has("required"));
}

}  // namespace
}  // namespace shim::test
