// The old names of fields and options.
#include "routing.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Routing, "old names keep their values, each with one note") {
  configure(R"("style": {"value": "far"}, "net": {"address": "a", "secure": true, "port": 8},
      "routes": [{"source": "/a", "act": "tee", "copies": 2}, {"source": "/b"}])");
  const std::string said = launch().err;
  CHECK_HAS(said, "mode: remote\nserver.host: a\nserver.port: 8\nrules: ((from=/a name= act=copy");
  for (const char* note : {"'style' is now 'mode'", "the option 'far' is now 'remote'",
                           "'net' is now 'server'", "'net.address' is now 'server.host'",
                           "'routes' is now 'rules'", "'source' is now 'from'"}) {
    CHECK_MESSAGE(lines_with(said, note).size() == 1, said);
  }
  CHECK(ctl({"validate", "--strict", "c.json"}).exit_code() == 0);

  const std::string assigned = launch({"--set", "Router.net.port=9"}).err;
  CHECK_HAS(assigned, "--set: note: Router.net: 'net' is now 'server'");
  CHECK_HAS(assigned, "server.port: 9\n");

  configure(R"("style": "far", "hostname": "low")", ".habana/templates/old.json");
  configure(R"("server": {"host": "high"})");
  CHECK_HAS(launch({"-t", "old"}).err, "mode: remote\nserver.host: high\n");
}

TEST_CASE_FIXTURE(Routing, "a field under two names is an error, which setting it mends") {
  CHECK_HAS(
      problems(R"("style": "off", "mode": "plain", "routes": [{"source": "/a", "from": "/b"}])"),
      "values.style: is an old name of 'mode', which is given too");
  CHECK_HAS(launch().err, "rules[0].source: is an old name of 'from'");
  change({"set", "Router.mode=off", "Router.rules[0].from=/c"});
  CHECK(written() == R"({"mode":{"value":"off"},"rules":{"value":[{"from":"/c"}]}})");
  CHECK_HAS(launch({"--set", "Router.mode=off", "--set", "Router.style=plain"}).err,
            "Router.style: it is given as 'mode' too");
}

TEST_CASE_FIXTURE(Routing, "edits and the editor see old names as new ones, and leave only those") {
  configure(R"("style": "far", "net": {"address": "a", "other": 1}, "routes": [{"source": "/a"}])");
  CHECK(get("mode") == "remote\n");
  CHECK(get("hostname") == "a\n");
  const Json opened = ask("open", {{"file", "c.json"}});
  CHECK_HAS(to_json(opened["plugins"]),
            R"({"mode":"remote","server.host":"a","rules":[{"from":"/a"}]})");
  change({"add", "Router.routes", "source=/b"});
  CHECK(written() == R"({"mode":"remote","server":{"host":"a","other":1},)"
                     R"("rules":{"value":[{"from":"/a"},{"from":"/b"}]}})");
}

TEST_CASE_FIXTURE(Routing, "a stored run keeps its values under old names, but no output path") {
  store_run(R"({"style": "far", "net.address": "a", "net.port": 443, "inputs": ["/in"],
      "routes": [{"source": "/a", "act": "map", "copies": 0, "share": 1.0, "log": ""},
                 {"source": "/a", "act": "tee", "copies": 2}]})");
  Outcome report = ctl({"report", "out"});
  CHECK(report.exit_code() == 0);
  CHECK_HAS(report.err, "mode: remote\nserver.host: a\n");
  CHECK_HAS(report.err, "(from=/a name= act=copy copies=2 share=1.0 log=))\n");
  CHECK_HAS(report.err, "inputs: (/in)\n");
  CHECK(lines_with(report.err, "'routes' is now 'rules'").size() == 1);
  CHECK_LACKS(report.err, "port' is now");
  CHECK_HAS(ctl({"report", "out", "--set", "Router.sizes=2"}).err, "repeats the rule before it");

  std::filesystem::remove_all(*this / "out");
  store_run(R"({"server.host": "", "routes": [{"source": "/a", "log": "/victim"}]})");
  report = ctl({"report", "out"});
  CHECK_HAS(report.err, R"(add --set 'Router.rules=[{"log":"/victim","from":"/a"}]')");
  CHECK_HAS(report.err, "rules: ()\n");
  CHECK_LACKS(report.err, "does not take");

  std::filesystem::remove_all(*this / "out");
  store_run(R"({"mode": "remote"})");
  report = ctl({"report", "out"});
  CHECK(report.exit_code() == 0);
  CHECK_HAS(report.err, "is left out, as it requires --set Router.server.host=VALUE");
  CHECK_HAS(ctl({"report", "out", "--set", "Router.server.host=b"}).err, "server.host: b\n");
}

}  // namespace shim::test
