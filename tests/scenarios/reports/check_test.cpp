// shim_ctl check.
#include "support/saved_reports.hpp"

namespace shim::test {
namespace {

class Checking : public Comparing {
 public:
  Checking() {
    save("now", report_of({function_row("write", 20, 70'000'000), function_row("read", 10, 1100),
                           function_row("readv", 1, 50), function_row("read", 2, 5, "user")},
                          R"({"advice": [], "load_balance": 0.8, "flag": true, "text": "a",
      "io": {"files": [{"file": "a.log", "direction": "write", "bytes": 10485760, "bytes_per_s": 2e9},
                       {"file": "a.log", "direction": "read", "bytes": 7}]},
      "pairs": [{"from": 1, "to": 0, "bytes": 8.0}, {"from": 0, "to": 1, "bytes": 4}],
      "leaks": [{"site": "main.c:3", "held_bytes": 9}], "jobs": [{"command": "a", "wait_us": 2.5}]})"));
    save("then", report_of({function_row("read", 10, 1000), function_row("write", 20, 80'000'000),
                            function_row("close", 4, 400), function_row("read", 2, 5, "user")}));
  }

  Outcome check(const std::string& rules, const Strings& more = {"now"},
                const std::string& settings = "") const {
    write("rules.json", format("{{{}\"rules\": [\n{}]}}", settings, rules));
    return ctl(Strings{"check"} + more + Strings{"rules.json"});
  }

  // Empty for a pass.
  std::string breaches(const std::string& rules, const Strings& more = {"now"},
                       const std::string& settings = "") const {
    const Outcome outcome = check(rules, more, settings);
    const Strings lines = lines_with(outcome.err, ": breach: ");
    CHECK_MESSAGE(outcome.exit_code() == (lines.empty() ? 0 : 1), outcome.err);
    return join(lines, "\n");
  }

  std::string against_then(const std::string& rules) const {
    return breaches(rules, {"now", "--baseline", "then"});
  }

  std::string refusal(const std::string& rules, const std::string& settings = "") const {
    const Outcome outcome = check(rules, {"now"}, settings);
    CHECK(outcome.exit_code() == 1);
    CHECK(outcome.out.empty());
    return outcome.err;
  }
};

constexpr const char* kCallsRule = R"({"metric": "trust.calls"})";

}  // namespace

TEST_CASE_FIXTURE(Checking, "check prints one stable line for each figure") {
  const Outcome outcome = check(R"(
      {"metric": "functions[write].total_ns", "max": "1 ns"},  // a breach leaves the lines alone
      {"metric": "functions[write].total_ns"},
      {"metric": "functions[read*].calls"},
      {"metric": "functions[!read][api=posix].calls", "name": "others"},
      {"metric": "functions[*].calls", "sum": true},
      {"metric": "functions[rea?]"},
      {"metric": "io.files[*.log][direction=write].bytes"},
      {"metric": "io.files[*].bytes_per_s", "name": "rate"},
      {"metric": "leaks[main.c:*].held_bytes"}, {"metric": "jobs[0].wait_us"},
      {"metric": "pairs[*].bytes"}, {"metric": "advice"}, {"metric": "load_balance"}, {"metric": "flag"},)");
  CHECK(outcome.out ==
        "functions[write].total_ns: 70000000 ns\n"
        "functions[read][api=posix].calls: 10 count\n"
        "functions[read][api=user].calls: 2 count\n"
        "functions[readv].calls: 1 count\n"
        "others[readv][api=posix]: 1 count\n"
        "others[write][api=posix]: 20 count\n"
        "sum(functions[*].calls): 33 count\n"
        "functions[rea?]: 2 count\n"
        "io.files[a.log][direction=write].bytes: 10485760 B\n"
        "rate[a.log][direction=write]: 2000000000 B/s\n"
        "leaks[main.c:3].held_bytes: 9 B\n"
        "jobs[0].wait_us: 2.5 us\n"
        "pairs[from=0][to=1].bytes: 4 B\n"
        "pairs[from=1][to=0].bytes: 8 B\n"
        "advice: 0 count\n"
        "load_balance: 0.8 ratio\n"
        "flag: 1 count\n");
  CHECK(outcome.err ==
        "run: now: 9 calls in 1 process; 0 lost, 0 unfinished\n"
        "rules.json:3: breach: functions[write].total_ns: 70.0 ms is above the limit of 1 ns\n"
        "FAILED: 1 of 19 checks\n");
  CHECK(outcome.exit_code() == 1);
  CHECK(ctl({"check", "now"}).exit_code() == 2);
}

TEST_CASE_FIXTURE(Checking, "a limit has a unit, and a figure may equal it") {
  const auto equals = [this](const char* metric, const char* amount) {
    return breaches(format(R"({{"metric": "{0}", "min": {1}, "max": {1}}})", metric, amount));
  };
  for (const char* time : {"70000000", R"("70ms")", R"("0.07 s")", "\"7e+4\u00a0\u00b5s\""}) {
    CHECK(equals("functions[write].total_ns", time).empty());
  }
  CHECK(equals("io.files[direction=write].bytes", R"("10 MiB")").empty());
  CHECK(equals("io.files[*].bytes_per_s", R"("2 GB/s")").empty());
  CHECK(equals("load_balance", R"("80%")").empty());
  CHECK(equals("jobs[*].wait_us", R"("2500 ns")").empty());
  CHECK_HAS(equals("io.files[direction=write].bytes", R"("10 MB")"), "10.0 MiB is above");
  CHECK_HAS(equals("functions[write].total_ns", "70000001"),
            "70000000 ns is below the limit of 70000001 ns");
}

TEST_CASE_FIXTURE(Checking,
                  "a metric that is not there is a breach, unless the rule expects that") {
  for (const auto& [rule, cause] : {
           std::pair(R"("functions[wirte].calls")", "matches [wirte]; did you mean 'write'?"),
           {R"("functions[cl*].calls", "sum": true)", "no row of functions matches [cl*]"},
           {R"("functions[write].total")", "has no 'total'; did you mean 'total_ns'?"},
           {R"("functions[write].total", "default": 0)", "has no 'total'"},
           {R"("samples[*]", "absent": true)", "the report has no 'samples'; it has advice, "},
           {R"("functions[apy=x]", "absent": true)",
            "no row has the key 'apy'; did you mean 'api'"},
           {R"("jobs[3].ranks[0]", "absent": true)", "no row of jobs matches [3]"},
           {R"("functions.calls")", "functions is a list; pick its rows, as in functions[*]"},
           {R"("io[a]")", "io is not a list"},
           {R"("text")", "text is not a number"},
           {R"("functions[read*]", "absent": true)", "must be absent, but matches 3 of the rows"},
       }) {
    CHECK_HAS(breaches(format(R"({{"metric": {}}})", rule)), cause);
  }
  const Outcome outcome = check(R"({"metric": "functions[wirte]", "absent": true},
      {"metric": "advice[*].stake_ns", "max": "1 s", "default": 0})");
  CHECK(outcome.exit_code() == 0);
  CHECK(outcome.out == "functions[wirte]: 0 count\nadvice[*].stake_ns: 0 ns\n");
  CHECK_HAS(outcome.err, "note: no row of functions matches [wirte]; did you mean 'write'?");
}

TEST_CASE_FIXTURE(Checking, "a name that can only be misspelt does not pass as absent") {
  REQUIRE(shell("shim_ctl run -o dd -- dd if=/dev/zero of=zeros bs=1 count=20000").exit_code() ==
          0);
  for (const auto& [rule, cause] : std::vector<std::pair<const char*, const char*>>{
           {R"("functions[fsnyc]", "absent": true)", "a function 'fsnyc'; did you mean 'fsync'?"},
           {R"("functions[wirte].calls", "default": 0)", "did you mean 'write'?"},
           {R"("advice[tiny-write]", "absent": true)", "did you mean 'tiny-writes'?"}}) {
    const Outcome outcome = check(format(R"({{"metric": {}}})", rule), {"dd"});
    CHECK(outcome.exit_code() == 1);
    CHECK_HAS(outcome.err, cause);
  }
  CHECK(check(R"({"metric": "functions[pwrite]", "absent": true},
      {"metric": "functions[writes][api=user]", "absent": true},
      {"metric": "advice[frequent-fsync]", "absent": true})",
              {"dd"})
            .exit_code() == 0);
}

TEST_CASE_FIXTURE(Checking, "a tolerance holds each row against its twin in the baseline") {
  const auto read = [this](const char* limit) {
    return against_then(format(R"({{"metric": "functions[read].total_ns", {}}})", limit));
  };
  for (const char* limit : {R"("max_increase": "10%")", R"("tolerance": "5% + 50 ns")",
                            R"("max_increase": 100)", R"("max_decrease": 0)"}) {
    CHECK(read(limit).empty());
  }
  CHECK(read(R"("tolerance": "9%")") ==
        "rules.json:2: breach: functions[read][api=posix].total_ns: 1.10 us is above the limit of "
        "1.09 us, which is 9% over the baseline's 1.00 us");
  CHECK_HAS(against_then(R"({"metric": "functions[write].total_ns", "tolerance": "9 ms"})"),
            "70.0 ms is below the limit of 71.0 ms");
  CHECK(against_then(R"({"metric": "functions[*].calls", "tolerance": "50%"})") ==
        "rules.json:2: breach: functions[readv].calls: 1 is above the limit of 0, which is 50% "
        "over the baseline's 0 (the baseline has no such row)\n"
        "rules.json:2: breach: functions[close].calls: 0 is below the limit of 2, which is 50% "
        "under the baseline's 4 (the run has no such row)");
  CHECK(against_then(R"({"metric": "functions[*].calls", "max_increase": 1})").empty());
  CHECK_HAS(against_then(R"({"metric": "load_balance", "max_decrease": "1%"})"),
            "in the baseline, the report has no 'load_balance'");

  write("ci/rules.json", R"({"baseline": "../then", "rules": [
      {"metric": "functions[write].total_ns", "max": "75 ms", "tolerance": "5%"}]})");
  const Outcome outcome = ctl({"check", "now", "ci/rules.json", "--json"});
  CHECK(outcome.exit_code() == 1);
  Json result = outcome.json()["results"].items().at(2);
  CHECK(result["breaches"].items().size() == 1);
  result.erase("breaches");
  CHECK(
      to_json(result) ==
      R"({"name":"functions[write].total_ns","passed":false,"metric":"functions[write].total_ns",)"
      R"("line":2,"unit":"ns","value":70000000,"baseline":80000000,"min":76000000,"max":75000000})");
  CHECK(ctl({"check", "now", "ci/rules.json", "--baseline", "now"}).exit_code() == 0);
}

TEST_CASE_FIXTURE(Checking, "a run that cannot be trusted does not pass") {
  record_adds("run", 50'000);
  CHECK(breaches(R"({"metric": "functions[sample_add].calls", "min": 50000})", {"run"}).empty());
  const std::string probe = fixture("libprobe.so");
  CHECK(check(R"({"metric": "Probe", "min": 50000})",
              {"run", "-p", "TraceAnalyzer," + probe, "--set", "Probe.act=derive"})
            .exit_code() == 0);
  CHECK_HAS(
      breaches(kCallsRule, {"run", "-p", "TraceAnalyzer," + probe, "--set", "Probe.act=refuse"},
               R"("allow": {"warnings": ["*"]},)"),
      "trust of the run: the plugin Probe failed");
  write("off.json", R"({"Plugins": [{"name": "TraceAnalyzer", "enable": false}]})");
  CHECK_HAS(check(kCallsRule, {"run", "-c", "off.json"}).err,
            "a plugin that says so is turned off");
  CHECK_HAS(breaches(kCallsRule, {"run", "--name", "nothing"}),
            "it has no call and no device event");
  cut_capture("run");
  CHECK_HAS(breaches(kCallsRule, {"run"}), "is cut short");

  save("lossy",
       report_of({}, R"({"trust": {"lost_events": 3.0}, "mpi": {"warnings": ["no rank 2"]}})"));
  CHECK_HAS(breaches(kCallsRule, {"lossy"}, R"("allow": {"lost_events": 2},)"), "it lost 3 of its");
  CHECK_HAS(breaches(kCallsRule, {"lossy"}, R"("allow": {"warnings": ["x*"]},)"), "no rank 2");
  CHECK(breaches(kCallsRule, {"lossy"}, R"("allow": {"lost_events": 3, "warnings": ["no rank*"]},)")
            .empty());
  const std::string relative = R"({"metric": "trust.calls", "tolerance": 0})";
  CHECK_HAS(breaches(relative, {"now", "--baseline", "lossy"}), "trust of the baseline: it lost");
  save("other", report_of({}, R"({"trust": {"simulated_events": 1, "filter": "--rank 0"}})"));
  CHECK(split(breaches(relative, {"now", "--baseline", "other"}), '\n').size() == 2);
}

TEST_CASE_FIXTURE(Checking, "errors in the rules name the file, the place and the cause") {
  for (const auto& [rule, message] : {
           std::pair(R"("a", "maxx": 1)", "maxx: unknown key; did you mean 'max'?"),
           {R"("a", "max": true)", "max: expected a string, found true"},
           {R"("a_ns", "max": "5 MiB")", R"(max: cannot use "5 MiB": the metric takes ns, us, )"},
           {R"("a", "max": "5%")", R"(max: cannot use "5%": the metric has no unit; for a share)"},
           {R"("a_ns", "max": "1,5 ms")", R"(max: cannot use "1,5 ms": write one number)"},
           {R"("a", "min": "nan")", R"(min: cannot use "nan": expected a number)"},
           {R"("a", "min": 2, "max": 1)", "min: is above max"},
           {R"("a_ns", "tolerance": 0.1)",
            "tolerance: cannot use 0.1: for a share of the baseline"},
           {R"("a", "tolerance": "-1%")", R"(tolerance: cannot use "-1%": a tolerance cannot be)"},
           {R"("a", "tolerance": 1, "max_increase": 1)", "tolerance: holds both ways"},
           {R"("a[b.c")", "metric: a '[' is not closed"},
           {R"("a..b")", "metric: expected a key before '.b'"},
           {R"("a[b]c")", "metric: expected '.' before 'c'"},
           {R"("a[b].c", "absent": true)", "absent: is for a metric that ends in brackets"},
           {R"("a[b]", "absent": true, "max": 1)", "absent: cannot go with a limit"},
           {R"("a", "default": 0)", "default: is for a metric that picks rows"},
       }) {
    CHECK_HAS(refusal(format("{},\n{{\"metric\": {}}}", kCallsRule, rule)),
              std::string("rules.json:3: error: rules[1].") + message);
  }
  CHECK_HAS(refusal(""), "rules.json:1: error: rules: is empty");
  CHECK_HAS(refusal(R"({"metric": "a", "name": "n"}, {"metric": "b", "name": "n"})"),
            "rules[1].name: an earlier rule has this name");
  const std::string relative = R"({"metric": "a", "tolerance": "1%"})";
  CHECK_HAS(refusal(relative), "rules[0]: needs a baseline");
  CHECK_HAS(refusal(relative, R"("baseline": "old",)"), "baseline: there is no old");
  CHECK_HAS(refusal(kCallsRule, R"("baseline": "then",)"), "baseline: no rule uses it");
  CHECK_HAS(ctl({"check", "rules.json", "now"}).err, "the order is 'check INPUT RULES'");
}

TEST_CASE_FIXTURE(Checking, "any name stays on one line, and stays text in JUnit XML") {
  write("odd.csv",
        "Name,Trace Source,Engine,Event type,Timestamp[usec]\n"
        "\"<a>&\"\"]]>\n\x01\xff\xef\xbf\xbf\u2028\",SW,main,BEGIN,1\n"
        "\"<a>&\"\"]]>\n\x01\xff\xef\xbf\xbf\u2028\",SW,main,END,2\n"
        "operator[]*,SW,main,BEGIN,3\noperator[]*,SW,main,END,4\n");
  const std::string name = "functions[<a>&\"]]>\\x0a\\x01\ufffd\\uffff\\u2028].calls";
  const Outcome outcome = check(R"({"metric": "functions[<*].calls", "max": 0},
      {"metric": "functions[operator[]\\*].calls", "name": "index"})",
                                {"odd.csv", "--junit", "out.xml"});
  CHECK(outcome.out == name + ": 1 count\nindex: 1 count\n");
  const std::string read_back = R"(import xml.etree.ElementTree as xml
suite = xml.parse("out.xml").find("testsuite")
lines = [" ".join(map(suite.get, ["tests", "failures", "errors"]))]
lines += ["|".join([case.get("name")] + [part.text for part in case]) for case in suite.iter("testcase")]
sys.stdout.buffer.write("\n".join(lines).encode()))";
  CHECK(split(python(read_back), '\n') ==
        Strings{"3 1 0", "trust of the run",
                format("{0}|1 is above the limit of 0|{0}: 1 count", name),
                "index|index: 1 count"});

  // The earlier results must not outlive a check that cannot be made.
  CHECK(check(kCallsRule, {"missing", "--junit", "out.xml"}).exit_code() == 1);
  CHECK(python(read_back).starts_with("1 0 1\ninput|missing"));
  CHECK_HAS(check(kCallsRule, {"now", "--junit", "now"}).err,
            "is not XML, so it is not written over");
  CHECK(check(kCallsRule, {"now", "--junit", "odd.csv/out.xml"}).exit_code() == 1);
  CHECK(check(kCallsRule).exit_code() == 0);
}

TEST_CASE_FIXTURE(Checking, "the example rules hold a real program against its baseline") {
  write("tar.rules.json", read_text(source("examples/checks/tar.rules.json")));
  write("data/a", std::string(100'000, 'a'));
  python(R"(import jsonschema, re
rules = json.loads(re.sub("//.*", "", open("tar.rules.json").read()))
jsonschema.validate(rules, json.load(open(sys.argv[1]))))",
         source("schemes/schemas/rules.schema.json"));
  const std::string record = "shim_ctl run -o runs -- tar cf out.tar data && ";
  const Outcome same = shell(record + "shim_ctl report runs --json > baseline.json && " +
                             "shim_ctl check runs tar.rules.json");
  CHECK_HAS(same.out, "\nwritten: 102400 B\n");
  CHECK_HAS(same.out, "\nadvice[");
  CHECK_LACKS(same.err, "breach: written");
  CHECK(split(same.out, '\n').size() == 6);
  write("data/b", std::string(100'000, 'b'));
  const Outcome more = shell(record + "shim_ctl check runs tar.rules.json");
  CHECK(more.exit_code() == 1);
  CHECK_HAS(more.err, "breach: written: 200 KiB is above the limit of 101 KiB");
}

}  // namespace shim::test
