// The Gaudi profiler's event CSV, in and out.
#include "support/device_run.hpp"

namespace shim::test {
namespace {

constexpr const char* kHeading =
    "Name,Trace Source,Engine,Event type,Timestamp[usec],Context ID,SPMU value\n";

class GaudiCsv : public DeviceRun {
 public:
  Strings imported(const std::string& text) const { return describe_events(write("a.csv", text)); }

  std::string errors(const std::string& text) const {
    write("a.csv", text);
    return ctl({"export", "a.csv", "--format", "csv", "-o", "b.csv"}).err;
  }
};

}  // namespace

TEST_CASE_FIXTURE(GaudiCsv, "an event CSV gives spans, calls, instants and counters") {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long texts take two lines.
  CHECK(imported(std::string(kHeading) +
                 "a,HW,[D0] TPC 3,BEGIN,554804519.935268,4,\n"
                 "a,HW,[D0] TPC 3,BEGIN,554804519.9365,5,\n"
                 "a,HW,[D0] TPC 3,END,554804519.9995,4,\n"
                 "a,HW,[D0] TPC 3,END,554804521,5,\n"
                 "b,HW,Port 9,BEGIN,554804520,,\n"
                 "c,HW,[D1] Cache Slice,COUNTER,554804520,,18446744073709551415\n"
                 "c,HW,[D2] Cache Slice,COUNTER,554804520,,2\n"
                 "d,HW,ENG ARC [DCORE0_TPC0],INSTANT,554804520,,\n"
                 "outer,SW,main,BEGIN,554804520,,\ninner,SW,main,BEGIN,554804520,,\n"
                 "inner,SW,main,END,554804520.25,,\nouter,SW,main,END,554804522,,\n") ==
        Strings{"call unknown inner [|||host] at 554804520000 for 250 self 250 depth 1 flags 0 "
                "value 0 {}",
                "call unknown outer [|||host] at 554804520000 for 2000 self 1750 depth 0 flags 0 "
                "value 0 {}",
                "counter unknown [D1] Cache Slice: c [device||Cache Slice|[D1] Cache Slice|1] at "
                "554804520000 for 0 self 0 depth 0 flags 0 value -201 {}",
                "counter unknown [D2] Cache Slice: c [device||Cache Slice|[D2] Cache Slice|1] at "
                "554804520000 for 0 self 0 depth 0 flags 0 value 2 {}",
                "instant unknown d [device||ARC|ENG ARC [DCORE0_TPC0]|1] at 554804520000 for 0 "
                "self 0 depth 0 flags 0 value 0 {}",
                "span communication b [device||NIC|Port 9|3] at 554804520000 for 2000 self 2000 "
                "depth 0 flags 1 value 0 {}",
                "span compute a [device||TPC|[D0] TPC 3|3] at 554804519935 for 65 self 65 depth 0 "
                "flags 0 value 0 {node id=4}",
                "span compute a [device||TPC|[D0] TPC 3|3] at 554804519937 for 1063 self 1063 "
                "depth 0 flags 0 value 0 {node id=5}"});
  // NOLINTEND(bugprone-suspicious-missing-comma)
  CHECK(ctl({"export", "a.csv", "--format", "json", "-o", "a.json"}).err ==
        "shim: warning: a.csv: spans that have no END, and so last until the trace ends: 1\n");
  CHECK(read_json(*this / "a.json")["metadata"]["start_ns"] == Json("554804519935"));
  CHECK_LACKS(read_text(*this / "a.json"), "unix");
}

TEST_CASE_FIXTURE(GaudiCsv, "an event CSV reads the same however it was saved") {
  const Strings clean =
      imported(std::string(kHeading) + "a,HW,MME,BEGIN,10.5,7,\na,HW,MME,END,12,7,\n");
  REQUIRE(clean.size() == 1);
  for (const char* saved :
       {"\xEF\xBB\xBFName,Engine,Event type,Timestamp[usec],Context "
        "ID\r\na,MME,BEGIN,10.5,7\r\na,MME,END,12,7",
        "sep=;\nTimestamp[usec];Name;Context ID;Event "
        "type;Engine\n10,5;a;7,0;BEGIN;MME\n;;;;\n12;a;7;END;MME\n",
        "name\tengine\tevent type\ttimestamp [usec]\tcontext id\tmine\ra\tMME\tend\t12\t7\r\"a\"\t "
        "MME \tbegin\t1.05000E+01\t7\tx\r",
        "Unique Node ID,Name,Engine,Event type,Timestamp[usec],Context "
        "ID\n7,a,MME,BEGIN,10.5,0\n7,a,MME,END,12,0\n"}) {
    CHECK(imported(saved) == clean);
  }
}

TEST_CASE_FIXTURE(GaudiCsv, "a gzipped event CSV is read, as far as it goes") {
  std::string text = std::string("A title\n") + kHeading;
  for (int time = 0; time < 20'000; ++time) {
    text += format("a,HW,MME,INSTANT,{},,\n", time);
  }
  const Strings plain = imported(text);
  shell("gzip -k a.csv && head -c 20000 a.csv.gz > cut.csv.gz");
  CHECK(describe_events(*this / "a.csv.gz") == plain);
  CHECK_HAS(ctl({"report", "cut.csv.gz"}).out, "cut.csv.gz is cut short in line");
  const Strings part = describe_events(*this / "cut.csv.gz");
  CHECK(part.size() > 1000);
  CHECK(std::ranges::includes(plain, part));
}

TEST_CASE_FIXTURE(GaudiCsv, "JSON that holds a CSV's heading is still JSON") {
  write("a.json", R"([{"ph": "X", "name": "TraceSource.Flush", "ts": 1, "dur": 2}])");
  CHECK_HAS(ctl({"report", "a.json"}).out, "1 call recorded");
}

TEST_CASE_FIXTURE(GaudiCsv, "what is wrong with an event CSV is named, with its line") {
  const std::string start = std::string(kHeading) + "\"two\r\nlines\",HW,MME,INSTANT,1,,\r\n";
  CHECK(errors(start + "a,HW,MME,BEGUN,2,,\n") ==
        "shim: a.csv:4: Event type is 'BEGUN', but must be BEGIN, END, INSTANT or COUNTER\n");
  CHECK_HAS(errors(start + "a,HW,MME,END,5.55E+08,,\n"), "a.csv:4: Timestamp[usec] is '5.55E+08'");
  CHECK_HAS(errors(start + "a,HW,MME,END,-1,,\n"), "a.csv:4: Timestamp[usec] is '-1'");
  CHECK_HAS(errors(start + "a,HW,MME,END,2,x,\n"), "a.csv:4: Context ID is 'x'");
  CHECK_HAS(errors(start + "a,HW,MME,COUNTER,2,,\n"), "a.csv:4: SPMU value is ''");
  CHECK_HAS(errors(start + "a,HW,MME,END,2,,,9\n"), "a.csv:4: the row has 8 cells");
  CHECK_HAS(errors(start + "\"" + std::string(2 << 20, 'a')), "a.csv:4: a row is longer than");
  CHECK(errors("Name,Timestamp[usec]\n") == "shim: a.csv:1: there is no column 'Engine'\n");
  CHECK(errors(kHeading) == "shim: a.csv: there are headings, but no events\n");
  CHECK_HAS(errors("a,b\n1,2\n"), "a.csv: not a Shim capture, an .hltv archive, a Chrome trace");
  CHECK_HAS(errors(start + "a,HW,MME,END,2,,\n"), "ENDs that have no BEGIN, and are left out: 1");
  CHECK(errors(start + "a,HW,MME,INSTANT,2") ==
        "shim: warning: a.csv is cut short in line 4, so its last events are missing\n");
  CHECK(read_events(*this / "a.csv").size() == 1);
}

TEST_CASE_FIXTURE(GaudiCsv, "gaudi-csv is sorted, and gives back the events of a run") {
  const std::string calls = fixture("calls");
  for (const Strings& program : {Strings{calls, "nest", "5"}, Strings{calls, "jump", "2"},
                                 Strings{fixture("lives"), "fork"}, adds(3)}) {
    record({}, program);
    REQUIRE(
        ctl({"export", "out", "--format", "gaudi-csv", "-o", "a.csv"}, with_probe()).exit_code() ==
        0);
    CHECK(describe_events(*this / "a.csv") == describe_events(*this / "out"));
  }
  CHECK(python(R"(
rows = list(csv.DictReader(open("a.csv")))
times = [float(row["Timestamp[usec]"]) for row in rows]
print(times == sorted(times), {row["Misc"].split(";")[0] for row in rows if row["Trace Source"] == "HW"}))") ==
        "True {'simulated'}");
}

TEST_CASE_FIXTURE(GaudiCsv, "a real Gaudi3 trace survives every format that is read back") {
  const Path real = shared_file("data/gaudi-trace/events.csv");
  if (real.empty()) {
    return;
  }
  const Strings events = describe_events(real);
  CHECK(events.size() == 56 + 126 + 38);
  CHECK(lines_with(join(events, "\n"), "[HD6] MME|3] at 554804528276 for 17364 ").size() == 1);
  for (const char* format_name : {"gaudi-csv", "hltv"}) {
    CHECK(ctl({"export", real, "--format", format_name, "-o", "again"}).err.empty());
    CHECK(describe_events(*this / "again") == events);
  }
}

}  // namespace shim::test
