#include "samples/paths.hpp"

#include <algorithm>

namespace trace_analyzer::samples {

void Paths::add(const std::vector<Place>& functions, int64_t cpu_ns) {
  Node* node = &nodes_.front();
  node->total_ns += cpu_ns;
  std::for_each(functions.rbegin(), functions.rend(), [&](const Place& function) {
    Node*& child = node->children[function];
    if (child == nullptr) {
      child = &nodes_.emplace_back(Node{function});
    }
    node = child;
    node->total_ns += cpu_ns;
  });
  node->self_ns += cpu_ns;
}

std::vector<PathRow> Paths::rows() const {
  constexpr int64_t kNarrowestPart = 2'000;
  struct Queued {
    const Node* node;
    std::optional<size_t> parent;
  };
  std::vector<Queued> waiting;
  const auto add_children = [&](const Node& node, std::optional<size_t> row) {
    const auto first = std::ssize(waiting);
    for (const auto& [function, child] : node.children) {
      if (child->total_ns >= nodes_.front().total_ns / kNarrowestPart) {
        waiting.push_back({child, row});
      }
    }
    std::stable_sort(waiting.begin() + first, waiting.end(),
                     [](const auto& one, const auto& other) {
                       return one.node->total_ns < other.node->total_ns;
                     });
  };
  std::vector<PathRow> rows;
  add_children(nodes_.front(), std::nullopt);
  while (!waiting.empty()) {
    const auto [node, parent] = waiting.back();
    waiting.pop_back();
    rows.push_back(
        {node->place, parent ? rows[*parent].depth + 1 : 0, parent, node->total_ns, node->self_ns});
    add_children(*node, rows.size() - 1);
  }
  return rows;
}

}  // namespace trace_analyzer::samples
