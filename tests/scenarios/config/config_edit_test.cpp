// shim_ctl config
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Editing : Sandbox {
  // Returns the chain that it prints.
  std::string edit(const Strings& words) const {
    const Outcome outcome = ctl(Strings{"config"} + words + Strings{"--json"});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return join(outcome.json()["chain"].strings(), " ");
  }

  std::string get(const std::string& setting) const { return ctl({"config", "get", setting}).out; }
  Json stored() const { return read_json(*this / ".habana/prof_config.json"); }
};

}  // namespace

TEST_CASE_FIXTURE(Editing,
                  "config enables plugins where their schemes advise, and moves them anywhere") {
  CHECK(edit({"disable", "HwTrace", "DeviceTrace"}) == "HostProfiler TraceAnalyzer");
  CHECK(edit({"enable", "CallLogger", "FaultInjector"}) ==
        "CallLogger FaultInjector HostProfiler TraceAnalyzer");
  CHECK(edit({"move", "CallLogger", "--after", "FaultInjector"}) ==
        "FaultInjector CallLogger HostProfiler TraceAnalyzer");
  CHECK(edit({"move", "HostProfiler", "--before", "CallLogger"}) ==
        "FaultInjector HostProfiler CallLogger TraceAnalyzer");
  CHECK(edit({"move", "CallLogger", "--first"}) ==
        "CallLogger FaultInjector HostProfiler TraceAnalyzer");
  CHECK(edit({"disable", "FaultInjector"}) == "CallLogger HostProfiler TraceAnalyzer");
  CHECK(edit({"enable", "Second=CallLogger", fixture("libprobe.so")}) ==
        "Probe CallLogger Second HostProfiler TraceAnalyzer");
  CHECK_HAS(ctl({"config", "move", "CallLogger", "--last"}).err,
            "advice: Plugins[5]: move HostProfiler after CallLogger");
  CHECK(edit({"enable", "FaultInjector"}) ==
        "Probe FaultInjector Second HostProfiler CallLogger TraceAnalyzer");
}

TEST_CASE_FIXTURE(Editing, "config stores only what differs from the defaults") {
  edit({"set", "HostProfiler.functions=read,write", "GeneralSettings.capture.max_mib", "5"});
  CHECK(stored()["Plugins"].items().at(2)["values"] ==
        parse_json(R"({"functions": {"value": ["read", "write"]}})", ""));
  CHECK(get("HostProfiler.functions") == "read,write\n");
  CHECK(get("GeneralSettings.capture") ==
        "capture.max_mib=5\ncapture.keep_last_mib=0\ncapture.keep_free_percent=75\n"
        "capture.readers=owner\ncapture.keep_secrets=false\ncapture.clock=auto\n");
  CHECK(get("FaultInjector.errno") == "EIO\n");
  CHECK(ctl({"config", "get", "GeneralSettings.capture.max_mib", "--json"}).json() == Json(5));

  edit({"set", "HostProfiler.functions="});
  edit({"reset", "GeneralSettings"});
  CHECK(stored().keys() == Strings{"Plugins"});
  CHECK_FALSE(stored()["Plugins"].items().at(2).has("values"));

  edit({"-t", "totals", "set", "HostProfiler.mode=trace"});
  CHECK(stored()["Plugins"].items().at(2)["values"]["mode"]["value"] == Json("trace"));
}

TEST_CASE_FIXTURE(Editing, "config keeps unknown keys, links, permissions and a copy of comments") {
  const std::string text = R"(// mine
{"site": [18446744073709551615, "a/b"], "Plugins": [{"name": "HostProfiler", "enable": true, "note": "x",
 "values": {"vendor": {"deep": 1.5}, "mode": {"value": "totals", "why": "long"}}}]})";
  write("real.json", text);
  shell("chmod 640 real.json; ln -s real.json link.json");
  edit({"-c", "link.json", "reset", "HostProfiler"});
  CHECK(read_json(*this / "real.json") ==
        parse_json(R"({"site": [18446744073709551615, "a/b"], "Plugins": [{"name": "HostProfiler",
      "enable": true, "note": "x", "values": {"vendor": {"deep": 1.5}, "mode": {"value": "trace", "why": "long"}}}]})",
                   ""));
  CHECK(read_text(*this / "link.json.bak") == text);
  CHECK(shell("stat -c %a real.json; readlink link.json").out == "640\nreal.json\n");
}

TEST_CASE_FIXTURE(Editing, "config refuses a bad change whole, but can mend a bad file") {
  const std::string text =
      R"({"Plugins": [{"name": "Absent", "lib": "libabsent.so", "enable": true}]})";
  write("a.json", text);
  const std::vector<std::pair<Strings, std::string>> refusals{
      {{"set", "CallLogger.entries=on", "CallLogger.max_string=-1"},
       "expected an integer from 0 to 1024, found -1"},
      {{"set", "CallLogger.entrys=on"}, "did you mean 'entries'?"},
      {{"set", "GeneralSettings.apis=psoix"}, "did you mean 'posix'?"},
      {{"enable", "CalLogger"}, "did you mean 'CallLogger'?"},
      {{"move", "Absent", "--before", "CallLogger"}, "CallLogger is not in the chain"}};
  for (const auto& [words, message] : refusals) {
    const Outcome outcome = ctl(Strings{"config", "-c", "a.json"} + words);
    CHECK(outcome.exit_code() == 1);
    CHECK_HAS(outcome.err, message);
    CHECK(read_text(*this / "a.json") == text);
  }
  CHECK(ctl({"config", "move", "Absent"}).exit_code() == 2);
  CHECK(ctl({"config", "move", "Absent", "--first", "--last"}).exit_code() == 2);
  CHECK(edit({"disable", "Absent", "-c", "a.json"}) == "TraceAnalyzer");

  write("b.json", R"({"Plugins": {"name": "HostProfiler"}})");
  CHECK_HAS(ctl({"config", "-c", "b.json", "enable", "CallLogger"}).err,
            "Plugins: expected a list");
}

TEST_CASE_FIXTURE(Editing, "edits made at the same time all take effect") {
  shell("for n in 1 2 3 4 5 6; do shim_ctl config enable L$n=CallLogger & done; wait");
  CHECK(stored()["Plugins"].items().size() == 9);
}

}  // namespace shim::test
