// Chrome's trace event format as an input.
#include <random>

#include "formats/chrome/import/value_scanner.hpp"
#include "formats/files/numbers.hpp"
#include "support/chrome_trace.hpp"

namespace shim::test {

TEST_CASE("microseconds are read by their digits") {
  CHECK(nanoseconds_of("1712195495519689.047") == 1712195495519689047);
  CHECK(nanoseconds_of("1.712195495519689047E+15") == 1712195495519689047);
  CHECK(nanoseconds_of("2500e-3") == 2500);
  CHECK(nanoseconds_of("-0.0015") == -2);
  CHECK(nanoseconds_of("0.0014999") == 1);
  CHECK(nanoseconds_of("1e-999999") == 0);
  for (const char* bad : {"", "-", "1,5", "1e", "0x10", "NaN", "1 ", "1e17", "1e999999"}) {
    CHECK_MESSAGE(!nanoseconds_of(bad), bad);
  }
}

TEST_CASE("a value's end is found whatever its strings hold, and wherever its text is divided") {
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    const std::string_view letters = round % 2 == 0 ? "{}[]\"\\ abcdefgh" : "{}[];=MZ abcdefgh";
    Json value = Json::Array();
    for (size_t parts = random() % 8; parts != 0; --parts) {
      std::string text(random() % 90, ' ');
      std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
      value = Json::Object{{text, value}};
    }
    const std::string json = to_json(value);
    const std::string text = json + std::string(100, '}');
    const size_t cut = random() % json.size();
    chrome::ValueScanner scanner;
    const size_t first = scanner.scan(std::string_view(text).substr(0, cut));
    CHECK_MESSAGE(first + scanner.scan(std::string_view(text).substr(cut)) == json.size(), json);
  }
}

TEST_CASE_FIXTURE(ChromeTrace, "slices become calls, in the order in which they ended") {
  CHECK(imported({"'ph':'X','name':'late','pid':1,'tid':'2','ts':10,'dur':1",
                  "'ph':'X','name':'f','pid':'1','tid':2,'ts':'1','dur':'2e0','args':{'n':-3}",
                  "'ph':'X','name':'g','pid':1,'tid':2,'ts':1,'dur':2,'args':{'t':'7','l':[1, {}]}",
                  "'ph':'X','name':'f','pid':1,'tid':2,'ts':0,'dur':10",
                  "'ph':'X','name':'other','pid':'web','tid':'io','ts':0,'dur':0.2",
                  "'ph':'M','name':'thread_name','pid':1,'tid':2,'args':{'name':'main'}"}) ==
        Strings{"main: call f@0>f@1000>g 1000+2000 t='7' l='[1,{}]'",
                "main: call f@0>f 1000+2000 recursive n=-3", "main: call f 0+10000",
                "main: call late 10000+1000", "io: call other 0+200"});
  const std::vector<Event> calls = read_events(*this / "a.json", "f");
  CHECK(calls.at(0).depth == 1);
  CHECK(calls.at(1).self_ns == 8000);
  CHECK(trace_warnings().empty());
}

TEST_CASE_FIXTURE(ChromeTrace, "adjacent calls with epoch times keep their nanoseconds") {
  CHECK(imported({"'ph':'X','name':'a','tid':'t','ts':1712195495519689.047,'dur':0.2",
                  "'ph':'X','name':'b','tid':'t','ts':1712195495519689.247,'dur':0.2"}) ==
        Strings{"t: call a 0+200", "t: call b 200+200"});
  const RunReader run = open_input(*this / "a.json");
  CHECK(run.start_unix_ns() == 1712195495519689047);
  CHECK(run.is_dated());
}

TEST_CASE_FIXTURE(ChromeTrace, "begins and ends pair up, named or not, sorted or not") {
  const Strings first{"'ph':'B','name':'a','tid':'t','ts':0,'args':{'x':1,'y':1}",
                      "'ph':'B','name':'empty','tid':'t','ts':1", "'ph':'E','tid':'t','ts':1",
                      "'ph':'E','tid':'t','ts':2,'args':{'y':2}"};
  const Strings second{"'ph':'B','name':'b','tid':'t','ts':2", "'ph':'E','tid':'t','ts':3"};
  const Strings expected{"t: call a@0>empty 1000+0", "t: call a 0+2000 x=1 y=2",
                         "t: call b 2000+1000"};
  CHECK(imported(first + second) == expected);
  CHECK(imported(second + first) == expected);
  CHECK(imported({"'ph':'B','name':'open','tid':'t','ts':0", "'ph':'E','name':'z','tid':'t','ts':1",
                  "'ph':'X','name':'endless','tid':'t','ts':2", "'ph':'E','tid':'u','ts':1",
                  "'ph':'I','name':'last','tid':'t','ts':5"}) ==
        Strings{"t: call open@0>endless 2000+3000 unfinished", "t: call open 0+5000 unfinished",
                "t: instant last 5000+0"});
  CHECK_HAS(trace_warnings(), "slices that have no end, and so last until the trace ends: 2");
  CHECK_HAS(trace_warnings(), "ends that have no begin, and are left out: 2");
}

TEST_CASE_FIXTURE(ChromeTrace, "slices that partly overlap are all kept") {
  CHECK(imported({"'ph':'X','name':'a','tid':3,'ts':0,'dur':5",
                  "'ph':'X','name':'b','tid':3,'ts':3,'dur':4",
                  "'ph':'X','name':'c','tid':3,'ts':6,'dur':1"}) ==
        Strings{"thread 3: call a 0+5000", "thread 3 (3), overlap 1: call b@3000>c 6000+1000",
                "thread 3 (3), overlap 1: call b 3000+4000"});
  CHECK_HAS(trace_warnings(), "slices that do not nest in their thread");
  Strings stairs;
  Strings deep;
  for (int step = 0; step < 600; ++step) {
    stairs.push_back(format("'ph':'X','name':'a','ts':{},'dur':1000", step));
    deep.push_back(format("'ph':'B','name':'a','ts':{}", step));
  }
  CHECK(imported(stairs).size() == 600);
  CHECK(imported(deep).size() == 600);
}

TEST_CASE_FIXTURE(ChromeTrace,
                  "counters and asynchronous slices get lanes, and the rest is counted") {
  CHECK(imported({"'ph':'C','name':'heap','ts':0,'args':{'value':1.5,'free':'2','note':'x'}",
                  "'ph':'b','cat':'net','name':'get','id':'0x1','ts':1",
                  "'ph':'b','cat':'net','name':'get','id':'0x2','ts':2",
                  "'ph':'n','cat':'net','name':'headers','id':'0x1','ts':3",
                  "'ph':'e','cat':'net','name':'get','id':'0x1','ts':4,'tid':9",
                  "'ph':'e','cat':'net','name':'get','id':'0x2','ts':9",
                  "'ph':'S','name':'old','id':1,'ts':1", "'ph':'F','name':'old','id':1,'ts':2",
                  "'ph':'O','ts':1", "'ph':'O','ts':2", "'ph':'X','name':'timeless'"}) ==
        Strings{"Counters: counter heap 0+0 =1.5", "Counters: counter heap free 0+0 =2",
                "net: span get 1000+3000", "net: span get 2000+7000", "net: instant headers 3000+0",
                "Async: span old 1000+1000"});
  CHECK_HAS(trace_warnings(),
            "left out: 1 counter values that are no numbers, 2 of phase O, 1 without a time");
}

TEST_CASE_FIXTURE(ChromeTrace, "flows join the slices around them, or the next one") {
  const Path input =
      file(array_of({"'ph':'X','name':'outer','tid':1,'ts':0,'dur':9",
                     "'ph':'X','name':'post','tid':1,'ts':1,'dur':2",
                     "'ph':'X','name':'pass','tid':2,'ts':4,'dur':2",
                     "'ph':'X','name':'run','tid':3,'ts':8,'dur':1",
                     "'ph':'f','name':'task','id':1,'tid':3,'ts':7",
                     "'ph':'t','name':'task','id':1,'tid':2,'ts':5",
                     "'ph':'s','name':'task','id':1,'tid':1,'ts':2",
                     "'ph':'f','name':'task','id':2,'tid':3,'ts':7",
                     "'ph':'X','name':'out','tid':4,'ts':1,'dur':1,'bind_id':'a','flow_out':true",
                     "'ph':'X','name':'in','tid':5,'ts':3,'dur':1,'bind_id':'a','flow_in':true"}));
  CHECK(arrows(input) == Strings{"out -flow-> in", "pass -task-> run", "post -task-> pass"});
  CHECK_HAS(trace_warnings(), "flow events that lack a slice or a start, and are left out: 1");
}

TEST_CASE_FIXTURE(ChromeTrace, "a Chrome trace reads the same however it was saved") {
  const std::string event =
      R"({"ph":"X","name":"é\"\\\n😀","tid":1,"ts":1,"dur":2,"args":{"a":[1,2]}})";
  const Strings clean{"thread 1: call é\"\\\n😀 0+2000 a='[1,2]'"};
  for (const std::string& saved :
       {"[" + event + "]", "\xEF\xBB\xBF\r\n[" + event + ",\r\n]\r\n", "[" + event + ",{}]",
        R"({"systemTraceEvents":")" + std::string(17 << 20, '[') + R"(","traceEvents":[)" + event +
            "]}",
        R"({"a":{"traceEvents":"]"},"n":1.5,"traceEvents":[)" + event + R"(],"z":null})"}) {
    CHECK(outline(file(saved)) == clean);
    CHECK(trace_warnings().empty());
  }
  python(
      "json.dump(json.load(open('a.json')), open('b', 'w', newline='\\r\\n'), indent=2, "
      "sort_keys=True)");
  REQUIRE(shell("gzip <b >c; head -c 90 b | gzip >d; tail -c +91 b | gzip >>d").exit_code() == 0);
  for (const char* name : {"b", "c", "d"}) {
    CHECK(outline(*this / name) == clean);
  }
  CHECK(
      imported({"'ph':'X','name':'a\xFF','tid':'t','ts':0,'dur':1,'args':{'r':inf,'p':'C:\\x'}"}) ==
      Strings{"t: call a\uFFFD 0+1000 r='inf' p='C:\\x'"});
}

TEST_CASE_FIXTURE(ChromeTrace, "a Chrome trace that is cut short gives what it holds") {
  const std::string first = R"({"traceEvents":[{"ph":"X","name":"a","ts":0,"dur":1})";
  const std::string second =
      R"(, {"ph":"X","name":"\u00e9}","ts":1.5e1,"dur":1,"args":{"b":true}})";
  const std::string whole = first + second + R"(],"distributedInfo":{"rank":1},"n":12})";
  for (size_t size = first.size(); size < whole.size(); ++size) {
    CAPTURE(size);
    CHECK(outline(file(whole.substr(0, size))).size() == (size < (first + second).size() ? 1 : 2));
    CHECK_HAS(trace_warnings(), "a.json: the file is cut short");
  }
  CHECK_HAS(refusal(file(first.substr(0, 30))), "a.json: the file is cut short before its first");
  Strings many;
  for (int index = 0; index < 9000; ++index) {
    many.push_back(format("'ph':'X','name':'a','ts':{},'dur':1", index));
  }
  write("whole", array_of(many));
  CHECK(outline(*this / "whole").size() == 9000);
  shell("gzip whole; head -c -9000 whole.gz >a.json");
  const size_t count = outline(*this / "a.json").size();
  CHECK((count > 3000 && count < 9000));
  CHECK_HAS(trace_warnings(), format("cut short, after {} whole events", count));
}

TEST_CASE_FIXTURE(ChromeTrace, "what is wrong with a Chrome trace is named, with its place") {
  const std::string good = "'ph':'X','name':'a','ts':0,'dur':1";
  const auto with = [&](const std::string& bad) {
    return refusal(file(array_of({good, bad, good})));
  };
  CHECK_HAS(with("'ph':'X' 'ts':1"), "a.json:2:11: damaged JSON: Missing a comma");
  CHECK_HAS(with("'ph':'X,'ts':1"), "a.json:2:11: damaged JSON: Missing a comma");
  CHECK_HAS(with("'ph':'X','args':{"), "a.json:3:1: damaged JSON");
  CHECK_HAS(with("'ph':'X','ts':1}"), "a.json:2:18: damaged JSON: expected ',' or ']'");
  CHECK_HAS(with("'ph':'X','ts':1,'tid':4x"), "a.json:2:25: damaged JSON");
  CHECK_HAS(with("'ph':'X','ts':'soon'"),
            "a.json:2:1: ts is 'soon', but must be a number of micro");
  CHECK_HAS(with("'ph':'X','ts':1712195495519689047"), "a.json:2:1: ts is '1712195495519689047'");
  CHECK_HAS(with("'a':" + std::string(1 << 20, '[')),
            "a.json:2:1: nested deeper than the limit of 128");
  CHECK_HAS(with("'a':'" + std::string(17 << 20, 'a') + "'"), "larger than the limit of 16 MiB");
  CHECK_HAS(refusal(file(array_of({good}) + "[]")), "a.json:1:39: text follows the end");
  CHECK_HAS(refusal(file(R"({"a":{"b:1},"traceEvents":[{}]})")), "a.json:1:14: damaged JSON");
  CHECK_HAS(refusal(file(R"({"name":"x"})")), "a.json: not a Chrome trace");
  CHECK_HAS(refusal(file(R"([{"name":"x"}])")), "a.json:1:2: not a Chrome trace");
  CHECK_HAS(refusal(file("[1,2]")), "a.json:1:2: not a Chrome trace");
  CHECK_HAS(refusal(file(R"({"traceEvents":[]})")), "a.json: the trace has no slices");
  file(array_of({good}));
  shell("echo hello | gzip >b; gzip <a.json | head -c -8 >c; echo 1234567 >>c");
  CHECK_HAS(refusal("b"), "b: it is gzipped, but holds no Chrome trace");
  CHECK_HAS(refusal("c"), "c: the gzip data is damaged before byte");
  python(
      "import gzip\nopen('d', 'wb').write(gzip.compress(b'[') + gzip.compress(b' ' * 2**20) * "
      "9000)");
  CHECK_HAS(refusal("d"), "d: it unpacks to more than the limit of 256 MiB and 250 times its size");
}

TEST_CASE_FIXTURE(ChromeTrace, "CMake's profiling output gives a report") {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(a NONE)\nforeach(n 1 2 3)\nmessage(STATUS "
        "${n})\nendforeach()\n");
  const Outcome made =
      shell("cmake -B b -Wno-dev --profiling-format=google-trace --profiling-output=a.json");
  REQUIRE_MESSAGE(made.exit_code() == 0, made.err);
  // Newer releases of CMake have messages of their own.
  const size_t messages = lines_with(read_text(*this / "a.json"), R"("name" : "message")").size();
  CHECK(messages >= 3);
  CHECK(read_events(*this / "a.json", "message").size() == messages);
  CHECK(report_of("a.json")["trust"]["warnings"].strings() == Strings{});
}

}  // namespace shim::test
