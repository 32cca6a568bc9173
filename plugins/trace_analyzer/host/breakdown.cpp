#include "host/breakdown.hpp"

#include <fmt/core.h>

#include "tools/json_rows.hpp"
#include "tools/sums.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void Breakdown::add(const shim_name& function, uint64_t calls, int64_t time_ns) {
  Part& part = parts_[function.index];
  part.function = &function;
  part.calls += calls;
  add_to(part.total_ns, time_ns);
}

std::vector<Breakdown::Part> Breakdown::longest_first() const {
  std::vector<Part> parts;
  parts.reserve(parts_.size());
  for (const auto& [index, part] : parts_) {
    parts.push_back(part);
  }
  std::ranges::sort(
      parts, {}, [](const Part& part) { return std::pair(~part.total_ns, part.function->index); });
  return parts;
}

std::string Breakdown::describe(int64_t whole_ns) const {
  constexpr size_t kMostNamed = 2;
  const std::vector<Part> parts = longest_first();
  std::string text;
  for (const Part& part : std::span(parts).first(std::min(parts.size(), kMostNamed))) {
    if (text.empty() || (part.total_ns >= whole_ns / 20 && text.size() < 24)) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", shortened(part.function->name),
                          show_percent(part.total_ns, whole_ns));
    }
  }
  return text;
}

void Breakdown::report_json(const shim::Report& report) const {
  add_rows(report, "functions", longest_first(), [&](const Part& part) {
    report.add("api", part.function->api);
    report.add("name", part.function->name);
    report.add("calls", part.calls);
    report.add("total_ns", part.total_ns);
  });
}

}  // namespace trace_analyzer
