// Lists, maps, patterns, and required, dependent and secret fields.
#include <algorithm>
#include <random>

#include "routing.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Routing, "a plugin gets objects with their defaults, and paths absolute") {
  configure(R"("rules": [{"from": "/a", "log": "a.log"},
                         {"copies": 2.0, "act": "copy", "from": "/b", "share": 0.5}],
      "sizes": {"value": [3, 4]}, "grid": [[1, 2.5], []], "inputs": ["in"],
      "env": {"value": "x", "B": "y"}, "limits": {"value": {"value": {"most": 7}}})");
  const std::string here = std::filesystem::canonical(*this / ".");
  const std::string said = launch().err;
  CHECK_HAS(said, format("rules: ((from=/a name= act=map copies=0 share=1.0 log={}/a.log) "
                         "(from=/b name= act=copy copies=2 share=0.5 log=))\n",
                         here));
  CHECK_HAS(said, format("sizes: (3 4)\ngrid: ((1.0 2.5) ())\ninputs: ({}/in)\n", here));
  CHECK_HAS(said, "env: (value=x B=y)\nlimits: (value=(most=7 soft=1))\n");
}

TEST_CASE_FIXTURE(Routing, "a wrong part of a value is named with its line") {
  const std::string said = problems(R"("rules": {"value": [{"from": "/a", "name": "n"},
      {"from": "b", "shares": 1},
      {"from": "/c", "share": 2}, 7]},
      "sizes": [], "env": {"a b": "x",
      "c": 1}, "grid": [[1, "x"]], "limits": [])");
  CHECK_HAS(said, "c.json:2: error: Plugins[0].values.rules: expected at most 3 items, found 4");
  CHECK_HAS(
      said,
      R"(:3: error: Plugins[0].values.rules[1].from: expected text that fits /.*, found "b")");
  CHECK_HAS(said,
            ":3: warning: Plugins[0].values.rules[1].shares: unknown key; did you mean 'share'");
  CHECK_HAS(said, ":4: error: Plugins[0].values.rules[2].share: expected a number of at most 1");
  CHECK_HAS(said, ":4: error: Plugins[0].values.rules[3]: expected an object, found 7");
  CHECK_HAS(said, ":5: error: Plugins[0].values.sizes: expected at least 1 item, found 0");
  CHECK_HAS(said, ":5: error: Plugins[0].values.env.a b: expected a key that fits");
  CHECK_HAS(said, ":6: error: Plugins[0].values.env.c: expected a string, found 1");
  CHECK_HAS(said, "values.grid[0][1]: expected a number");
  CHECK_HAS(said, "values.limits: expected an object, found a list");
}

TEST_CASE_FIXTURE(Routing, "a pattern fits whole letters and the whole text, however long") {
  const auto host = [this](const std::string& name) {
    return problems(format(R"("mode": "remote", "server": {{"host": "{}"}})", name));
  };
  CHECK(host("éééééééé.org") == "");
  CHECK_HAS(host("ééééééééé"), "server.host: expected a host's name, found");
  CHECK_HAS(host("a.org\\n"), "expected a host's name");
  CHECK(problems(R"("word": ")" + std::string(4096, 'a') + '"') == "");
  configure(R"("word": ")" + std::string(4095, 'a') + "c\"");
  CHECK_HAS(shell("ulimit -s 256; shim_ctl validate c.json").err, "word: expected text that fits");
}

TEST_CASE_FIXTURE(Routing, "a field is required only where it applies and its plugin is enabled") {
  CHECK(problems("") == "");
  CHECK(problems(R"("mode": "remote")") ==
        "c.json:1: error: Plugins[0].values.server.host: is required, and has no value\n");
  CHECK(launch().out == "");
  CHECK_HAS(launch({"--set", "Router.server.host=a"}).err, "server.host: a\n");
  CHECK_HAS(problems("\"rules\": [{\"from\": \"/a\"},\n{\"from\": \"/a\", \"act\": \"copy\"}]"),
            "c.json:3: error: Plugins[0].values.rules[1].copies: is required");
  CHECK_LACKS(problems(R"("mode": "remote", "server": {"host": "A"})"), "is required");
  configure(R"("mode": "remote", "rules": [{}])", "c.json", false);
  CHECK(ctl({"validate", "--strict", "c.json"}).err == "");
}

TEST_CASE_FIXTURE(Routing, "a value that does not apply draws a note, and has no effect") {
  const std::string values = R"("server": {"host": "a", "secure": true, "port": 1},
      "watch": ["read"], "rules": [{"from": "/", "copies": 3}])";
  const std::string said = problems(values);
  CHECK_HAS(said, R"(server.port: has no effect: it applies only while mode is "remote")");
  CHECK_HAS(said,
            R"(:3: note: Plugins[0].values.watch: has no effect: it applies only while mode)");
  CHECK_HAS(said, R"(rules[0].copies: has no effect: it applies only while act is "copy")");
  CHECK(ctl({"validate", "--strict", "c.json"}).exit_code() == 0);
  CHECK_HAS(launch().err,
            "server.host: \nserver.port: 443\nrules: ((from=/ name= act=map copies=0");
  CHECK_LACKS(ctl({"chain", "-c", "c.json"}).out, "CallLogger");
  CHECK_HAS(ctl({"chain", "-c", "c.json", "--set", "Router.mode=remote"}).out,
            R"(functions=["read"])");
}

TEST_CASE_FIXTURE(Routing, "--set takes JSON, commas, pairs and the parts of a value") {
  configure(R"("env": {"A": "1"}, "sizes": [9, 9, 9])");
  const std::string said =
      launch({"--set", "Router.sizes=2, 3", "--set", "Router.grid=[[1],[2]]", "--set",
              "Router.rules=from=/my dir name=a,b", "--set", "Router.rules[0].share=0.5", "--set",
              "Router.env.b.c=x=y", "--set", R"(Router.limits={"a":{"most":1}})"})
          .err;
  CHECK_HAS(said, "rules: ((from=/my dir name=a,b act=map copies=0 share=0.5 log=))\n");
  CHECK_HAS(said, "sizes: (2 3)\ngrid: ((1.0) (2.0))\n");
  CHECK_HAS(said, "env: (A=1 b.c=x=y)\nlimits: (a=(most=1 soft=1))\n");
  CHECK_HAS(launch({"--set", "Router.sizes=1,x"}).err,
            "--set: error: Router.sizes[1]: expected an");
  CHECK_HAS(launch({"--set", "Router.grid=[[true]]"}).err, "--set: error: Router.grid[0][0]:");
  CHECK_HAS(launch({"--set", "Router.sizes[3]=1"}).err, "there is no item 3");
}

TEST_CASE_FIXTURE(Routing, "config adds, changes and drops objects, numbers and keys") {
  configure(R"("env": {"value": "kept", "A": "1"})");
  change({"add", "Router.rules", "from=/a b", "name=x y=z"});
  change({"add", "Router.rules=from=/b", "share=0.5", "Router.sizes=1,2"});
  change({"add", "Router.rules", "from=/b,act=map share=0.5"});
  change({"set", "Router.rules[1].name=second"});
  CHECK(get("rules") ==
        R"([{"from":"/a b","name":"x y=z"},{"from":"/b","share":0.5,"name":"second"}])"
        "\n");
  CHECK(get("rules[1].act") == "map\n");
  CHECK(get("sizes") == "1,1,2\n");

  const std::string before = written();
  CHECK_HAS(config({"add", "Router.rules", "form=/c"}).err, "did you mean 'from'?");
  CHECK_HAS(config({"add", "Router.rules", "name=c"}).err, "rules[2].from: is required");
  CHECK_HAS(config({"drop", "Router.rules", "from=/c"}).err, "does not hold");
  CHECK_HAS(config({"drop", "Router.rules", "form=/b"}).err, "unknown key");
  CHECK_HAS(config({"drop", "Router.sizes=1,2"}).err, "expected at least 1 item");
  CHECK_HAS(config({"drop", "Router.env=Z"}).err, "has no key 'Z'");
  CHECK_HAS(config({"add", "Router.env", "1=x"}).err, "expected a key that fits");
  CHECK(written() == before);

  change({"drop", "Router.rules", "from=/b"});
  change({"drop", "Router.sizes[0]"});
  change({"add", "Router.env", "B=2", "c.d=3"});
  change({"drop", "Router.env=A,B"});
  change({"set", "Router.limits.cpu", "most=4"});
  CHECK(written() ==
        R"({"env":{"value":{"value":"kept","c.d":"3"}},)"
        R"("rules":{"value":[{"from":"/a b","name":"x y=z"}]},"sizes":{"value":[1,2]},)"
        R"("limits":{"value":{"cpu":{"most":4}}}})");
  configure(R"("env": {"value": "x", "A": "1"}, "sizes": [2])");
  change({"reset", "Router.env"});
  CHECK(written() == R"({"sizes":[2]})");
}

TEST_CASE_FIXTURE(Routing, "an instance can be enabled before it has its required values") {
  write("s.json", R"({"scheme": 1, "name": "Needy", "version": "1", "description": "", "fields": [
      {"id": "a", "type": "integer", "required": true},
      {"id": "b", "type": "list", "required": true}]})");
  REQUIRE(run({"objcopy", "--remove-section", ".shim_scheme", "--add-section",
               ".shim_scheme=s.json", fixture("liblinked.so"), ".habana/plugins/libneedy.so"})
              .exit_code() == 0);
  write("c.json", "{}");
  CHECK_HAS(config({"enable", "Second=Needy"}).err, "values.a: is required");
  change({"set", "Second.a=4"});
  change({"add", "Second.b=x"});
  CHECK(ctl({"validate", "c.json"}).exit_code() == 0);
  CHECK_HAS(config({"reset", "Second.a"}).err, "is unchanged");
  CHECK_HAS(ctl({"chain", "-p", "Needy"}).err, "-p: error: Needy.a: is required");
}

TEST_CASE_FIXTURE(Routing, "a scheme's mistakes in the new keys fail its build") {
  const std::string flag = R"({"id": "f", "type": "boolean", "default": true}, )";
  const std::string text = R"({"id": "a", "type": "string", "default": "", )";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {text + R"("pattern": "("})", "a.pattern: not a regular expression"},
      {text + R"x("pattern": "(a)\\1"})x", "a back-reference"},
      {text + R"x("pattern": "(?=.*(?!a))"})x", "a lookahead within"},
      {text + R"("pattern": "((a?){99}){99}"})", "too large"},
      {text + R"("pattern": "a"})", "a.default: expected text that fits a"},
      {text + R"("pattern_hint": "a"})", "needs 'pattern'"},
      {text + R"("required": true})", "a required field has no default"},
      {flag + text + R"("when": {"field": "g", "is": [true]}})", "there is no field 'g'"},
      {flag + text + R"("when": {"field": "f", "is": ["x"]}})", "when.is[0]: expected true"},
      {flag + text + R"("when": {"field": "f", "is": []}})", "needs one or more values"},
      {text + R"("when": {"field": "a", "is": [""]}})", "a cycle"},
      {R"({"id": "g", "when": {"field": "a", "is": [""]}, "fields": [)" + flag + "]}," + text +
           R"("when": {"field": "g.f", "is": [true]}})",
       "a cycle"},
      {flag + text + R"("was": ["f"]})", "the old name 'f' is still in use"},
      {flag + text + R"("was": ["f.x"]})", "the old name 'f.x' is still in use"},
      {text + R"("was": ["x", "x"]})", "appears twice"},
      {R"({"id": "a", "type": "choice", "default": "x", "options": ["x", {"value": "y", "was": ["x"]}]})",
       "'x' is taken"},
      {R"({"id": "a", "type": "map", "default": {}})", "a map needs 'items'"},
      {R"({"id": "a", "type": "list", "default": [], "items": {}})", "a.items: needs 'type'"},
      {R"({"id": "a", "type": "list", "default": [], "min_items": 2, "max_items": 1})",
       "is less than"},
      {R"({"id": "a", "type": "list", "default": [1], "items": {"type": "string"}})",
       "a.default[0]: expected a string"},
      {R"({"id": "a", "type": "list", "default": [{}], "items": {"fields": [
               {"id": "b", "type": "number", "required": true}]}})",
       "a.default[0].b: is required"},
      {R"({"id": "a", "type": "list", "default": [], "items": {"fields": [)" + text +
           R"("enables": "X"}]}})",
       "a.items.a.enables: does not apply within an item"}};
  for (const auto& [fields, message] : mistakes) {
    CHECK_HAS(scheme_errors(fields), message);
  }
}

TEST_CASE_FIXTURE(Routing, "scheme describes items, conditions and old names") {
  const std::string text = ctl({"scheme", "Router"}).out;
  CHECK_HAS(text, "rules = []  (a list with at most 3 items; each item is an object)\n");
  CHECK_HAS(text,
            "\n  from, required  (a string that fits /.*)\n      The prefix.\n      Was source.\n");
  CHECK_HAS(text, "Applies only while mode is \"remote\".");
  CHECK_HAS(text, "each item is an integer of at least 0");
  CHECK_HAS(ctl({"scheme", "Router", "--search", "prefix"}).out, "rules = []");
  CHECK(ctl({"scheme", "Router", "routes", "--json"}).json()["path"] == Json("rules"));
}

TEST_CASE_FIXTURE(Routing, "a secret among the settings reaches the plugin and no stored file") {
  configure(
      R"("env": {"API_TOKEN": "hunter two", "URL": "https://me:hunter3@host/", "C": "open"})");
  CHECK_HAS(launch({"-p", "Router,HostProfiler"}).err, "API_TOKEN=hunter two");
  configure(
      R"("env": {"API_TOKEN": "hunter4"}}}, {"name": "HostProfiler", "enable": true, "values": {)");
  CHECK_HAS(
      run({"echo"}, {"HABANA_PROF_CONFIG=c.json", "LD_PRELOAD=" + built("lib/libshim.so").string()})
          .err,
      "API_TOKEN=hunter4");
  CHECK(shell("grep -rl hunter . | grep -v c.json").out == "");
  CHECK(shell("grep -rl 'API_TOKEN\":\"[*]' . | wc -l").out == "2\n");
  CHECK(shell("grep -rl '\"C\":\"open\"' out | wc -l").out == "1\n");
  launch({"--set", "GeneralSettings.capture.keep_secrets=true"});
  CHECK(shell("grep -rl hunter4 out | wc -l").out == "1\n");
}

TEST_CASE_FIXTURE(Routing, "both JSON Schemas judge random values as validate does") {
  const std::vector<std::pair<Strings, Strings>> choices{
      {{"mode", "style"}, {R"("remote")", R"("far")", R"("off")", R"("near")"}},
      {{"server", "net"},
       {R"({"host": "é.org"})", R"({"address": {"value": "a"}, "port": 2.0})",
        R"({"secure": true})", R"({"host": "a", "address": "b"})", R"({"host": "a\n"})", "[]"}},
      {{"hostname"}, {R"("a")", R"("abcdefghi")"}},
      {{"rules", "routes"},
       {"[]", R"([{"from": "/", "x": 1}])", R"([{"source": "/", "act": "tee", "copies": 1}])",
        R"([{"from": "/", "act": "tee"}])", R"([{"from": "/", "source": "/"}])", "[{}]",
        R"([{"from": {"value": "/"}}])", R"([{"from": "/", "copies": 0}])", R"([{"from": "a/"}])"}},
      {{"sizes"}, {"[0, 1e3]", "[5]", "[]", "[-1]", "[1.5]"}},
      {{"grid"}, {"[[], [1, 0.5]]", "[1]", "null"}},
      {{"env"},
       {"{}", R"({"value": "x"})", R"({"a.b": ""})", R"({"1": "x"})", R"({"a": 1})",
        R"({"value": {}, "a": "x"})"}},
      {{"limits"},
       {R"({"a": {"most": 1}})", R"({"value": {"most": 1}})",
        R"({"value": {"most": 1}, "b": {"most": 2}})", R"({"a": {}})",
        R"({"a": {"most": 1}, "b": {"most": 1}, "c": {"most": 1}})"}}};
  std::mt19937 random(18);
  Strings files;
  std::string ours;
  for (int round = 0; round < 240; ++round) {
    Strings members;
    for (const auto& [names, values] : choices) {
      for (const std::string& name : names) {
        if (random() % 5 == 0) {
          const std::string& value = values[random() % values.size()];
          members.push_back(
              format("\"{}\": {}", name, random() % 3 == 0 ? "{\"value\": " + value + "}" : value));
        }
      }
    }
    files.push_back(configure(join(members, ", "), format("{}.json", round), round % 4 != 0));
    ours += ctl({"validate", files.back()}).exit_code() == 0 ? '1' : '0';
  }
  CHECK(std::count(ours.begin(), ours.end(), '1') > 50);
  CHECK(std::count(ours.begin(), ours.end(), '0') > 50);
  write("whole.schema", ctl({"scheme", "--config-schema"}).out);
  write("own.schema", ctl({"scheme", "Router", "--json-schema"}).out);
  const Outcome outcome = run(Strings{"/usr/bin/python3", "-c", R"(
import json, jsonschema, sys
whole, own = (jsonschema.Draft7Validator(json.load(open(name + ".schema"))) for name in ("whole", "own"))
whole.check_schema(whole.schema)
own.check_schema(own.schema)
for ours, file in zip(sys.argv[1], sys.argv[2:]):
    config = json.load(open(file, encoding="utf-8"))
    entry = config["Plugins"][0]
    verdicts = [whole.is_valid(config)] + ([own.is_valid(entry["values"])] if entry["enable"] else [])
    if any(verdict != (ours == "1") for verdict in verdicts):
        print(ours, verdicts, entry))",
                                      ours} +
                              files);
  CHECK(outcome.err == "");
  CHECK(outcome.out == "");
}

}  // namespace shim::test
