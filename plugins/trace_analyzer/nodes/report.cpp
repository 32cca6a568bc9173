#include "nodes/report.hpp"

#include <shim/device.h>

#include "nodes/columns.hpp"
#include "tools/json_rows.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

void add_row(const shim::Report& report, const std::vector<Cell>& cells) {
  for (size_t index = 0; index < cells.size(); ++index) {
    const char* heading = node_columns()[index].heading;
    if (const auto* integer = std::get_if<int64_t>(&cells[index])) {
      report.add(heading, *integer);
    } else if (const auto* fraction = std::get_if<Thousandths>(&cells[index])) {
      report.add(heading, fraction->value());
    } else if (const auto* text = std::get_if<std::string>(&cells[index])) {
      report.add(heading, *text);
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

void print_nodes(const shim::Report& report, const NodeTable& table, size_t most_rows) {
  std::vector<NodeRow> rows = table.rows();
  std::ranges::stable_sort(rows, std::greater(),
                           [](const NodeRow& row) { return row.node->task->active.length_ns(); });
  rows.resize(rows_to_show(rows.size(), most_rows));
  std::ranges::stable_sort(
      rows, {}, [](const NodeRow& row) { return row.node->task->active.extent().start_ns; });
  const size_t hidden_rows = table.rows().size() - rows.size();
  const bool has_devices =
      table.rows().front().node->task->device != table.rows().back().node->task->device;
  const bool are_all_simulated = std::ranges::all_of(
      rows, [](const NodeRow& row) { return shim::is_simulated(*row.node->task->track); });

  std::vector<Cells> lines{{std::string(hidden_rows != 0 ? "most active nodes" : "node") +
                                (are_all_simulated ? " (simulated)" : ""),
                            "operation", "unit", "device", "engines", "duration", "active",
                            "exposed", ""}};
  for (const NodeRow& row : rows) {
    const Task& task = *row.node->task;
    const shim_track& track = *task.track;
    lines.push_back(
        {shortened(row.name()), shortened(task.operation), shortened(track.unit),
         has_devices ? std::to_string(track.process->pid) + ":" + shortened(track.device) : "",
         std::to_string(row.node->engines), show_duration(task.active.extent().length_ns()),
         show_duration(task.active.length_ns()),
         show_duration(task.active.length_ns() - row.node->unexposed_ns),
         shim::is_simulated(track) && !are_all_simulated ? "simulated" : ""});
  }
  print_rows(report, lines, table.rows().size(), 4);
}

void add_nodes_to_json(const shim::Report& report, const NodeTable& table, int64_t origin_ns) {
  add_rows(report, "nodes", table.rows(),
           [&](const NodeRow& row) { add_row(report, cells_of(row, origin_ns)); });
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
