#include <fmt/format.h>

#include "device/reports.hpp"
#include "device/spread.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::device {
namespace {

constexpr int64_t kLongDelayNs = 100'000;
constexpr int64_t kSlowCallNs = 50'000;

struct Launches {
  Launches(const Scene& scene, const std::vector<const Command*>& commands) {
    std::vector<int64_t> delays_ns;
    for (const Command* command : commands) {
      const HostCall* call = scene.call_of(*command);
      if (call == nullptr) {
        ++without_call;
        continue;
      }
      const int64_t call_ns = call->time.length_ns();
      delays_ns.push_back(std::max<int64_t>(command->time.start_ns - call->time.end_ns, 0));
      long_delays += delays_ns.back() > kLongDelayNs ? 1U : 0U;
      slow_calls += call_ns > kSlowCallNs ? 1U : 0U;
      const bool is_short = command->time.length_ns() < call_ns && call_ns <= kSlowCallNs;
      short_kernels += is_short && command->kind == SHIM_KIND_COMPUTE ? 1U : 0U;
    }
    delay = Spread(std::move(delays_ns));
  }

  void report_json(const shim::Report& report) const {
    report.add("launches", delay.count);
    report.add("without_call", without_call);
    if (delay.count != 0) {
      report.object("delay", [&] {
        report.add("total_ns", delay.sum_ns);
        delay.report_json(report);
      });
      report.add("long_delays", long_delays);
      report.add("slow_calls", slow_calls);
      report.add("short_kernels", short_kernels);
    }
  }

  Spread delay;
  uint64_t without_call = 0;
  uint64_t long_delays = 0;
  uint64_t slow_calls = 0;
  uint64_t short_kernels = 0;
};

struct Depth {
  int64_t greatest = 0;
  double mean = 0;
};

Depth depth_of(const Scene& scene, const std::vector<const Command*>& commands) {
  // At one moment, launches come before starts. Clocks can show a start before its own launch.
  std::vector<std::pair<int64_t, bool>> changes;
  for (const Command* command : commands) {
    if (const HostCall* call = scene.call_of(*command)) {
      changes.emplace_back(call->time.start_ns, false);
      changes.emplace_back(std::max(command->time.start_ns, call->time.start_ns), true);
    }
  }
  std::ranges::sort(changes);
  Depth depth;
  int64_t waiting = 0;
  for (const auto& [time_ns, is_start] : changes) {
    waiting += is_start ? -1 : 1;
    depth.greatest = std::max(depth.greatest, waiting);
    depth.mean += static_cast<double>(waiting);
  }
  depth.mean /= static_cast<double>(std::max<size_t>(changes.size(), 1));
  return depth;
}

struct StreamLaunches {
  const Stream* stream;
  Launches launches;
  Depth depth;
};

void print(const shim::Report& report, const Scene& scene, const Launches& total,
           std::span<const StreamLaunches> streams, size_t most_rows) {
  const Spread& delay = total.delay;
  if (delay.count == 0) {
    print_title(report, scene, "launches", explain_no_calls(scene));
    return;
  }
  print_title(report, scene, "launches",
              show_count(delay.count) +
                  (total.without_call != 0 ? fmt::format(", and {} whose call is not in the trace",
                                                         show_count(total.without_call))
                                           : ""));
  report.line(fmt::format(
      "  delay from the call's end to the start: p50 {}, p90 {}, p99 {}, max {}; {} in all",
      show_duration(delay.p50_ns), show_duration(delay.p90_ns), show_duration(delay.p99_ns),
      show_duration(delay.max_ns), show_duration(delay.sum_ns)));
  report.line(fmt::format("  {} over 100 us (harmless in a deep queue), {} over 50 us",
                          count_of(total.long_delays, "delay", "delays"),
                          count_of(total.slow_calls, "call", "calls")));
  report.line(fmt::format("  {} shorter than the launching call",
                          count_of(total.short_kernels, "kernel", "kernels")));
  std::vector<Cells> table{
      {"stream", "launches", "short", "p50 delay", "max delay", "mean depth", "max depth"}};
  for (const auto& [stream, launches, depth] : first_rows(streams, most_rows)) {
    table.push_back({show_stream(scene, *stream), show_count(launches.delay.count),
                     show_count(launches.short_kernels), show_duration(launches.delay.p50_ns),
                     show_duration(launches.delay.max_ns), fmt::format("{:.1f}", depth.mean),
                     show_count(static_cast<uint64_t>(depth.greatest))});
    if (launches.delay.count == 0) {
      std::fill(table.back().begin() + 2, table.back().end(), "n/a");
    }
  }
  print_rows(report, table, streams.size());
}

}  // namespace

void report_launches(const shim::Report& report, const Scene& scene, size_t most_rows) {
  std::vector<const Command*> all;
  std::vector<std::vector<const Command*>> by_stream(scene.commands.streams().size());
  for (const Command& command : scene.commands.all()) {
    all.push_back(&command);
    by_stream[command.stream].push_back(&command);
  }
  const Launches total(scene, all);
  std::vector<StreamLaunches> streams;
  for (size_t index = 0; index < by_stream.size(); ++index) {
    streams.push_back({&scene.commands.streams()[index], Launches(scene, by_stream[index]),
                       depth_of(scene, by_stream[index])});
  }
  std::ranges::stable_sort(streams, std::greater(),
                           [](const StreamLaunches& row) { return row.launches.delay.count; });
  print(report, scene, total, streams, most_rows);
  report.object("launches", [&] {
    total.report_json(report);
    add_rows(report, "streams", streams, [&](const StreamLaunches& row) {
      add_stream(report, *row.stream);
      row.launches.report_json(report);
      if (row.launches.delay.count != 0) {
        report.add("max_depth", row.depth.greatest);
        report.add("mean_depth", row.depth.mean);
      }
    });
  });
}

}  // namespace trace_analyzer::device
