// shim_ctl config remove, rename, add and drop
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Instances : Sandbox {
  // Returns the chain that it prints.
  std::string edit(const std::string& words) const {
    const Outcome outcome = shell("shim_ctl config " + words + " --json");
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return join(outcome.json()["chain"].strings(), " ");
  }

  std::string get(const std::string& words) const {
    return shell("shim_ctl config get " + words).out;
  }

  void check_refused(const std::string& words, const std::string& message) const {
    const std::string before = read_text(*this / "a.json");
    const Outcome outcome = shell("shim_ctl config -c a.json " + words);
    CHECK(outcome.exit_code() == 1);
    CHECK_HAS(outcome.err, message);
    CHECK(read_text(*this / "a.json") == before);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Instances, "config removes and renames instances, and keeps the rest") {
  const std::string text = R"(// mine
{"site": 1, "Plugins": [{"name": "CallLogger", "enable": true, "note": "x", "values": {"entries": true}},
 {"name": "Absent", "enable": true}, {"name": "FaultInjector", "enable": false}]})";
  write("a.json", text);
  check_refused("remove Absent CalLogger", "did you mean 'CallLogger'?");
  check_refused("remove TraceAnalyzer", "shim_ctl config disable TraceAnalyzer");
  check_refused("rename CalLogger Log", "did you mean 'CallLogger'?");
  check_refused("rename CallLogger a.b", "cannot name an instance");
  check_refused("rename CallLogger GeneralSettings", "cannot name an instance");
  for (const std::string taken : {"CallLogger", "FaultInjector", "TraceAnalyzer"}) {
    check_refused("rename CallLogger " + taken, "already");
  }
  CHECK(edit("-c a.json rename Absent Gone") == "CallLogger Gone TraceAnalyzer");
  CHECK(edit("-c a.json rename CallLogger Log") == "Log Gone TraceAnalyzer");
  CHECK(edit("-c a.json remove Gone FaultInjector") == "Log TraceAnalyzer");
  CHECK(read_json(*this / "a.json") == parse_json(R"({"site": 1, "Plugins": [{"name": "Log",
      "enable": true, "note": "x", "values": {"entries": true}, "lib": "libcall_logger.so"}]})",
                                                  ""));
  CHECK(read_text(*this / "a.json.bak") == text);
}

TEST_CASE_FIXTURE(Instances, "renaming keeps what the template and last_plugins gave") {
  const std::string chain = edit("-t totals set GeneralSettings.session=s");
  const std::string values = get("-t totals HostProfiler");
  CHECK_HAS(values, "mode=totals");
  CHECK_HAS(edit("-t totals rename HostProfiler Host"), "Host TraceAnalyzer");
  CHECK(get("-t totals Host") == values);
  CHECK_LACKS(edit("-t totals rename TraceAnalyzer Last"), "HostProfiler");
  edit("-t totals rename Host HostProfiler");
  CHECK(edit("-t totals rename Last TraceAnalyzer") == chain);
  CHECK_HAS(shell("shim_ctl config remove HostProfiler").err, "HostProfiler is on without");

  write("a.json", R"({"GeneralSettings": {"values": {"last_plugins": ["A"]}},
      "Plugins": [{"name": "A", "lib": "CallLogger"}]})");
  CHECK(edit("-c a.json rename A B") == "B");
  CHECK(get("-c a.json GeneralSettings.last_plugins") == "B\n");
}

TEST_CASE_FIXTURE(Instances, "of a name that is listed twice, the later entry is changed") {
  const std::string text = R"({"Plugins": [{"name": "CallLogger", "enable": true},
      {"name": "CallLogger", "enable": true, "values": {"entries": true}}]})";
  write("a.json", text);
  CHECK(edit("-c a.json rename CallLogger B") == "CallLogger B TraceAnalyzer");
  CHECK(get("-c a.json B.entries") == "true\n");
  write("a.json", text);
  edit("-c a.json remove CallLogger");
  CHECK(get("-c a.json CallLogger.entries") == "false\n");
}

TEST_CASE_FIXTURE(Instances, "config adds to lists and takes from them") {
  write("a.json", R"({"Plugins": [{"name": "CallLogger", "enable": true,
      "values": {"functions": {"value": ["read"], "why": "x"}, "max_string": -1, "apis": "posix"}}]})");
  edit(R"(-c a.json add CallLogger.functions=write,read,open CallLogger.functions='["a,b"]')");
  edit("-c a.json drop CallLogger.functions=write");
  CHECK(read_json(*this / "a.json")["Plugins"].items().at(0)["values"]["functions"] ==
        parse_json(R"({"value": ["read", "open", "a,b"], "why": "x"})", ""));
  check_refused("drop CallLogger.functions=read,write", R"(does not hold "write")");
  check_refused("add CallLogger.functions=", "expected one or more items");
  check_refused("add CallLogger.entries=on", "is not a list");
  check_refused("add CallLogger.apis=cuda", R"(holds "posix" and not a list)");
  check_refused("add GeneralSettings.apis=psoix", "did you mean 'posix'?");
  check_refused("add TraceAnalyzer.show=nothing", "a.json is unchanged");

  edit("add GeneralSettings.last_plugins=CallLogger");
  CHECK(get("GeneralSettings.last_plugins") == "TraceAnalyzer,CallLogger\n");
  edit("drop GeneralSettings.last_plugins=CallLogger");
  CHECK(read_json(*this / ".habana/prof_config.json").keys().empty());
}

TEST_CASE_FIXTURE(Instances, "an adapter is dropped by its path from the working directory") {
  std::filesystem::create_directory(*this / "sub");
  write("sub/a.json", R"({"GeneralSettings": {"values": {"adapters": ["one.so", "two.so"]}}})");
  edit("-c sub/a.json drop GeneralSettings.adapters=sub/one.so");
  CHECK(read_json(*this / "sub/a.json")["GeneralSettings"]["values"]["adapters"]["value"] ==
        Json(Strings{"two.so"}));
}

}  // namespace shim::test
