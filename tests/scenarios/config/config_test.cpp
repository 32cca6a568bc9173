// Discovery, layering and validation, as shim_ctl shows them.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Config : Sandbox {
  Strings chain(const Strings& flags, const Strings& variables = {}) const {
    const Outcome outcome = ctl(Strings{"chain", "--json"} + flags, variables);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.out);
    const Json document = outcome.json();
    Strings names;
    for (const Json& entry : document["chain"].items()) {
      names.push_back(entry["name"].string());
    }
    return names;
  }

  std::string reason_skipped(const std::string& file_name) const {
    const Json listing = ctl({"plugins", "--json"}, {"HABANA_PLUGINS_LIB_PATH=mine"}).json();
    for (const Json& file : listing["skipped"].items()) {
      if (Path(file["path"].string()).filename() == file_name) {
        return file["reason"].string();
      }
    }
    return "not skipped";
  }
};

}  // namespace

TEST_CASE_FIXTURE(Config, "a file that is not a usable plugin is skipped, or an error if enabled") {
  const std::string good = read_text(fixture("libprobe.so"));
  const auto changed = [&good](size_t offset, char byte) {
    return std::string(good).replace(offset, 1, 1, byte);
  };
  write("mine/liba.so", good);
  const std::vector<Strings> cases{
      {"libcut.so", good.substr(0, 5000), "truncated: it ends at byte 5000"},
      {"libempty.so", "", "the file is empty"},
      {"libtext.so", "INPUT(libc.so.6)", "not an ELF file"},
      {"libarm.so", changed(18, '\xb7'), "built for another architecture (AArch64)"},
      {"lib32.so", changed(4, 1), "built for another architecture (32-bit)"},
      {"libplain.so", read_text(fixture("libsample.so")), "not a Shim plugin"},
      {"libfuture.so", read_text(fixture("libfuture_abi.so")),
       "built for ABI 2.1, but this Shim has ABI 1.1"},
      {"libtwin.so", good,
       "a duplicate: Probe is already provided by " + (*this / "mine/liba.so").string()}};
  for (const Strings& each : cases) {
    write("mine/" + each[0], each[1]);
    CHECK_HAS(reason_skipped(each[0]), each[2]);
    for (const bool enable : {false, true}) {
      write("config.json", format(R"({{"Plugins": [{{"name": "X", "lib": "{}", "enable": {}}}]}})",
                                  each[0], enable));
      const Outcome outcome = ctl({"validate", "config.json"}, {"HABANA_PLUGINS_LIB_PATH=mine"});
      CHECK(outcome.exit_code() == (enable ? 1 : 0));
      CHECK_HAS(outcome.err, each[2]);
    }
  }
}

TEST_CASE_FIXTURE(Config, "a scheme is read from a stripped plugin without running it") {
  REQUIRE(
      shell("mkdir mine; strip -o mine/libodd.so " + fixture("libaborts_on_load.so")).wait_status ==
      0);
  CHECK(
      ctl({"scheme", "Odd", "--json"}, {"HABANA_PLUGINS_LIB_PATH=/nowhere:mine"}).json()["name"] ==
      Json("Odd"));
  CHECK_HAS(ctl({"scheme", "mine/libodd.so"}).out, "Is wrong in one way.");
}

TEST_CASE_FIXTURE(Config, "every problem is reported at once, with its place and a way out") {
  write("my.json", R"({
  "Plugins": [
    {"name": "HostProfiler", "enabled": true, "values": {
      "mode": {"value": "total"},
      "start_disable": true,
      "functions": ["read", 7]}},
    {"name": "FaultInjector", "enable": 1, "values": {"delay_us": -1, "seed": {}, "fail_share": "half"}},
    {"name": "CalLogger", "enable": true},
    {"lib": "libcall_logger.so"},
    {"name": "HostProfiler"}
  ],
  "GeneralSettings": {"values": {"capture": 3}}
})");
  const Outcome outcome = ctl({"validate", "my.json"});
  CHECK(outcome.exit_code() == 1);
  CHECK("\n" + outcome.err == R"(
my.json:3: warning: Plugins[0].enabled: unknown key; did you mean 'enable'?
my.json:4: error: Plugins[0].values.mode.value: expected one of "trace", "totals", found "total"; did you mean 'totals'?
my.json:5: warning: Plugins[0].values.start_disable: unknown key; did you mean 'start_disabled'?
my.json:6: error: Plugins[0].values.functions[1]: expected a string, found 7
my.json:7: error: Plugins[1].enable: expected true or false, found 1
my.json:7: error: Plugins[1].values.delay_us: expected an integer from 0 to 3600000000, found -1
my.json:7: error: Plugins[1].values.seed: the key 'value' is missing
my.json:7: error: Plugins[1].values.fail_share: expected a number from 0 to 1, found "half"
my.json:8: error: Plugins[2]: no plugin named 'CalLogger' is installed; did you mean 'CallLogger'?
my.json:9: error: Plugins[3]: the key 'name' is missing
my.json:10: error: Plugins[4]: 'HostProfiler' is listed twice, first on line 3; give a second instance another name
my.json:12: error: GeneralSettings.values.capture: expected an object, found 3
)");
  CHECK(ctl({"validate", "my.json", "--json"}).json()["problems"].items().at(1)["line"] == Json(4));
}

TEST_CASE_FIXTURE(Config,
                  "an unknown key fails only under --strict, and ordering advice never does") {
  write("a.json",
        R"({"Plugins": [{"name": "HostProfiler", "enable": true, "values": {"extra": 1}}]})");
  CHECK(ctl({"validate", "a.json"}).exit_code() == 0);
  CHECK(ctl({"validate", "--strict", "a.json"}).exit_code() == 1);

  write(
      "b.json",
      R"({"Plugins": [{"name": "HostProfiler", "enable": true}, {"name": "CallLogger", "enable": true}]})");
  for (const Strings& command :
       {Strings{"validate", "--strict", "b.json"}, {"chain", "-c", "b.json"}}) {
    CHECK(ctl(command).exit_code() == 0);
    CHECK_HAS(ctl(command).err, "advice: Plugins[0]: move HostProfiler after CallLogger");
  }
  CHECK_HAS(ctl({"chain", "-p", "CallLogger," + fixture("libprobe.so")}).err,
            "move Probe before CallLogger: the tests need some advice");
  CHECK(ctl({"chain", "-t", "log"}).err.empty());
}

TEST_CASE_FIXTURE(Config, "layers merge by name, and the highest one's order wins") {
  write("a.json",
        R"({"Plugins": [{"name": "FaultInjector", "enable": true}, {"name": "CallLogger"}]})");
  CHECK(chain({}) == Strings{"HwTrace", "DeviceTrace", "HostProfiler", "TraceAnalyzer"});
  CHECK(chain({"-c", "a.json"}) == Strings{"FaultInjector", "TraceAnalyzer"});
  CHECK(chain({}, {"HABANA_PROF_CONFIG=a.json"}) == Strings{"FaultInjector", "TraceAnalyzer"});
  const Strings layered{"HostProfiler", "FaultInjector", "CallLogger", "TraceAnalyzer"};
  CHECK(chain({"-c", "a.json", "-t", "log"}) == layered);
  CHECK(chain({}, {"HABANA_PROF_CONFIG=a.json", "HABANA_PROFILE=log"}) == layered);
  CHECK(chain({"-c", "a.json", "-p", "HostProfiler,CallLogger"}) ==
        Strings{"HostProfiler", "CallLogger", "TraceAnalyzer"});

  write(".habana/prof_config.json", R"({"Plugins": [{"name": "TraceAnalyzer", "enable": false}]})");
  CHECK(chain({}) == Strings{"HwTrace", "DeviceTrace", "HostProfiler"});
  CHECK(chain({"-p", "CallLogger"}) == Strings{"CallLogger"});
}

TEST_CASE_FIXTURE(Config, "values come from defaults, template, file and flags, in rising order") {
  write(
      "a.json",
      R"({"Plugins": [{"name": "HostProfiler", "values": {"apis": ["a"], "functions": {"value": ["b"]}}}]})");
  const Json document =
      ctl({"chain", "--json", "-t", "totals", "-c", "a.json", "--set", "HostProfiler.apis=c, d"})
          .json();
  const Json& settings = document["chain"].items().at(0)["settings"];
  CHECK(settings["apis"] == Json(Strings{"c", "d"}));
  CHECK(settings["functions"] == Json(Strings{"b"}));
  CHECK(settings["mode"] == Json("totals"));
  CHECK(settings["start_disabled"] == Json(false));
  write("b.json",
        R"({"Plugins": [{"name": "FaultInjector", "enable": true, "values": {"delay_us": 5e2}}]})");
  CHECK_HAS(ctl({"chain", "-c", "b.json"}).out, "delay_us=500\n");
  CHECK_HAS(ctl({"chain", "--set", "CallLogger.entries=on"}).err, "CallLogger is not enabled");
}

TEST_CASE_FIXTURE(Config, "a field can enable another plugin") {
  CHECK(chain({"-p", fixture("libprobe.so"), "--set", "Probe.extras.logging=on"}) ==
        Strings{"Probe", "CallLogger", "TraceAnalyzer"});
}

TEST_CASE_FIXTURE(Config, "every template is valid, and a user's own is found") {
  write(".habana/templates/mine.json",
        R"({"description": "Mine.", "Plugins": [{"name": "CallLogger", "enable": true}]})");
  const Json listing = ctl({"templates", "--json"}).json();
  CHECK(listing["templates"].items().size() > 3);
  for (const Json& each : listing["templates"].items()) {
    CHECK(ctl({"validate", "--strict", "-t", each["name"].string()}).exit_code() == 0);
  }
  CHECK(chain({"-t", "mine"}).at(0) == "CallLogger");
  CHECK_HAS(ctl({"chain", "-t", "total"}).err, "did you mean 'totals'?");
}

TEST_CASE_FIXTURE(Config, "scheme shows the tree, one field, a search and the JSON Schema") {
  const std::string probe = fixture("libprobe.so");
  CHECK_HAS(ctl({"scheme", probe}).out, "extras  [advanced]\n    A group.\n  logging = false");
  CHECK(ctl({"scheme", probe, "extras.level"}).out ==
        "extras.level = 1  (an integer from 0 to 9)\n");
  CHECK(ctl({"scheme", probe, "act", "--json"}).json()["widget"] == Json("select"));
  CHECK(ctl({"scheme", probe, "extras.levle"}).err ==
        "shim: Probe has no field 'extras.levle'; did you mean 'extras.level'?\n");
  CHECK(ctl({"scheme", "FaultInjector", "--search", "enospc", "--json"})
            .json()["matches"]
            .items()
            .at(0)["path"] == Json("errno"));

  write("schema.json", ctl({"scheme", probe, "--json-schema"}).out);
  const Outcome verdicts = run({"/usr/bin/python3", "-c", R"(
import json, jsonschema
schema = json.load(open("schema.json"))
jsonschema.Draft7Validator.check_schema(schema)
for level in (9, {"value": 0}, 10, {"value": "1"}):
    print(int(jsonschema.Draft7Validator(schema).is_valid({"extras": {"level": level}})), end=""))"});
  CHECK_MESSAGE(verdicts.out == "1100", verdicts.err);
}

TEST_CASE_FIXTURE(Config, "a vendor's config is valid, unless it enables a plugin of theirs") {
  for (const Path& file : list_directory(shared_file("data/configs"), ".json")) {
    const Outcome outcome = ctl({"validate", "--strict", file});
    const bool needs_compiler = read_text(file).find("GraphCompiler") != std::string::npos;
    CHECK_MESSAGE(outcome.exit_code() == (needs_compiler ? 1 : 0), outcome.err);
    CHECK(lines_with(outcome.err, " error: ") ==
          lines_with(outcome.err, "'libGraphCompilerPlugin.so' is installed"));
  }
}

TEST_CASE_FIXTURE(Config, "bad usage exits with 2") {
  CHECK(ctl({}).exit_code() == 2);
  CHECK(ctl({"plugins", "--bogus"}).exit_code() == 2);
  CHECK_HAS(ctl({"reprot"}).err, "did you mean 'report'?");
}

}  // namespace shim::test
