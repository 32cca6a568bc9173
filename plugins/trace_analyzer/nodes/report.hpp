// The per-node table in the report and in the timeline.
#pragma once

#include "nodes/table.hpp"

namespace trace_analyzer {

constexpr std::string_view kNodeLanePrefix = "Analyzed nodes: ";

void report_nodes(const shim::Report& report, const NodeTable& table, int64_t origin_ns,
                  bool is_in_text);

// A span for each row, from which the file formats make `analyzer_metadata`.
void add_nodes_to_timeline(const shim::Run& run, const NodeTable& table, int64_t origin_ns);

}  // namespace trace_analyzer
