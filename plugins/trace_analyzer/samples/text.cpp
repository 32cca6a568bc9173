#include <fmt/format.h>
#include <fmt/ranges.h>
#include <shim/samples.h>

#include <algorithm>

#include "samples/instructions.hpp"
#include "samples/reports.hpp"
#include "tools/text_table.hpp"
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
  if (tally.fallback_cause != nullptr) {
    lines.push_back(fmt::format("  {} CPU timers, as the perf clock is {}",
                                tally.threads_by_clock.size() > 1 ? "partly by" : "by",
                                tally.fallback_cause));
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
    if (counter.cause != nullptr) {
      missing[counter.cause].push_back(id);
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

std::string describe(const Loop& loop) {
  const std::string kind = loop.kind();
  return kind == "scalar" ? kind : fmt::format("{}, {} bits", kind, loop.vector_bits);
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

void print_lines(const shim::Report& report, const Lines& lines) {
  for (const std::string& line : lines) {
    report.line(line);
  }
}

class Printer {
 public:
  Printer(const shim::Report& report, const Hotspots& hotspots, size_t most_rows)
      : report_(report), hotspots_(hotspots), most_rows_(most_rows) {}

  // Returns how many have time of their own and are not shown.
  size_t functions(bool is_brief) const {
    const std::vector<FunctionRow>& rows = hotspots_.functions;
    const auto count = static_cast<size_t>(std::ranges::count_if(
        rows, [this](const FunctionRow& row) { return row.time.cpu_ns != 0 || most_rows_ == 0; }));
    const size_t shown = rows_to_show(count, most_rows_);
    std::vector<Cells> table{
        {"hotspot", "module", "where", "loop", "CPU", "share", "spinning", "kernel", "total"}};
    for (const FunctionRow& row : std::span(rows).first(shown)) {
      const Place& place = row.place;
      const std::string where = !row.under.empty()
                                    ? "under " + function({row.under, "", "", 0})
                                    : name(is_brief ? place.where() : place.file_and_line());
      Cells& cells = table.emplace_back(Cells{function(place), is_brief ? "" : name(place.module),
                                              where, row.loop != nullptr ? row.loop->kind() : ""});
      add_times(cells, row.time);
      cells.push_back(is_brief ? "" : show_percent(row.total_ns, hotspots_.all.cpu_ns));
    }
    print_table(report_, table, 4);
    return count - shown;
  }

  // `names` gives a row's first cells.
  template <class Row, class Names>
  void table(const std::vector<Row>& rows, const Cells& headings, Names names) const {
    std::vector<Cells> cells{headings};
    cells.front().insert(cells.front().end(), {"CPU", "share", "spinning", "kernel"});
    for (const Row& row : first_rows(rows, part_of(most_rows_, 2))) {
      add_times(cells.emplace_back(names(row)), row.time);
    }
    print_rows(report_, cells, rows.size(), headings.size());
  }

  std::string function(const Place& place) const {
    return most_rows_ == 0 ? std::string(place.function) : short_function(place.function);
  }

  std::string name(std::string_view text) const {
    return most_rows_ == 0 ? std::string(text) : shortened(text);
  }

 private:
  void add_times(Cells& cells, const Time& time) const {
    const int64_t whole_ns = hotspots_.all.cpu_ns;
    const auto part = [&](int64_t part_ns) {
      return part_ns <= whole_ns / 200 ? "" : show_percent(part_ns, whole_ns);
    };
    cells.insert(cells.end(), {show_duration(time.cpu_ns), show_percent(time.cpu_ns, whole_ns),
                               part(time.spin_ns), part(time.kernel_ns)});
  }

  const shim::Report& report_;
  const Hotspots& hotspots_;
  size_t most_rows_;
};

}  // namespace

size_t print_summary(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
                     size_t most_rows, bool is_crowded) {
  const Lines before = describe_sampling(tally, hotspots);
  report.line("");
  print_lines(report, before);
  const size_t hidden = Printer(report, hotspots, most_rows).functions(true);
  Lines after{fmt::format("{}'shim_ctl report --show samples' has lines, loops and counters",
                          hidden != 0 ? fmt::format("and {} more; ", show_count(hidden)) : "")};
  if (!is_crowded) {
    after.push_back(describe_calls(hotspots));
    std::ranges::copy(describe_counters(tally), std::back_inserter(after));
    std::erase(after, "");
  }
  print_lines(report, after);
  return 2 + before.size() + std::min(most_rows, hotspots.functions.size()) + after.size();
}

void print_all(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
               size_t most_rows) {
  const Printer print(report, hotspots, most_rows);
  report.line("");
  print_lines(report, describe_sampling(tally, hotspots));
  print_lines(report, describe_counters(tally));
  report.line("");
  print_rest(report, print.functions(false));
  print.table(hotspots.lines, {"line", "function"}, [&](const LineRow& row) {
    return Cells{print.name(row.place.file_and_line()), print.function(row.place)};
  });
  print.table(hotspots.loops, {"loop", "function", "instructions"}, [&](const LoopRow& row) {
    return Cells{print.name(name_of(row)), print.function(row.place),
                 fmt::format("{} ({})", row.loop->instructions, describe(*row.loop))};
  });
  if (!Instructions::can_decode()) {
    report.line("no loops: Shim was built without Capstone");
  }
  for (const std::string_view path : hotspots.code.unread_modules()) {
    report.line(fmt::format("no loops in {}: it has changed or gone since the run", path));
  }
  print.table(hotspots.calls, {"within the call", "api"}, [&](const CallRow& row) {
    return Cells{print.name(row.name), std::string(row.api)};
  });
  if (hotspots.threads.size() > 1) {
    print.table(hotspots.threads, {"thread", "rank", "pid", "tid"}, [&](const ThreadRow& row) {
      const shim_process& process = *row.track->process;
      return Cells{print.name(row.track->name),
                   process.rank >= 0 ? std::to_string(process.rank) : "",
                   std::to_string(process.pid), std::to_string(row.track->thread_id)};
    });
  }
}

std::string short_function(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string whole(name);
  for (size_t start = 0; (start = whole.find(kAnonymous, start)) != std::string::npos;) {
    whole.erase(start, kAnonymous.size());
  }
  std::string bare;
  int depth = 0;
  for (const char letter : whole) {
    depth -= letter == '>' || letter == ')' ? 1 : 0;
    if (depth == 0) {
      bare += letter;
    }
    depth += letter == '<' || letter == '(' ? 1 : 0;
  }
  // The brackets of an operator< do not pair up.
  return shortened(shortened(whole) == whole || depth != 0 ? whole : bare);
}

std::string name_of(const LoopRow& row) {
  return row.place.line != 0 ? row.place.file_and_line()
                             : fmt::format("{}+{:#x}", row.place.module, row.loop->address);
}

}  // namespace trace_analyzer::samples
