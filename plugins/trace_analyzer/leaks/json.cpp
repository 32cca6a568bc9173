#include "leaks/report.hpp"
#include "tools/json_rows.hpp"
#include "tools/text_table.hpp"

namespace trace_analyzer::leaks {
namespace {

// Of stacks that are no leaks. An interpreter has tens of thousands.
constexpr size_t kMostHolders = 100;

void add_amount(const shim::Report& report, const std::string& key, const Amount& amount) {
  report.add(key.c_str(), amount.count);
  report.add((key + "_bytes").c_str(), amount.bytes);
}

void add_stack(const shim::Report& report, const char* key, const shim_frame* stack) {
  report.list(key, [&] {
    for (const shim_frame* frame = stack; frame != nullptr; frame = frame->caller) {
      report.object(nullptr, [&] {
        report.add("function", frame->function);
        report.add("file", frame->file);
        report.add("line", frame->line);
        report.add("module", frame->module != nullptr ? frame->module->path : "");
      });
    }
  });
}

void add_leak(const shim::Report& report, const Leak& leak) {
  const shim_frame* stack = leak.origin.stack;
  if (stack != nullptr) {
    const shim_frame& frame = telling_frame(*stack);
    report.add("name", frame.function);
    report.add("file", frame.file);
    report.add("line", frame.line);
  }
  report.add("state", kStateNames.at(leak.state).key);
  report.add("kind", leak.kind);
  report.add("function", leak.origin.function);
  report.add("library", library_of(leak.origin));
  if (leak.state != kAtPeak) {
    report.add("count", leak.amount.count);
  }
  report.add("bytes", leak.amount.bytes);
  report.add("processes", leak.processes.size());
  add_stack(report, "stack", stack);
  if (leak.state == kReleasedTwice) {
    report.add("acquired_by", leak.acquisition.function);
    add_stack(report, "acquiring_stack", leak.acquisition.stack);
  }
  if (!leak.paths.empty()) {
    add_list(report, "paths", leak.paths);
  }
}

void add_leaks(const shim::Report& report, const char* key, std::span<const Leak> leaks,
               size_t most) {
  add_rows(report, key, first_rows(leaks, most), [&](const Leak& leak) { add_leak(report, leak); });
}

void add_amounts(const shim::Report& report, const char* key, const NamedAmounts& amounts) {
  add_rows(report, key, amounts, [&](const auto& named) {
    report.add("name", named.first);
    report.add("count", named.second.count);
    report.add("bytes", named.second.bytes);
  });
}

void add_kind(const shim::Report& report, std::string_view kind, const KindTotals& totals) {
  report.add("kind", kind);
  report.add("acquired", totals.acquired);
  add_amount(report, "peak", totals.peak);
  for (size_t state = 0; state < totals.states.size(); ++state) {
    if (state == kReleasedTwice) {
      report.add(kStateNames[state].key, totals.states[state].count);
    } else {
      add_amount(report, kStateNames.at(state).key, totals.states.at(state));
    }
  }
  add_amount(report, "suppressed", totals.suppressed);
}

}  // namespace

void add_json(const shim::Report& report, const Findings& findings) {
  Amount faults;
  for (const State state : {kReleasedTwice, kLost, kNotReleased, kIndirectlyLost}) {
    faults += findings.total(state);
  }
  report.object("leaks", [&] {
    report.add("count", faults.count);
    report.add("bytes", faults.bytes);
    add_amount(report, "suppressed", findings.suppressed());
    add_list(report, "warnings", findings.warnings);
    add_rows(report, "kinds", findings.kinds,
             [&](const auto& kind) { add_kind(report, kind.first, kind.second); });
    add_leaks(report, "findings", findings.leaks, 0);
    add_amounts(report, "libraries", findings.libraries);
    add_amounts(report, "suppressions", findings.suppressions);
    add_leaks(report, "at_peak", findings.at_peak, kMostHolders);
    add_leaks(report, "reachable", findings.reachable, kMostHolders);
  });
}

}  // namespace trace_analyzer::leaks
