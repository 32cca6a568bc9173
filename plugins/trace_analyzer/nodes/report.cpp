#include "nodes/report.hpp"

#include <shim/device.h>

#include "nodes/columns.hpp"
#include "sections.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

uint32_t flags_of(std::string_view heading) {
  if (heading == "Unit" || heading == "Node Name") {
    return heading == "Unit" ? SHIM_NAMES : SHIM_QUALIFIES;
  }
  if (heading == "Active (us)") {
    return SHIM_WEIGHS;
  }
  if (heading == "Simulated" || heading == "Process" || heading == "Device") {
    return SHIM_IF_VARIED;
  }
  const bool is_shown = heading == "Op Type" || heading == "Duration (us)" ||
                        heading == "Parallel Engines" || heading.starts_with("Exposed ");
  return is_shown ? 0 : SHIM_DETAIL;
}

void add_row(const shim::Report& report, const std::vector<Cell>& cells) {
  for (size_t index = 0; index < cells.size(); ++index) {
    const char* heading = node_columns()[index].heading;
    const shim::Key key{heading, heading, flags_of(heading)};
    if (const auto* integer = std::get_if<int64_t>(&cells[index])) {
      report.id(key, *integer);
    } else if (const auto* fraction = std::get_if<Thousandths>(&cells[index])) {
      report.value(key, SHIM_UNIT_NUMBER, fraction->value());
    } else if (const auto* text = std::get_if<std::string>(&cells[index])) {
      report.text(key, *text);
    }
  }
}

void add_span(const shim::Run& run, const NodeRow& row, int64_t origin_ns) {
  const Task& task = *row.node->task;
  std::vector<Cell> cells = cells_of(row, origin_ns);
  std::vector<shim_attribute> attributes;
  for (size_t index = 0; index < cells.size(); ++index) {
    // An attribute is an integer or a text.
    if (const auto* fraction = std::get_if<Thousandths>(&cells[index])) {
      cells[index] = fraction->text();
    }
    const char* heading = node_columns()[index].heading;
    if (const auto* integer = std::get_if<int64_t>(&cells[index])) {
      attributes.push_back({heading, nullptr, *integer});
    } else if (const auto* text = std::get_if<std::string>(&cells[index])) {
      attributes.push_back({heading, text->c_str(), 0});
    }
  }
  if (task.window != 0) {
    attributes.push_back({SHIM_KEY_WINDOW, nullptr, task.window});
  }
  shim_event span{};
  span.type = SHIM_EVENT_SPAN;
  span.track = task.track;
  span.start_ns = task.active.extent().start_ns;
  span.duration_ns = task.active.extent().length_ns();
  span.attributes = attributes.data();
  span.attribute_count = attributes.size();
  run.add_event((std::string(kNodeLanePrefix) + task.track->unit).c_str(), row.name().c_str(),
                span);
}

}  // namespace

void report_nodes(const shim::Report& report, const NodeTable& table, int64_t origin_ns,
                  bool is_in_text) {
  const bool is_simulated = std::ranges::all_of(
      table.rows(), [](const NodeRow& row) { return shim::is_simulated(*row.node->task->track); });
  const uint32_t flags = section::kCompared | SHIM_ALWAYS | flag_if(is_simulated, SHIM_SIMULATED) |
                         flag_if(!is_in_text, SHIM_DETAIL);
  report.section({"nodes", "Graph nodes", flags, "nodes"}, [&] {
    report.table({"nodes", SHIM_ORDERED}, table.rows(),
                 [&](const NodeRow& row) { add_row(report, cells_of(row, origin_ns)); });
  });
}

void add_nodes_to_timeline(const shim::Run& run, const NodeTable& table, int64_t origin_ns) {
  // Each window may become a file, so its runs are counted as in that file's table.
  std::vector<NodeRow> rows;
  for (const auto& [window, rows_of_window] : table.rows_by_window()) {
    rows.insert(rows.end(), rows_of_window.begin(), rows_of_window.end());
  }
  std::ranges::sort(rows, {}, &NodeRow::node);
  for (const NodeRow& row : rows) {
    add_span(run, row, origin_ns);
  }
}

}  // namespace trace_analyzer
