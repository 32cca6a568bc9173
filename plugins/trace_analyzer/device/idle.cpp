#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "device/reports.hpp"
#include "device/wording.hpp"
#include "tools/rows.hpp"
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

void add_stream_row(const shim::Report& report, const Scene& scene, const Gaps& gaps) {
  add_stream(report, *gaps.stream, SHIM_NAMES);
  report.count("gaps", gaps.count);
  report.time({"idle_ns", SHIM_WEIGHS}, gaps.idle_ns);
  for (size_t cause = 0; cause < kCauses; ++cause) {
    const uint32_t flags = cause == kUnobserved         ? 0
                           : scene.commands.has_calls() ? SHIM_PART
                                                        : SHIM_DETAIL;
    report.time({kIdleKeys.at(cause), kIdleNames.at(cause), SHIM_OPTIONAL | flags},
                gaps.causes_ns.at(cause));
  }
}

void add_total(const shim::Report& report, const Scene& scene, const Idle& idle) {
  report.add("gaps", idle.total.count);
  report.add("idle_ns", idle.total.idle_ns);
  std::vector<std::string> causes;
  for (size_t cause = 0; cause < kCauses; ++cause) {
    const int64_t time_ns = idle.total.causes_ns.at(cause);
    report.add(kIdleKeys.at(cause), time_ns);
    if (time_ns != 0 && cause != kUnobserved) {
      causes.push_back(fmt::format("{} {} ({})", kIdleNames.at(cause), show_duration(time_ns),
                                   show_percent(time_ns, idle.total.idle_ns)));
    }
  }
  report.note(fmt::format("idle for {} in {}, added over {}", show_duration(idle.total.idle_ns),
                          count_of(idle.total.count, "gap", "gaps"),
                          count_of(idle.streams.size(), "stream", "streams")));
  if (!scene.commands.has_calls()) {
    report.note("  causes: " + explain_no_calls(scene));
  } else if (!causes.empty()) {
    report.note(fmt::format("  {}", fmt::join(causes, ", ")));
  }
}

void add_gap(const shim::Report& report, const Scene& scene, const Gap& gap) {
  const HostCall* call = scene.call_of(*gap.next);
  report.text({"ended_by", "longest gaps, ended by"},
              call != nullptr ? show_call(scene, *call) : short_kernel(gap.next->name));
  report.name("cause", kIdleNames.at(gap.cause));
  add_stream(report, scene.commands.stream_of(*gap.next), SHIM_QUALIFIES);
  report.value({"start_ns", "from"}, SHIM_UNIT_MOMENT_NS, gap.time.start_ns);
  report.time({"length_ns", SHIM_WEIGHS}, gap.time.length_ns());
  report.value({"next", "next command", SHIM_DETAIL}, SHIM_UNIT_KERNEL, gap.next->name);
  if (call != nullptr) {
    add_call(report, scene, *call);
  }
}

}  // namespace

void report_idle(const shim::Report& report, const Scene& scene) {
  const Idle idle = measure_idle(scene);
  const Gaps& most = idle.streams.front();
  note_title(report, scene, "idle streams",
             fmt::format("{} has most, {} in {}", show_stream(scene, *most.stream),
                         show_duration(most.idle_ns), count_of(most.count, "gap", "gaps")));
  report.object("idle", [&] {
    report.table({"streams", SHIM_SORTED}, idle.streams,
                 [&](const Gaps& gaps) { add_stream_row(report, scene, gaps); });
    add_total(report, scene, idle);
    report.table({"longest", "The longest gaps", SHIM_SORTED}, idle.longest,
                 [&](const Gap& gap) { add_gap(report, scene, gap); });
  });
}

}  // namespace trace_analyzer::device
