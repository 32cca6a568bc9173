#include "host/breakdown.hpp"

#include <fmt/core.h>

#include "tools/merging.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void Breakdown::add(const shim_name& function, uint64_t calls, int64_t time_ns) {
  Part& part = parts_[&function];
  part.function = &function;
  part.calls += calls;
  add_to(part.total_ns, time_ns);
}

void Breakdown::merge(const Breakdown& other) {
  for (const auto& [function, part] : other.parts_) {
    add(*part.function, part.calls, part.total_ns);
  }
}

std::vector<Breakdown::Part> Breakdown::longest_first() const {
  std::vector<Part> parts;
  parts.reserve(parts_.size());
  for (const auto& [function, part] : parts_) {
    parts.push_back(part);
  }
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::pair(~part.total_ns, NameOrder::key_of(*part.function));
  });
  return parts;
}

std::string Breakdown::describe(int64_t whole_ns) const {
  constexpr size_t kMostNamed = 2;
  const std::vector<Part> parts = longest_first();
  int64_t sum_ns = 0;
  for (const Part& part : parts) {
    add_to(sum_ns, part.total_ns);
  }
  whole_ns = std::max(whole_ns, sum_ns);  // a wait may run tasks, which are not in the whole
  std::string text;
  for (const Part& part : std::span(parts).first(std::min(parts.size(), kMostNamed))) {
    if (text.empty() || (part.total_ns >= whole_ns / 20 && text.size() < 24)) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", shortened(part.function->name),
                          show_percent(part.total_ns, whole_ns));
    }
  }
  return text;
}

void Breakdown::report(const shim::Report& report, int64_t whole_ns) const {
  report.text("mostly_in", describe(whole_ns));
  report.table({"functions", SHIM_SORTED}, longest_first(), [&](const Part& part) {
    report.name({"name", "function"}, part.function->name);
    report.text({"api", SHIM_QUALIFIES}, part.function->api);
    report.count("calls", part.calls);
    report.time({"total_ns", SHIM_WEIGHS}, part.total_ns);
  });
}

}  // namespace trace_analyzer
