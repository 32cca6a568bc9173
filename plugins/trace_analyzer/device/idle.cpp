#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "device/reports.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::device {
namespace {

constexpr size_t kLongestGaps = 20;

enum Cause : uint8_t { kHostWait, kKernelWait, kOther, kUnknown, kUnobserved, kCauses };
constexpr std::array<const char*, kCauses> kIdleNames{"host wait", "kernel wait", "other",
                                                      "unknown", "unobserved"};
constexpr std::array<const char*, kCauses> kIdleKeys{"host_wait_ns", "kernel_wait_ns", "other_ns",
                                                     "unknown_ns", "unobserved_ns"};

struct Gap {
  Interval time;
  const Command* next;
  Cause cause;
};

struct Gaps {
  void add(const Gap& gap) {
    add_capped(causes_ns.at(gap.cause), gap.time.length_ns());
    if (gap.cause != kUnobserved) {
      ++count;
      add_capped(idle_ns, gap.time.length_ns());
    }
  }

  void report_json(const shim::Report& report) const {
    report.add("gaps", count);
    report.add("idle_ns", idle_ns);
    for (size_t cause = 0; cause < kCauses; ++cause) {
      report.add(kIdleKeys.at(cause), causes_ns.at(cause));
    }
  }

  const Stream* stream = nullptr;
  uint64_t count = 0;
  int64_t idle_ns = 0;
  std::array<int64_t, kCauses> causes_ns{};
};

struct Idle {
  Gaps total;
  std::vector<Gaps> streams;  // the most idle first
  std::vector<Gap> longest;
};

Cause cause_of(const Scene& scene, const Command& previous, const Command& next) {
  const HostCall* call = scene.call_of(next);
  if (previous.window != next.window) {
    return kUnobserved;
  }
  if (call == nullptr) {
    return kUnknown;
  }
  if (call->time.start_ns > previous.time.end_ns) {
    return kHostWait;
  }
  return next.time.start_ns - previous.time.end_ns < kKernelWaitNs ? kKernelWait : kOther;
}

Idle measure_idle(const Scene& scene) {
  Idle idle;
  for (const Stream& stream : scene.commands.streams()) {
    idle.streams.push_back({&stream});
  }
  Longest<Gap> longest(4 * kLongestGaps);
  for (const Command& command : scene.commands.all()) {
    if (command.previous == kNone) {
      continue;
    }
    const Command& previous = scene.commands[command.previous];
    const Gap gap{{previous.time.end_ns, command.time.start_ns},
                  &command,
                  cause_of(scene, previous, command)};
    if (gap.time.length_ns() > 0) {
      idle.total.add(gap);
      idle.streams[command.stream].add(gap);
      if (gap.cause != kUnobserved && longest.admits(gap.time.length_ns())) {
        longest.add(gap);
      }
    }
  }
  std::ranges::stable_sort(idle.streams, std::greater(), &Gaps::idle_ns);
  idle.longest = longest.take();
  std::ranges::sort(idle.longest, {},
                    [](const Gap& gap) { return std::pair(-gap.time.length_ns(), gap.next); });
  idle.longest.resize(std::min(idle.longest.size(), kLongestGaps));
  return idle;
}

void print_streams(const shim::Report& report, const Scene& scene, const Idle& idle,
                   size_t most_rows) {
  std::vector<Cells> table{{"stream", "gaps", "idle"}};
  table.front().insert(table.front().end(), kIdleNames.begin(), kIdleNames.end());
  for (const Gaps& gaps : first_rows(idle.streams, most_rows)) {
    Cells& row = table.emplace_back(Cells{show_stream(scene, *gaps.stream), show_count(gaps.count),
                                          show_duration(gaps.idle_ns)});
    for (size_t cause = 0; cause < kCauses; ++cause) {
      const bool is_shown = idle.total.causes_ns.at(cause) != 0 &&
                            (scene.commands.has_calls() || cause == kUnobserved);
      row.push_back(is_shown ? show_duration(gaps.causes_ns.at(cause)) : "");
    }
  }
  print_rows(report, table, idle.streams.size());
}

void print(const shim::Report& report, const Scene& scene, const Idle& idle, size_t most_rows) {
  print_title(report, scene, "idle streams",
              fmt::format("{} in {}, added over {}", show_duration(idle.total.idle_ns),
                          count_of(idle.total.count, "gap", "gaps"),
                          count_of(idle.streams.size(), "stream", "streams")));
  std::vector<std::string> causes;
  for (size_t cause = 0; cause < kUnobserved; ++cause) {
    if (const int64_t time_ns = idle.total.causes_ns.at(cause); time_ns != 0) {
      causes.push_back(fmt::format("{} {} ({})", kIdleNames.at(cause), show_duration(time_ns),
                                   show_percent(time_ns, idle.total.idle_ns)));
    }
  }
  if (!scene.commands.has_calls()) {
    report.line("  causes: " + explain_no_calls(scene));
  } else if (!causes.empty()) {
    report.line(fmt::format("  {}", fmt::join(causes, ", ")));
  }
  print_streams(report, scene, idle, most_rows);

  std::vector<Cells> table{{"longest gaps", "cause", "ended by", "from", "length"}};
  for (const Gap& gap : first_rows(idle.longest, part_of(most_rows, 3))) {
    const HostCall* call = scene.call_of(*gap.next);
    table.push_back({show_stream(scene, scene.commands.stream_of(*gap.next)),
                     call != nullptr ? kIdleNames.at(gap.cause) : "n/a",
                     call != nullptr ? show_call(scene, *call) : show_kernel(gap.next->name),
                     show_moment(gap.time.start_ns), show_duration(gap.time.length_ns())});
  }
  print_rows(report, table, table.size() - 1, 3);
}

void add_gap(const shim::Report& report, const Scene& scene, const Gap& gap) {
  add_stream(report, scene.commands.stream_of(*gap.next));
  report.add("start_ns", gap.time.start_ns);
  report.add("length_ns", gap.time.length_ns());
  report.add("cause", kIdleNames.at(gap.cause));
  report.add("next", gap.next->name);
  if (const HostCall* call = scene.call_of(*gap.next)) {
    add_call(report, scene, *call);
  }
}

}  // namespace

void report_idle(const shim::Report& report, const Scene& scene, size_t most_rows) {
  const Idle idle = measure_idle(scene);
  print(report, scene, idle, most_rows);
  report.object("idle", [&] {
    idle.total.report_json(report);
    add_rows(report, "streams", idle.streams, [&](const Gaps& gaps) {
      add_stream(report, *gaps.stream);
      gaps.report_json(report);
    });
    add_rows(report, "longest", idle.longest, [&](const Gap& gap) { add_gap(report, scene, gap); });
  });
}

}  // namespace trace_analyzer::device
