#include "nodes/columns.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace trace_analyzer {

struct NodeFacts {
  const NodeRow& row;
  const Node& node;
  const Task& task;
  const GraphData& graph;
  std::string_view unit;
  int64_t origin_ns;

  int64_t active_ns() const { return task.active.length_ns(); }
  int64_t duration_ns() const { return task.active.extent().length_ns(); }

  Cell moment(int64_t time_ns) const {
    return Thousandths{
        static_cast<int64_t>(static_cast<uint64_t>(origin_ns) + static_cast<uint64_t>(time_ns))};
  }
};

namespace {

Cell microseconds(int64_t nanoseconds) { return Thousandths{nanoseconds}; }

// Halves go to the even neighbour, as the vendor's mean of 168.5 ns does.
Cell rounded(long double thousandths) {
  return Thousandths{std::llrint(std::min(thousandths, static_cast<long double>(INT64_MAX)))};
}

Cell text(const char* value) {
  return value != nullptr && *value != 0 ? Cell(std::string(value)) : Cell();
}

Cell unexposed(const NodeFacts& facts, std::string_view unit) {
  return facts.unit == unit ? microseconds(facts.node.unexposed_ns) : Cell();
}

Cell exposed(const NodeFacts& facts, std::string_view unit) {
  return facts.unit == unit ? microseconds(facts.active_ns() - facts.node.unexposed_ns) : Cell();
}

Cell utilization(const NodeFacts& facts, std::string_view unit, int64_t ideal_ns) {
  if (facts.unit != unit || ideal_ns < 0 || facts.active_ns() == 0) {
    return {};
  }
  return rounded(100'000 * static_cast<long double>(ideal_ns) /
                 static_cast<long double>(facts.active_ns()));
}

Cell parallel_execution(const NodeFacts& facts, std::string_view unit) {
  if (facts.unit != unit || facts.duration_ns() == 0) {
    return {};
  }
  return static_cast<int64_t>(100 * static_cast<long double>(facts.active_ns()) /
                              static_cast<long double>(facts.duration_ns()));
}

Cell are_all_in_sram(const char* places) {
  if (places == nullptr) {
    return {};
  }
  const std::string_view list = places;
  return int64_t{list.find("SRAM") != list.npos && list.find("DRAM") == list.npos ? 1 : 0};
}

#define CELL(value) [](const NodeFacts& it) -> Cell { return value; }
constexpr auto kColumns = std::to_array<NodeColumn>({
    {"Unit", "", CELL(text(it.task.track->unit))},
    {"Unique node id", "", CELL(it.task.node_id.value_or(0))},
    {"Node Name", "", CELL(it.row.name())},
    {"Op Type", "", CELL(text(it.task.operation))},
    {"Start time of node", "", CELL(it.moment(it.task.active.extent().start_ns))},
    {"End time of node", "", CELL(it.moment(it.task.active.extent().end_ns))},
    {"Duration (us)", "", CELL(microseconds(it.duration_ns()))},
    {"Active (us)", "", CELL(microseconds(it.active_ns()))},
    {"Min single engine (us)", "", CELL(microseconds(it.node.min_engine_ns))},
    {"Max single engine (us)", "", CELL(microseconds(it.node.max_engine_ns))},
    {"Diff max min single engine (us)", "",
     CELL(microseconds(it.node.max_engine_ns - it.node.min_engine_ns))},
    {"Avg single engine (us)", "", CELL(rounded(it.node.mean_engine_ns))},
    {"Bundle index", "nan", nullptr},
    {"Avg single engine active (us)", "", CELL(rounded(it.node.mean_engine_active_ns))},
    {"Variance single engine (us²)", "", CELL(rounded(it.node.engine_variance_ns2 / 1000))},
    {"Num activations", "", CELL(int64_t{std::ssize(it.node.spans)})},
    {"Parallel Engines", "", CELL(it.node.engines)},
    {"TPC Input BW Utilization (%)", "nan", CELL(utilization(it, "TPC", it.graph.inputs.ideal_ns))},
    {"TPC Output BW Utilization (%)", "nan",
     CELL(utilization(it, "TPC", it.graph.outputs.ideal_ns))},
    {"Input Vector Utilization (ratio)", "[]", nullptr},
    {"All inputs in sram", "0", CELL(are_all_in_sram(it.graph.inputs.places))},
    {"Input shapes", "[]", CELL(text(it.graph.inputs.shapes))},
    {"Input Datatype", "", CELL(text(it.graph.inputs.types))},
    {"Input placement", "", CELL(text(it.graph.inputs.places))},
    {"Output shapes", "[]", CELL(text(it.graph.outputs.shapes))},
    {"Output Datatype", "", CELL(text(it.graph.outputs.types))},
    {"Output placement", "", CELL(text(it.graph.outputs.places))},
    {"Unexposed tpc (us)", "nan", CELL(unexposed(it, "TPC"))},
    {"Exposed tpc (us)", "nan", CELL(exposed(it, "TPC"))},
    {"Unexposed mme (us)", "nan", CELL(unexposed(it, "MME"))},
    {"Exposed mme (us)", "nan", CELL(exposed(it, "MME"))},
    {"Exposed dma (us)", "nan", CELL(exposed(it, "DMA"))},
    {"MME Compute Utilization (%)", "nan", CELL(utilization(it, "MME", it.graph.ideal_compute_ns))},
    {"MME expected vs actual (%)", "nan", nullptr},
    {"MME Origin Node", "", nullptr},
    {"MME Origin Expected (us)", "nan", nullptr},
    {"MME Node Strategy", "", nullptr},
    {"Unsliced MME duration (us)", "nan", nullptr},
    {"Bundle duration (us)", "0.000000", nullptr},
    {"Cost Model", "nan", nullptr},
    {"Input Tensors", "[Error]", CELL(text(it.graph.inputs.names))},
    {"Output Tensors", "[Error]", CELL(text(it.graph.outputs.names))},
    {"Input cache allocation", "", nullptr},
    {"Output cache allocation", "", nullptr},
    {"Unsliced MME Active Time (us)", "nan", nullptr},
    {"TPC Duration until MSG_WRITE (us)", "nan", nullptr},
    {"MME Compute time (us)", "nan", nullptr},
    {"MME Read-only time (us)", "nan", nullptr},
    {"MME Write-only time (us)", "nan", nullptr},
    {"Output Tensor Reduction", "1", nullptr},
    {"MME Parallel Execution (%)", "0", CELL(parallel_execution(it, "MME"))},
    {"TPC Parallel Execution (%)", "0", CELL(parallel_execution(it, "TPC"))},
    {"Graph Name", "", CELL(text(it.task.graph_name))},
    {"Simulated", "", CELL(int64_t{shim::is_simulated(*it.task.track) ? 1 : 0})},
    {"Process", "", CELL(int64_t{it.task.track->process->pid})},
    {"Device", "", CELL(text(it.task.track->device))},
    {"Window", "", CELL(it.task.window != 0 ? Cell(it.task.window) : Cell())},
});
#undef CELL

}  // namespace

std::string Thousandths::text() const {
  return fmt::format("{}{}.{:03}000", count < 0 ? "-" : "", std::abs(count / 1000),
                     std::abs(count % 1000));
}

std::span<const NodeColumn> node_columns() { return kColumns; }

std::vector<Cell> cells_of(const NodeRow& row, int64_t origin_ns) {
  static constexpr GraphData kNoGraphData;
  const Task& task = *row.node->task;
  const NodeFacts facts{row,
                        *row.node,
                        task,
                        task.graph_data != nullptr ? *task.graph_data : kNoGraphData,
                        task.track->unit,
                        origin_ns};
  std::vector<Cell> cells;
  cells.reserve(kColumns.size());
  for (const NodeColumn& column : kColumns) {
    cells.push_back(column.read != nullptr ? column.read(facts) : Cell());
  }
  return cells;
}

}  // namespace trace_analyzer
