// The memory that a run with very many names of functions or files takes.
#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kNames = 200'000;
constexpr int kFiles = 1'000'000;

void write_names(const Sandbox& box) {
  Strings events;
  for (int index = 0; index < kNames; ++index) {
    events.push_back(
        format(R"({{"cat":"c","pid":1,"tid":1,"ph":"X","name":"op_{}","ts":{},"dur":5}})", index,
               index * 10));
  }
  box.write("names.json", "[" + join(events, ",\n") + "]");
}

void record_files(const Sandbox& box) {
  run_or_throw(
      box, {built("bin/shim_ctl"), "run", "-o", "files", "--set",
            "GeneralSettings.timeline.max_events=0", "--", "/usr/bin/python3", "-c",
            format("import os\nfor i in range({}): os.access(f'/no/such/file_{{i}}', 0)", kFiles)});
}

}  // namespace

void bench_names(Targets& targets) {
  const Sandbox box;
  const auto peak_mb = [&box](const Strings& arguments) {
    return measure_ctl(box, arguments).peak_mb;
  };
  const auto checking_mb = [&](const char* input, int least_calls) {
    return peak_mb(
        {"check", input,
         box.write("rules.json", format(R"({{"rules": [{{"metric": "trust.calls", "min": {}}}]}})",
                                        least_calls))});
  };
  write_names(box);
  say("Peak memory in MB, for a trace of 200,000 names");
  targets.at_most("the summary", peak_mb({"report", "names.json"}), 100);
  targets.at_most("checking one figure", checking_mb("names.json", kNames), 100);
  Targets::none("--html", peak_mb({"report", "names.json", "--html", "names.html"}));
  Targets::none("--json", peak_mb({"report", "names.json", "--json"}));
  record_files(box);
  say("The same for a run that looks for a million files");
  targets.at_most("the summary", peak_mb({"report", "files"}), 256);
  targets.at_most("checking one figure", checking_mb("files", kFiles), 100);
}

}  // namespace shim::test
