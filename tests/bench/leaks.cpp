// LeakChecker against heaptrack, on programs that allocate all the time.
#include <chrono>
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 5;

struct Program {
  std::string name;
  Strings command;
  int64_t least_allocations;
};

double seconds_of(const Sandbox& box, const Strings& command) {
  const auto start = std::chrono::steady_clock::now();
  run_or_throw(box, Strings{"env", "PYTHONMALLOC=malloc"} + command);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void require_whole_check(const Sandbox& box, const Program& program) {
  const Json report = box.ctl({"report", "out", "--json"}).json();
  const Json& leaks = report["leaks"];
  if (leaks["kinds"].items().back()["acquired"].integer() < program.least_allocations ||
      !leaks["warnings"].items().empty() || report["trust"]["lost_events"] != Json(0)) {
    throw Error("{} was not checked in full: {}", program.name, to_json(leaks["kinds"]));
  }
}

}  // namespace

// Shim's time includes the scan, the summary and the timeline. heaptrack's leaves out its report.
void bench_leaks(Targets& targets) {
  const std::vector<Program> programs{
      {"a map of strings", {here("allocating"), "1"}, 2'000'000},
      {"the same on two threads", {here("allocating"), "2"}, 4'000'000},
      {"Python",
       {"/usr/bin/python3", "-c",
        "import ast, inspect, typing\nfor _ in range(10): "
        "ast.dump(ast.parse(inspect.getsource(typing)))"},
       1'000'000}};
  say(format("Whole commands; medians of {} interleaved rounds", kRounds));
  for (const Program& program : programs) {
    std::map<std::string, std::vector<double>> figures;
    for (int round = 0; round < kRounds; ++round) {
      const Sandbox box;
      const double bare = seconds_of(box, program.command);
      const double ours =
          seconds_of(box, Strings{built("bin/shim_ctl"), "run", "-t", "leaks", "-o", "out", "--"} +
                              program.command);
      const double theirs = seconds_of(box, Strings{"heaptrack"} + program.command);
      require_whole_check(box, program);
      figures["bare"].push_back(bare);
      figures["ours"].push_back(ours / bare);
      figures["theirs"].push_back(theirs / bare);
      figures["ratio"].push_back(ours / theirs);
    }
    Targets::none(program.name + ": seconds, bare", median(figures["bare"]));
    Targets::none("  LeakChecker, times bare", median(figures["ours"]));
    Targets::none("  heaptrack, times bare", median(figures["theirs"]));
    targets.at_most("  LeakChecker, times heaptrack", median(figures["ratio"]), 1);
  }
}

}  // namespace shim::test
