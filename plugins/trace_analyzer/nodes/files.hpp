// The per-node table as a file. Each writer throws the cause of a failure.
#pragma once

#include "nodes/table.hpp"

namespace trace_analyzer {

using NodeWriter = void(const std::string& path, std::span<const NodeRow> rows, int64_t origin_ns);

NodeWriter write_nodes_csv;
NodeWriter write_nodes_xlsx;

}  // namespace trace_analyzer
