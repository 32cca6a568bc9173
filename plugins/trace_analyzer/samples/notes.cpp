// What is said of the samples in sentences.
#include <fmt/format.h>
#include <shim/samples.h>

#include <algorithm>

#include "samples/reports.hpp"
#include "sections.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::samples {
namespace {

using Lines = std::vector<std::string>;

constexpr uint64_t kFewSamples = 100;
constexpr int64_t kLeastMissedNs = 20'000'000;

Lines describe_sampling(const Tally& tally, const Hotspots& hotspots) {
  const Time& all = hotspots.all;
  std::string shares =
      fmt::format("{} effective, {} spinning", show_percent(hotspots.effective_ns(), all.cpu_ns),
                  show_percent(all.spin_ns, all.cpu_ns));
  if (hotspots.profiling_ns >= all.cpu_ns / 100) {
    shares += fmt::format(", {} profiling", show_percent(hotspots.profiling_ns, all.cpu_ns));
  }
  if (all.kernel_ns >= all.cpu_ns / 100) {
    shares += fmt::format("; {} in the kernel", show_percent(all.kernel_ns, all.cpu_ns));
  }
  Lines lines{fmt::format("CPU time {} in {}, sampled at {:.0f} Hz: {}", show_duration(all.cpu_ns),
                          count_of(hotspots.threads.size(), "thread", "threads"),
                          hotspots.achieved_rate_hz(), shares)};
  if (tally.fallback_cause.value != nullptr) {
    lines.push_back(fmt::format("  {} CPU timers, as the perf clock is {}",
                                tally.threads_by_clock.size() > 1 ? "partly by" : "by",
                                tally.fallback_cause.value));
  }
  if (std::ranges::any_of(hotspots.functions, [&all](const FunctionRow& row) {
        return row.place.function == "(generated code)" && row.time.cpu_ns > all.cpu_ns / 3;
      })) {
    lines.emplace_back("  to name generated code, use node --perf-basic-prof, or");
    lines.emplace_back(
        "  java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer");
  }
  if (all.samples < kFewSamples) {
    lines.push_back(fmt::format("  with only {}, the shares are rough",
                                count_of(all.samples, "sample", "samples")));
  }
  if (const int64_t missed_ns = hotspots.used_ns() - all.cpu_ns;
      missed_ns > std::max(hotspots.used_ns() / 10, kLeastMissedNs)) {
    lines.push_back(
        fmt::format("  another {} of CPU time was not sampled", show_duration(missed_ns)));
  }
  return lines;
}

Lines describe_counters(const Tally& tally) {
  Lines counts;
  std::map<std::string_view, std::vector<std::string_view>> missing;
  for (const auto& [id, counter] : tally.counters) {
    if (counter.cause.value != nullptr) {
      missing[counter.cause.value].push_back(id);
    } else if (counter.peak_bytes) {
      counts.insert(counts.begin(),
                    "peak memory " + show_bytes(static_cast<uint64_t>(*counter.peak_bytes)));
    } else if (id != SHIM_COUNTER_CPU) {
      std::string words(id);
      std::ranges::replace(words, '-', ' ');
      counts.push_back(fmt::format("{} {}{}", words,
                                   show_count(static_cast<uint64_t>(counter.count)),
                                   counter.is_scaled ? " (scaled)" : ""));
    }
  }
  Lines lines;
  if (!counts.empty()) {
    lines.push_back(fmt::format("{}", fmt::join(counts, "; ")));
  }
  for (const auto& [cause, ids] : missing) {
    lines.push_back(fmt::format("missing counters: {} ({})", fmt::join(ids, ", "), cause));
  }
  return lines;
}

// Empty unless they have a notable part.
std::string describe_calls(const Hotspots& hotspots) {
  constexpr size_t kMostNamed = 3;
  Lines parts;
  for (const CallRow& call : hotspots.calls) {
    if (parts.size() < kMostNamed && call.time.cpu_ns >= hotspots.all.cpu_ns / 100) {
      parts.push_back(fmt::format("{} {}", shortened(call.name),
                                  show_percent(call.time.cpu_ns, hotspots.all.cpu_ns)));
    }
  }
  return parts.empty() ? "" : fmt::format("CPU time within calls: {}", fmt::join(parts, ", "));
}

}  // namespace

void note_sampling(const shim::Report& report, const Tally& tally, const Hotspots& hotspots) {
  for (const std::string& line : describe_sampling(tally, hotspots)) {
    report.note(line);
  }
}

void note_counters(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
                   uint32_t flags) {
  if (const std::string calls = describe_calls(hotspots); !calls.empty()) {
    report.note(calls, flags);
  }
  for (const std::string& line : describe_counters(tally)) {
    report.note(line, flags);
  }
}

}  // namespace trace_analyzer::samples
