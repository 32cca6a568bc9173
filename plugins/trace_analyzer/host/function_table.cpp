#include "host/function_table.hpp"

#include <fmt/core.h>

#include "host/call_facts.hpp"
#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

FunctionTable::Row& FunctionTable::find_row(const shim_name& name, const shim_track& track) {
  if (name.index >= rows_by_name_.size()) {
    rows_by_name_.resize(name.index + 1);
  }
  Row** link = &rows_by_name_[name.index];
  while (*link != nullptr && (*link)->recorder != track.recorder) {
    link = &(*link)->other_recorder;
  }
  if (*link == nullptr) {
    *link = &rows_.emplace_back();
    (*link)->name = &name;
    (*link)->recorder = track.recorder;
    (*link)->is_first = link == &rows_by_name_[name.index];
  }
  return **link;
}

bool FunctionTable::add(const shim_event& event) {
  Row& row = row_of(*event.name, *event.track);
  row.times.add(event, (event.flags & SHIM_EVENT_RECURSIVE) != 0);
  row.has_details |= event.type == SHIM_EVENT_CALL;
  if ((event.attribute_count | event.message_count | event.caller_count) != 0) {
    add_details(event, row);
  }
  return row.is_first;
}

void FunctionTable::add_details(const shim_event& event, Row& row) {
  if (event.caller_count != 0) {
    ++row_of(*shim::callers_of(event).back().name, *event.track).child_calls;
  }
  if (event.message_count != 0) {
    row.bytes = row.bytes.value_or(0) + shim_message_bytes(&event);
  }
  const CallFacts facts(event);
  if (facts.bytes && !facts.is_streams_own) {
    row.bytes = row.bytes.value_or(0) + static_cast<uint64_t>(*facts.bytes);
  }
  row.errors += facts.errors;
  row.has_details = true;
}

int64_t FunctionTable::time_ns() const {
  int64_t sum_ns = 0;
  for (const Row& row : rows_) {
    add_to(sum_ns, row.is_first && !is_range(*row.name) ? row.times.weight("self") : 0);
  }
  return sum_ns;
}

std::vector<const FunctionTable::Row*> FunctionTable::sorted(const std::string& sort) const {
  std::vector<const Row*> rows;
  for (const Row& row : rows_) {
    if (row.times.calls() != 0) {  // a filter may leave only its children
      rows.push_back(&row);
    }
  }
  sort_rows(rows, sort);
  return rows;
}

void FunctionTable::print(const shim::Report& report, const std::string& sort,
                          size_t most_rows) const {
  const std::vector<const Row*> rows = sorted(sort);
  if (rows.empty()) {
    return;
  }
  const bool has_one_recorder = std::ranges::all_of(
      rows, [&rows](const Row* row) { return row->recorder == rows.front()->recorder; });
  const size_t shown = rows_to_show(rows.size(), most_rows);
  std::vector<Cells> table{{"function", "api"}};
  Times::add_headings(table.front());
  table.front().insert(table.front().end(), {"bytes", "errors"});
  for (const Row* row : std::span(rows).first(shown)) {
    const std::string name = most_rows == 0 ? row->name->name : shortened(row->name->name);
    Cells& cells = table.emplace_back(Cells{
        has_one_recorder ? name : fmt::format("{} ({})", name, row->recorder), row->name->api});
    row->times.add_cells(cells);
    cells.push_back(row->bytes ? show_bytes(*row->bytes) : "");
    cells.push_back(row->errors != 0 ? show_count(row->errors) : "");
  }
  report.line("");
  print_table(report, table);
  print_rest(report, rows.size() - shown);
}

void FunctionTable::report_json(const shim::Report& report, const std::string& sort) const {
  add_rows(report, "functions", sorted(sort), [&](const Row* row) {
    report.add("api", row->name->api);
    report.add("name", row->name->name);
    report.add("recorder", row->recorder);
    row->times.report_json(report);
    if (row->bytes) {
      report.add("bytes", *row->bytes);
    }
    if (row->has_details) {
      report.add("errors", row->errors);
      report.add("child_calls", row->child_calls);
    }
    row->times.report_spread(report);
  });
}

}  // namespace trace_analyzer
