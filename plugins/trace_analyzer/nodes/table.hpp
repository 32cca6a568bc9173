// A row for each run of each graph node, as the Gaudi profiler's analyzer measures it.
#pragma once

#include "device/work.hpp"

namespace trace_analyzer {

struct Node {
  const Task* task = nullptr;
  std::span<const WorkSpan* const> spans;
  int64_t engines = 0;
  // Of the times from each engine's first start to its last end.
  int64_t min_engine_ns = INT64_MAX;
  int64_t max_engine_ns = 0;
  long double mean_engine_ns = 0;
  long double engine_variance_ns2 = 0;
  long double mean_engine_active_ns = 0;  // without the pauses between an engine's spans
  int64_t unexposed_ns = 0;               // while another compute unit of the device was active
};

// A node in one table, which counts the runs that it holds.
struct NodeRow {
  const Node* node;
  uint64_t iteration;

  std::string name() const;
};

class NodeTable {
 public:
  using Window = std::pair<const shim_process*, int64_t>;

  explicit NodeTable(const DeviceWork& work);
  NodeTable(const NodeTable&) = delete;
  NodeTable& operator=(const NodeTable&) = delete;

  // By device, unit and start.
  const std::vector<NodeRow>& rows() const { return rows_; }
  const std::map<Window, std::vector<NodeRow>>& rows_by_window() const { return rows_by_window_; }

 private:
  void count_iterations();

  std::vector<const WorkSpan*> spans_by_task_;
  std::vector<Node> nodes_;
  std::vector<NodeRow> rows_;
  std::map<Window, std::vector<NodeRow>> rows_by_window_;
};

}  // namespace trace_analyzer
