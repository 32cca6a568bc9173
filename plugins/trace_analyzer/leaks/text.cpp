#include <fmt/format.h>
#include <fmt/ranges.h>
#include <shim/handles.h>

#include <algorithm>

#include "leaks/report.hpp"
#include "tools/frames.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::leaks {
namespace {

constexpr size_t kBriefFrames = 3;
constexpr size_t kMostPaths = 3;

std::string show_amount(const Amount& amount) {
  if (amount.count == 0) {
    return "";
  }
  return show_count(amount.count) +
         (amount.bytes != 0 ? " (" + show_bytes(amount.bytes) + ")" : "");
}

std::string headline(const Findings& findings) {
  Amount lost = findings.total(kLost);
  lost += findings.total(kIndirectlyLost);
  std::vector<std::string> parts;
  if (lost.count != 0) {
    parts.push_back(fmt::format("{} lost in {}", show_bytes(lost.bytes),
                                count_of(lost.count, "block", "blocks")));
  }
  if (const uint64_t handles = findings.total(kNotReleased).count; handles != 0) {
    parts.push_back(count_of(handles, "handle", "handles") + " not released");
  }
  const auto add = [&parts](const Amount& amount, const char* label) {
    if (amount.count != 0) {
      parts.push_back(fmt::format("{} {}", show_count(amount.count), label));
    }
  };
  add(findings.total(kReleasedTwice), kStateNames[kReleasedTwice].label);
  if (parts.empty()) {
    parts.emplace_back(findings.warnings.empty() && !findings.has_lost_events ? "none"
                                                                              : "none found");
  }
  add(findings.total(kPossiblyLost), kStateNames[kPossiblyLost].label);
  add(findings.total(kUndetermined), kStateNames[kUndetermined].label);
  add(findings.suppressed(), "suppressed");
  return fmt::format("leaks: {}", fmt::join(parts, "; "));
}

void print_kinds(const shim::Report& report, const Findings& findings) {
  std::vector<Cells> table{{"kind", "acquired", "peak"}};
  for (const StateName& name : std::span(kStateNames).first(kAtPeak)) {
    table[0].emplace_back(name.label);
  }
  for (const auto& [kind, totals] : findings.kinds) {
    Cells& cells = table.emplace_back(Cells{
        shortened(kind), show_count(totals.acquired),
        totals.peak.bytes != 0 ? show_bytes(totals.peak.bytes) : show_count(totals.peak.count)});
    for (const Amount& amount : totals.states) {
      cells.push_back(show_amount(amount));
    }
  }
  if (!findings.kinds.empty()) {
    report.line("");
    print_table(report, table, 1);
  }
}

// What lies beyond is the same in every program.
bool is_outermost(const shim_frame& frame) {
  return std::string_view(frame.function) == "main" || frame.caller == nullptr ||
         std::string_view(frame.caller->function) == "start_thread";
}

void print_stack(const shim::Report& report, const shim_frame* stack, bool is_brief) {
  if (stack == nullptr) {
    return;
  }
  const auto print_frame = [&](const shim_frame& frame) {
    report.line(fmt::format("     {}  {}", is_brief ? shortened(frame.function) : frame.function,
                            show_place(frame)));
  };
  const shim_frame* frame = is_brief ? &telling_frame(*stack) : stack;
  if (const shim_frame& responsible = responsible_frame(*stack);
      is_brief && frame != &responsible) {
    print_frame(responsible);
    if (responsible.caller != frame) {
      report.line("     ...");
    }
  }
  for (size_t shown = 0; frame != nullptr && (!is_brief || shown < kBriefFrames); ++shown) {
    print_frame(*frame);
    frame = is_outermost(*frame) ? nullptr : frame->caller;
  }
}

std::string title_of(const Leak& leak) {
  const char* state = kStateNames.at(leak.state).label;
  std::string title =
      fmt::format("{}: {}, {} {}", leak.kind,
                  leak.kind == SHIM_HANDLE_HEAP && leak.state != kReleasedTwice
                      ? fmt::format("{} {} in {}", show_bytes(leak.amount.bytes), state,
                                    count_of(leak.amount.count, "block", "blocks"))
                      : fmt::format("{} {}", show_amount(leak.amount), state),
                  leak.state == kReleasedTwice ? "by" : "from", leak.origin.function);
  if (leak.processes.size() > 1) {
    title += fmt::format(", in {} processes", leak.processes.size());
  } else if (const int32_t rank = (*leak.processes.begin())->rank; rank >= 0) {
    title += fmt::format(", on rank {}", rank);
  }
  size_t named = 0;
  for (const std::string_view path : leak.paths) {
    if (named++ == kMostPaths) {
      return title + ", ...";
    }
    title += fmt::format("{} {}", named == 1 ? ":" : ",", path);
  }
  return title;
}

void print_leaks(const shim::Report& report, std::span<const Leak> leaks, size_t most_rows,
                 bool is_brief) {
  const size_t shown = rows_to_show(leaks.size(), most_rows);
  for (size_t index = 0; index < shown; ++index) {
    const Leak& leak = leaks[index];
    if (index == 0 || !is_brief) {
      report.line("");
    }
    report.line(fmt::format("{}. {}", index + 1, title_of(leak)));
    print_stack(report, leak.origin.stack, is_brief);
    if (leak.acquisition.stack != nullptr) {
      report.line(fmt::format("   acquired by {}", leak.acquisition.function));
      print_stack(report, leak.acquisition.stack, is_brief);
    }
  }
  if (is_brief && shown < leaks.size()) {
    report.line(fmt::format("and {} more; 'shim_ctl report --show leaks' shows them",
                            leaks.size() - shown));
  } else {
    print_rest(report, leaks.size() - shown);
  }
}

void print_first(const shim::Report& report, std::vector<Cells> table, size_t most_rows,
                 size_t name_columns) {
  const size_t rows = table.size() - 1;
  table.resize(1 + rows_to_show(rows, most_rows));
  print_rows(report, table, rows, name_columns);
}

void print_amounts(const shim::Report& report, const char* heading, const NamedAmounts& amounts,
                   size_t most_rows) {
  std::vector<Cells> table{{heading, "count", "bytes"}};
  for (const auto& [name, amount] : amounts) {
    if (amount.count != 0) {
      table.push_back({shortened(name), show_count(amount.count),
                       amount.bytes != 0 ? show_bytes(amount.bytes) : ""});
    }
  }
  print_first(report, std::move(table), most_rows, 1);
}

// By the line to look at, since many stacks lead to each.
void print_holders(const shim::Report& report, const char* heading, std::span<const Leak> holders,
                   size_t most_rows) {
  std::map<Cells, uint64_t> bytes;
  for (const Leak& holder : holders) {
    if (holder.origin.stack != nullptr) {
      const shim_frame& frame = telling_frame(*holder.origin.stack);
      bytes[{shortened(frame.function), show_place(frame), shortened(holder.kind)}] +=
          holder.amount.bytes;
    }
  }
  std::vector<std::pair<Cells, uint64_t>> rows(bytes.begin(), bytes.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  std::vector<Cells> table{{heading, "at", "kind", "bytes"}};
  for (const auto& [cells, sum] : rows) {
    table.emplace_back(cells).push_back(show_bytes(sum));
  }
  print_first(report, std::move(table), most_rows, 3);
}

}  // namespace

void print(const shim::Report& report, const Findings& findings, size_t most_rows, bool is_brief) {
  report.line("");
  report.line(headline(findings));
  for (const std::string& warning : findings.warnings) {
    report.line("  warning: " + warning);
  }
  print_kinds(report, findings);
  const size_t rows = is_brief ? std::max<size_t>(1, most_rows / 3) : most_rows;
  print_leaks(report, findings.leaks, rows, is_brief);
  if (!is_brief || findings.libraries.size() > 1) {
    print_amounts(report, "leaked by", findings.libraries, rows);
  }
  if (!is_brief) {
    print_amounts(report, "suppressed by", findings.suppressions, rows);
    print_holders(report, "held at the peak by", findings.at_peak, rows);
    print_holders(report, "reachable, from", findings.reachable, rows);
  }
}

}  // namespace trace_analyzer::leaks
