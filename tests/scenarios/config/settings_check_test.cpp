// A plugin's own check of its settings.
#include <shim/test_host.h>

#include "routing.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Routing, "a plugin's check refuses settings wherever they are validated") {
  install("librouter_checks.so");
  const std::string message = "rules[1].from: repeats the rule before it";
  CHECK(lines_with(problems(kRepeatedRule), "c.json") ==
        Strings{"c.json:3: error: Plugins[0].values." + message});
  CHECK(launch().out == "");
  const Json problem = ask("open", {{"file", "c.json"}})["problems"].items().at(0);
  CHECK(problem["owner"] == Json("Router"));
  CHECK(problem["field"] == Json("rules"));
  const Outcome preloaded = run(
      {"true"}, {"HABANA_PROF_CONFIG=c.json", "LD_PRELOAD=" + built("lib/libshim.so").string()});
  CHECK_HAS(preloaded.err, message);
  CHECK_LACKS(preloaded.err, "rules: (");

  change({"drop", "Router.rules[1]"});
  CHECK_HAS(config({"add", "Router.rules", "from=/a", "name=n"}).err, message);
  CHECK(get("rules") == "[{\"from\":\"/a\"}]\n");
  CHECK_HAS(ctl({"test-plugin", fixture("librouter_checks.so"), "--set",
                 R"(rules=[{"from":"/a"},{"from":"/a"}])"})
                .out,
            message);
}

TEST_CASE_FIXTURE(Routing, "test-plugin asks for required values, and passes with them") {
  const Strings command{"test-plugin", fixture("librouter_checks.so"), "--set", "style=far"};
  CHECK_HAS(ctl(command).out, "Router.server.host: is required");
  const Outcome outcome = ctl(command + Strings{"--set", "hostname=a", "--set", "env.value=1"});
  CHECK_MESSAGE(outcome.exit_code() == 0, outcome.out);
}

TEST_CASE_FIXTURE(Routing, "a check that crashes, exits, throws or hangs is named") {
  install("librouter_checks.so");
  const std::string start = "c.json:1: error: Plugins[0]: Router's check of its settings ";
  CHECK(problems(R"("trouble": "crash")") == start + "crashed (Segmentation fault)\n");
  CHECK_HAS(to_json(ask("open", {{"file", "c.json"}})["problems"]), "crashed");
  CHECK(problems(R"("trouble": "exit")") == start + "ended its process\n");
  CHECK(problems(R"("trouble": "throw")") == "c.json:1: error: Plugins[0]: it cannot go on\n");
  CHECK(problems(R"("trouble": "hang")") == start + "did not end within 5 s\n");
}

TEST_CASE_FIXTURE(Routing, "a plugin is loaded for validation only to run its check, and once") {
  configure("");
  CHECK(ctl({"validate", "c.json"}, marking).exit_code() == 0);
  CHECK(marks() == "");

  install("librouter_checks.so");
  for (const Strings& command : std::vector<Strings>{
           {"plugins"}, {"scheme", "Router"}, {"scheme", "--config-schema"}, {"validate"}}) {
    CHECK(ctl(command, marking).exit_code() == 0);
  }
  configure(R"("sizes": ["x"])", "wrong.json");
  ctl({"validate", "wrong.json"}, marking);
  CHECK(marks() == "");

  ctl({"validate", "c.json"}, marking);
  CHECK(marks() == "load\ncheck\n");
  CHECK(launch({}, marking).out == "started\n");
  CHECK(lines_with(marks(), "check").size() == 1);
  // With its standard descriptors closed, and SIGCHLD ignored.
  CHECK(shell(format("env --ignore-signal=CHLD HABANA_PROF_CONFIG=c.json LD_PRELOAD={} "
                     "bash -c '/bin/true; /bin/true; exit 7' <&- >&-",
                     built("lib/libshim.so").string()),
              marking)
            .exit_code() == 7);
  CHECK(marks() == "load\ncheck\nload\nload\nload\n");
}

TEST_CASE("the test host asks for required values, and runs the plugin's check") {
  const auto error_of = [](const char* values) {
    shim_test_host* host = shim_test_open(fixture("librouter_checks.so").c_str(), values, nullptr);
    std::string error = shim_test_error(host) != nullptr ? shim_test_error(host) : "";
    shim_test_close(host);
    return error;
  };
  CHECK_HAS(error_of(R"({"mode": "remote"})"), "server.host: is required");
  CHECK_HAS(error_of(format("{{{}}}", kRepeatedRule).c_str()), "rules[1].from: repeats");
  CHECK(error_of(R"({"style": "far", "hostname": "a"})") == "");
}

}  // namespace shim::test
