// Exports, as independent readers see them.
#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Profile, "Perfetto counts exactly our slices, nested as we have them") {
  const Path tool = perfetto_query(*this);
  if (tool.empty()) {
    return;
  }
  const std::string script = format(
      "{0}/files; {0}/calls nest 20; {0}/lives threads 50; {0}/calls jump 3; "
      "{0}/sources annotate; exec {0}/lives vfork",
      fixture(""));
  succeed(chain_of_probes({"record", "derive"}), {"bash", "-c", script});
  int64_t slices = 2;  // the derived spans, which overlap
  int64_t depths = 0;
  int64_t durations_ns = 10000;
  for (const Event& event : events()) {
    slices += event.type == "counter" ? 0 : 1;
    depths += event.depth;
    durations_ns += event.duration_ns;
  }
  const Outcome answer = run(
      {"bash", tool, run_directory() / "timeline.json",
       "select count(*) || ' ' || sum(depth) || ' ' || sum(dur) as answer from slice",
       "select 'errors ' || count(*) as answer from stats where severity != 'info' and value > 0"},
      {"XDG_CACHE_HOME=" + built("cache").string()});
  REQUIRE_MESSAGE(answer.wait_status == 0, answer.err);
  CHECK(split(answer.out, '\n').at(1) == format("{} {} {}", slices, depths, durations_ns));
  CHECK_HAS(answer.out, "errors 0");
}

TEST_CASE_FIXTURE(Profile, "hostile names stay text in JSON and CSV") {
  succeed(chain_of_probes({"record"}),
          {"bash", "-c", fixture("files") + "; " + fixture("calls") + " add 1"});
  CHECK(ctl({"export", "out", "--format", "json", "-o", "events.json"}).wait_status == 0);
  CHECK(shell("shim_ctl export out --format csv -o - > events.csv").wait_status == 0);
  const Outcome read = run({"/usr/bin/python3", "-c", R"(
import csv, json, os
events = json.load(open("events.json", encoding="utf-8"))["traceEvents"]
rows = list(csv.DictReader(open("events.csv", newline="", encoding="utf-8")))
odd = os.getcwd() + '/a "b",\n\ufffd.txt'
print(len(rows), sum(event["ph"] != "M" for event in events))
print(sum(int(row["bytes"] or 0) for row in rows if row["file"] == odd))
print(sum(event["args"].get("bytes", 0) for event in events if event.get("args", {}).get("file") == odd))
print([row["name"] for row in rows if row["type"] == "span"]))"});
  CHECK_MESSAGE(read.out == format("{0} {0}\n40\n40\n[\"'=mark\"]\n", events().size()), read.err);
}

TEST_CASE_FIXTURE(Profile, "a text format is gzipped if its name says so") {
  succeed({}, {fixture("calls"), "add", "2"});
  for (const char* name : {"json", "csv", "folded", "gaudi-csv"}) {
    const Outcome outcome =
        shell(format("for o in a a.gz; do shim_ctl export out --format {} -o $o; done; zcmp a.gz a "
                     "&& gzip -t a.gz",
                     name));
    CHECK_MESSAGE(outcome.wait_status == 0, name, outcome.err);
  }
}

TEST_CASE_FIXTURE(Profile, "report and export take a folder of runs, a run or a capture") {
  succeed({}, {fixture("calls"), "add", "1"});
  succeed({}, {fixture("calls"), "add", "2"});
  for (const Path& input : {Path("out"), run_directory(), captures().at(0)}) {
    CHECK(ctl({"report", input, "--json"}).json()["trust"]["calls"] == Json(2));
    CHECK(ctl({"export", input, "--format", "csv", "-o", "a.csv", "--json"}).json()["events"] ==
          Json(2));
  }
}

TEST_CASE_FIXTURE(Profile, "an export neither replaces its input nor mixes with --json") {
  succeed({}, {fixture("calls"), "add", "2"});
  const std::string capture = captures().at(0);
  CHECK(ctl({"export", "out", "--format", "csv", "-o", capture}).err ==
        format("shim: -o: {} is part of the input\n", capture));
  CHECK(trust("calls") == 2);

  REQUIRE(ctl({"export", "out", "--format", "json", "-o", "a.json"}).exit_code() == 0);
  const std::string whole = read_text(*this / "a.json");
  CHECK(ctl({"export", "a.json", "--name", "x", "--format", "json", "-o", "./a.json"}).err ==
        "shim: -o: ./a.json is the input\n");
  CHECK(read_text(*this / "a.json") == whole);

  const Outcome mixed = ctl({"export", "out", "--format", "csv", "-o", "-", "--json"});
  CHECK(mixed.exit_code() == 1);
  CHECK(mixed.out.empty());
}

TEST_CASE_FIXTURE(Profile, "bad input to report and export is named") {
  write("notes.txt", "text");
  CHECK(ctl({"report", "nowhere"}).err == "shim: nowhere: No such file or directory\n");
  CHECK(ctl({"report", "notes.txt"}).err.starts_with("shim: notes.txt: not a Shim capture, an "));
  CHECK(ctl({"report", "."}).err == "shim: .: there is no run in this folder\n");
  CHECK(ctl({"report", "."}).exit_code() == 1);
  CHECK(ctl({"report"}).exit_code() == 2);
  succeed({}, {fixture("calls"), "add", "1"});
  CHECK(ctl({"export", "out", "--format", "xml", "-o", "a"}).exit_code() == 2);
  CHECK(ctl({"export", "out", "--format", "csv", "-o", "no/a.csv"}).err ==
        "shim: cannot write no/a.csv: No such file or directory\n");
  CHECK_HAS(ctl({"report", "out", "-p", "CallLogger"}).err, "CallLogger has no process hook");
}

}  // namespace shim::test
