#include "host/counters.hpp"

#include <algorithm>

#include "host/own_events.hpp"
#include "sections.hpp"

namespace trace_analyzer {

void CounterTable::Values::add(const Values& later) {
  count += later.count;
  sum += later.sum;
  min = std::min(min, later.min);
  max = std::max(max, later.max);
  if (later.last_ns >= last_ns) {
    last = later.last;
    last_ns = later.last_ns;
  }
}

void CounterTable::add_counter(const shim_event& event) {
  if (const double value = event.value; is_general_counter(event) && std::isfinite(value)) {
    const char* lane = event.track->thread_id == 0 ? event.track->name : nullptr;
    by_process_[{event.track->process->index, event.name, lane}].add(
        {1, value, value, value, value, event.start_ns});
  }
}

void CounterTable::report(const Results& results) const {
  const shim::Report& report = results.run.report();
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Values> rows;
  for (const auto& [key, values] : by_process_) {
    const auto [process, name, lane] = key;
    rows[{name->name, name->api, lane != nullptr ? lane : ""}].add(values);
  }
  if (rows.empty()) {
    report.section(section::kCounters,
                   [&] { report.note("no counter was recorded", SHIM_IF_NAMED | SHIM_EXTRA); });
    return;
  }
  report.section(section::kCounters, [&] {
    report.table({"counters", SHIM_SORTED}, rows, [&](const auto& row) {
      const auto& [name, recorder, lane] = row.first;
      const Values& values = row.second;
      report.name({"name", "counter"}, name);
      report.text({"recorder", SHIM_QUALIFIES}, recorder);
      if (!lane.empty()) {
        report.text({"lane", SHIM_QUALIFIES}, lane);
      }
      report.value("last", SHIM_UNIT_NUMBER, values.last);
      report.value("min", SHIM_UNIT_NUMBER, values.min);
      report.value("max", SHIM_UNIT_NUMBER, values.max);
      const double mean = values.sum / static_cast<double>(values.count);
      report.value({"mean", SHIM_WEIGHS}, SHIM_UNIT_NUMBER,
                   std::isfinite(mean) ? std::optional(mean) : std::nullopt);
      report.count({"changes", SHIM_COUNTS}, values.count);
    });
  });
}

}  // namespace trace_analyzer
