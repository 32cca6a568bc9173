#include "host/function_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

int64_t FunctionTable::Row::percentile_ns(uint64_t percent) const {
  return std::min(std::max(durations.percentile(percent), min_ns), max_ns);
}

FunctionTable::Row& FunctionTable::find_row(const shim_event& event) {
  if (event.name->index >= rows_by_name_.size()) {
    rows_by_name_.resize(event.name->index + 1);
  }
  Row** link = &rows_by_name_[event.name->index];
  while (*link != nullptr && (*link)->recorder != event.track->recorder) {
    link = &(*link)->other_recorder;
  }
  if (*link == nullptr) {
    *link = &rows_.emplace_back();
    (*link)->name = event.name;
    (*link)->recorder = event.track->recorder;
  }
  return **link;
}

void FunctionTable::add_totals(const shim_totals& totals, Row& row) {
  row.unfinished += totals.unfinished_calls;
  for (const shim_bucket& bucket : std::span(totals.buckets, totals.bucket_count)) {
    row.durations.add(bucket.duration_ns, bucket.calls);
    row.min_ns = std::min(row.min_ns, totals.min_ns);
    row.max_ns = std::max(row.max_ns, totals.max_ns);
  }
}

void FunctionTable::add_repeats(const shim_event& event, Row& row) {
  int64_t total_ns = 0;
  int64_t min_ns = row.min_ns;
  int64_t max_ns = row.max_ns;
  for (const shim_repeat& repeat : shim::repeats_of(event)) {
    total_ns += repeat.duration_ns;
    min_ns = std::min(min_ns, repeat.duration_ns);
    max_ns = std::max(max_ns, repeat.duration_ns);
    row.durations.add(repeat.duration_ns, 1);
  }
  add_to(row.total_ns, total_ns);
  add_to(row.self_ns, total_ns);
  row.min_ns = min_ns;
  row.max_ns = max_ns;
}

void FunctionTable::add_details(const shim_event& event, Row& row) {
  if (event.message_count != 0) {
    row.bytes = row.bytes.value_or(0) + shim_message_bytes(&event);
  }
  for (const shim_attribute& attribute : shim::attributes_of(event)) {
    if (std::strcmp(attribute.key, "bytes") == 0) {
      row.bytes = row.bytes.value_or(0) + static_cast<uint64_t>(attribute.number);
    } else if (std::strcmp(attribute.key, "error") == 0) {
      ++row.errors;
    }
  }
}

void FunctionTable::add_unusual(const shim_event& event) {
  if (event.type != SHIM_EVENT_CALL && event.type != SHIM_EVENT_TOTALS) {
    return;
  }
  Row& row = row_of(event);
  if ((event.flags & SHIM_EVENT_UNFINISHED) != 0) {
    ++row.unfinished;
    return;
  }
  add_times(event, row);
  add_totals(*event.totals, row);
}

std::vector<const FunctionTable::Row*> FunctionTable::sorted(const std::string& sort) const {
  const auto weight = [&sort](const Row& row) -> int64_t {
    if (sort == "total" || sort == "self") {
      return sort == "total" ? row.total_ns : row.self_ns;
    }
    if (sort == "calls") {
      return static_cast<int64_t>(row.calls());
    }
    return sort == "max" ? row.max_ns : 0;
  };
  std::vector<const Row*> rows;
  for (const Row& row : rows_) {
    rows.push_back(&row);
  }
  std::stable_sort(rows.begin(), rows.end(), [&](const Row* left, const Row* right) {
    return weight(*left) != weight(*right) ? weight(*left) > weight(*right)
                                           : std::strcmp(left->name->name, right->name->name) < 0;
  });
  return rows;
}

void FunctionTable::report_text(const shim::Report& report, std::span<const Row*> rows,
                                size_t most_rows) {
  const bool has_one_recorder = std::ranges::all_of(
      rows, [&rows](const Row* row) { return row->recorder == rows.front()->recorder; });
  const size_t shown = rows_to_show(rows.size(), most_rows);
  std::vector<Cells> table{
      {"function", "api", "calls", "total", "self", "p50", "p99", "max", "bytes", "errors"}};
  for (const Row* row : rows.first(shown)) {
    const auto time = [row](int64_t ns) {
      return row->durations.count() == 0 ? "n/a" : show_duration(ns);
    };
    table.push_back({has_one_recorder ? row->name->name
                                      : fmt::format("{} ({})", row->name->name, row->recorder),
                     row->name->api, show_count(row->calls()), time(row->total_ns),
                     time(row->self_ns), time(row->percentile_ns(50)), time(row->percentile_ns(99)),
                     time(row->max_ns), row->bytes ? show_bytes(*row->bytes) : "",
                     row->errors != 0 ? show_count(row->errors) : ""});
  }
  report.line("");
  print_table(report, table);
  print_rest(report, rows.size() - shown);
}

void FunctionTable::report_json(const shim::Report& report, const Row& row) {
  report.add("api", row.name->api);
  report.add("name", row.name->name);
  report.add("recorder", row.recorder);
  report.add("calls", row.calls());
  report.add("unfinished", row.unfinished);
  report.add("total_ns", row.total_ns);
  report.add("self_ns", row.self_ns);
  report.add("min_ns", std::min(row.min_ns, row.max_ns));
  report.add("p50_ns", row.percentile_ns(50));
  report.add("p99_ns", row.percentile_ns(99));
  report.add("max_ns", row.max_ns);
  if (row.bytes) {
    report.add("bytes", *row.bytes);
  }
  if (row.has_details) {
    report.add("errors", row.errors);
  }
}

void FunctionTable::report(const shim::Report& report, const std::string& sort, size_t most_rows,
                           bool wants_text) const {
  std::vector<const Row*> rows = sorted(sort);
  if (wants_text && !rows.empty()) {
    report_text(report, rows, most_rows);
  }
  report.list("functions", [&] {
    for (const Row* row : rows) {
      report.object(nullptr, [&] { report_json(report, *row); });
    }
  });
}

}  // namespace trace_analyzer
