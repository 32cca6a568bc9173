// Device events, lanes and flows: from a plugin through the capture into timelines.
#include <set>

#include "support/device_run.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(DeviceRun, "device events keep their lanes and their exact distances") {
  record({}, adds(1));
  const int64_t base_ns = events("launch").at(0).start_ns;
  const auto line = [&](const char* head, int64_t offset_ns, const char* tail) {
    return format("{} at {} for {}", head, base_ns + offset_ns, tail);
  };
  const std::string all = join(describe_events(*this / "out"), "\n");
  CHECK_HAS(all, line("span compute =relu, \"x\" [accel0|Gaudi2|TPC|[D0] TPC 3|7]", 114,
                      "7 self 7 depth 0 flags 0 value 0 {node id=1, op=relu_fwd_f32, window=1}"));
  CHECK_HAS(all, line("span compute launch [accel0|Gaudi2|Launches|Launches|5]", 0, "1000 "));
  CHECK_HAS(all, line("instant compute mark [accel0|Gaudi2|Meters|Meters|5]", 50, "0 "));
  CHECK_HAS(all, line("counter compute load [accel0|Gaudi2|Meters|Meters|5]", 50,
                      "0 self 0 depth 0 flags 0 value 0.25 {window=1}"));
}

TEST_CASE_FIXTURE(DeviceRun, "a forked child keeps the lanes, and its flows are its own") {
  record({}, {fixture("lives"), "fork"});
  std::map<uint64_t, const shim_process*> starts;
  std::vector<std::pair<uint64_t, const shim_process*>> ends;
  std::map<uint32_t, std::set<std::string>> lanes;
  RunReader run = open_input(*this / "out");
  run.for_each([&](const shim_event& event) {
    if (event.track->thread_id == 0) {
      lanes[event.track->process->index].insert(event.track->name);
    }
    for (const shim_flow& flow : std::span(event.flows, event.flow_count)) {
      if (flow.name == nullptr) {
        CHECK(starts.emplace(flow.id, event.track->process).second);
      } else if (std::string_view(flow.name) == "enqueue") {
        ends.emplace_back(flow.id, event.track->process);
      }
    }
    return true;
  });
  CHECK(lanes.size() == 2);
  CHECK(lanes[0] == std::set<std::string>{"Launches", "Meters", "[D0] TPC 3", "[D2] MME"});
  CHECK(lanes[1] == lanes[0]);
  CHECK(ends.size() == 3 * 9);
  for (const auto& [id, process] : ends) {
    CHECK(starts.at(id) == process);
  }
}

TEST_CASE_FIXTURE(DeviceRun, "both timelines give each arrow an id, and each device its rows") {
  CHECK_HAS(record({}, adds(2)).err, "timeline.json (device times are simulated; open it");
  CHECK_HAS(ctl({"export", "out", "--format", "gaudi-json", "-o", "g.json"}, with_probe()).out,
            "(device times are simulated)");
  const std::string script = R"(
trace = json.load(open(sys.argv[1]))
events = trace["traceEvents"]
ids = lambda phase: sorted(event["id"] for event in events if event["ph"] == phase)
names = lambda what: [event["args"]["name"] for event in events if event["name"] == what and event["pid"] > 9e6]
print(ids("s") == ids("f") == list(range(1, 9)), trace["metadata"]["simulated"], all("cat" in event for event in events))
print(names("thread_name"))
print(sorted(names("process_name"))[0], len(ids("B")), len(trace.get("analyzer_metadata", []))))";
  const std::string common =
      "True True True\n['Launches', '[D2] MME', '[D2] MME', '[D0] TPC 3', 'Meters', 'Analyzed "
      "nodes']\n";
  CHECK(python(script, run_directory() / "timeline.json") ==
        common + "accel0 (Gaudi2, simulated) 0 0");
  CHECK(python(script, "g.json") == common + "DeviceProbe (accel0, Gaudi2, simulated) 10 2");

  ctl({"export", "out", "--format", "csv", "-o", "a.csv"});
  CHECK(
      python(
          R"(print(sorted({(row["device"], row["unit"], row["simulated"]) for row in csv.DictReader(open("a.csv"))})[::2]))") ==
      "[('', '', '0'), ('accel0', 'MME', '1'), ('accel0', 'TPC', '1')]");
}

TEST_CASE_FIXTURE(DeviceRun, "Perfetto binds every arrow to the slices that we meant") {
  const Path tool = perfetto_query(*this);
  if (tool.empty()) {
    return;
  }
  record({}, adds(50));
  for (const char* format_name : {"json", "gaudi-json"}) {
    ctl({"export", "out", "--format", format_name, "-o", "a.json"}, with_probe());
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): long texts take two lines.
    const Outcome answer =
        run({"bash", tool, "a.json", "select 'slices ' || count(*) as answer from slice",
             "select 'tpc ' || count(distinct track_id) || ' ' || sum(dur) || ' ' || sum(depth) as "
             "answer from slice where name like '=relu%'",
             "select a.name || '>' || b.name || ' ' || count(*) as answer from flow join slice a "
             "on a.id = slice_out join slice b on b.id = slice_in group by a.name, b.name",
             "select 'errors ' || count(*) as answer from stats where severity != 'info' and value "
             "> 0"},
            {"XDG_CACHE_HOME=" + built("cache").string()});
    // NOLINTEND(bugprone-suspicious-missing-comma)
    CHECK_HAS(answer.out, "slices 550\n");
    CHECK_HAS(answer.out, "tpc 1 1050 0\n");
    CHECK_HAS(answer.out, "=relu, \"x\">gemm 50\nsubmit>=relu, \"x\" 150\n");
    CHECK_HAS(answer.out, "errors 0");
  }
}

}  // namespace shim::test
