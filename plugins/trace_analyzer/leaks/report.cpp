#include "leaks/report.hpp"

#include "leaks/wording.hpp"
#include "sections.hpp"
#include "tools/frames.hpp"
#include "tools/rows.hpp"

namespace trace_analyzer::leaks {
namespace {

// Of stacks that are no leaks. An interpreter has tens of thousands.
constexpr size_t kMostHolders = 100;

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

void add_leak(const shim::Report& report, const Leak& leak, bool is_finding) {
  const shim_frame* stack = leak.origin.stack;
  if (stack != nullptr) {
    const shim_frame& frame = telling_frame(*stack);
    report.value({"name", "in", SHIM_NAMES}, SHIM_UNIT_FUNCTION, frame.function);
    report.text("at", show_place(frame));
    report.add("file", frame.file);
    report.add("line", frame.line);
  }
  report.add("state", kStateNames.at(leak.state).key);
  if (is_finding) {
    report.text({"state_title", "state"}, kStateNames.at(leak.state).label);
  }
  report.text({"kind", flag_if(stack == nullptr, SHIM_NAMES)}, leak.kind);
  report.text({"function", "from", SHIM_QUALIFIES}, leak.origin.function);
  report.text("library", library_of(leak.origin));
  if (leak.state != kAtPeak) {
    report.count("count", leak.amount.count);
  }
  report.bytes({"bytes", SHIM_WEIGHS | SHIM_OPTIONAL}, leak.amount.bytes);
  report.add("processes", leak.processes.size());
  if (is_finding) {
    report.text({"brief", SHIM_PARAGRAPH}, describe(leak, true));
  }
  report.text({"description", SHIM_PARAGRAPH | SHIM_EXTRA}, describe(leak, false));
  add_stack(report, "stack", stack);
  if (leak.state == kReleasedTwice) {
    report.add("acquired_by", leak.acquisition.function);
    add_stack(report, "acquiring_stack", leak.acquisition.stack);
  }
  if (!leak.paths.empty()) {
    add_list(report, "paths", leak.paths);
  }
}

void add_amounts(const shim::Report& report, const shim::Key& key, const char* heading,
                 const NamedAmounts& amounts) {
  report.table(key, amounts, [&](const auto& named) {
    report.name({"name", heading}, named.first);
    report.count({"count", SHIM_WEIGHS}, named.second.count);
    report.bytes({"bytes", SHIM_OPTIONAL}, named.second.bytes);
  });
}

void add_kind(const shim::Report& report, std::string_view kind, const KindTotals& totals) {
  const auto add = [&](const std::string& key, const char* title, const Amount& amount) {
    report.count({key.c_str(), title, SHIM_OPTIONAL}, amount.count);
    if (key != kStateNames[kReleasedTwice].key) {
      report.bytes({(key + "_bytes").c_str(), nullptr, SHIM_OPTIONAL}, amount.bytes);
    }
  };
  report.name("kind", kind);
  report.count("acquired", totals.acquired);
  add("peak", "peak", totals.peak);
  for (size_t state = 0; state < totals.states.size(); ++state) {
    add(kStateNames.at(state).key, kStateNames.at(state).label, totals.states.at(state));
  }
  add("suppressed", "suppressed", totals.suppressed);
}

// By the line to look at, since many stacks lead to each.
void add_lines(const shim::Report& report, const shim::Key& key, const char* heading,
               std::span<const Leak> holders) {
  std::map<std::array<std::string, 3>, uint64_t> bytes;
  for (const Leak& holder : holders) {
    if (holder.origin.stack != nullptr) {
      const shim_frame& frame = telling_frame(*holder.origin.stack);
      bytes[{frame.function, show_place(frame), std::string(holder.kind)}] += holder.amount.bytes;
    }
  }
  report.table(key, bytes, [&](const auto& row) {
    report.value({"name", heading, SHIM_NAMES}, SHIM_UNIT_FUNCTION, row.first[0]);
    report.text({"at", SHIM_QUALIFIES}, row.first[1]);
    report.text({"kind", SHIM_QUALIFIES}, row.first[2]);
    report.bytes({"bytes", SHIM_WEIGHS}, row.second);
  });
}

}  // namespace

void add_findings(const shim::Report& report, const Findings& findings) {
  Amount faults;
  for (const State state : {kReleasedTwice, kLost, kNotReleased, kIndirectlyLost}) {
    faults += findings.total(state);
  }
  report.note(headline(findings));
  report.add("count", faults.count);
  report.add("bytes", faults.bytes);
  report.add("suppressed", findings.suppressed().count);
  report.add("suppressed_bytes", findings.suppressed().bytes);
  add_list(report, "warnings", findings.warnings);
  report.table({"kinds", SHIM_UNCOMPARED}, findings.kinds,
               [&](const auto& kind) { add_kind(report, kind.first, kind.second); });
  report.table({"findings", "By stack", SHIM_SORTED | SHIM_UNCOMPARED}, findings.leaks,
               [&](const Leak& leak) { add_leak(report, leak, true); });
  add_amounts(report,
              {"libraries", "By library",
               SHIM_SORTED | SHIM_UNCOMPARED | flag_if(findings.libraries.size() == 1, SHIM_EXTRA)},
              "leaked by", findings.libraries);
  add_amounts(report, {"suppressions", "Suppressions", SHIM_SORTED | SHIM_EXTRA | SHIM_OPTIONAL},
              "suppressed by", findings.suppressions);
  const auto add_holder = [&report](const Leak& leak) { add_leak(report, leak, false); };
  add_lines(report, {"peak_lines", "Held at the peak", SHIM_EXTRA}, "held at the peak by",
            findings.at_peak);
  report.table({"at_peak", "Held at the peak, by stack", SHIM_SORTED | SHIM_DETAIL},
               first_rows(findings.at_peak, kMostHolders), add_holder);
  add_lines(report, {"reachable_lines", "Reachable at exit", SHIM_EXTRA}, "reachable, from",
            findings.reachable);
  report.table({"reachable", "Reachable at exit, by stack", SHIM_SORTED | SHIM_DETAIL},
               first_rows(findings.reachable, kMostHolders), add_holder);
}

}  // namespace trace_analyzer::leaks
