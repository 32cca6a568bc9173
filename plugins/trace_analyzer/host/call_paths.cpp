#include "host/call_paths.hpp"

#include <fmt/core.h>

#include "tools/json_rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostPaths = 50'000;
constexpr uint32_t kDeepestIndent = 16;

}  // namespace

CallPaths::Node* CallPaths::child_of(Node& parent, const shim_name& name) {
  if (parent.latest_child != nullptr && parent.latest_child->name == &name) {
    return parent.latest_child;
  }
  const uint64_t key = uint64_t{parent.number} << 32 | name.index;
  if (const auto found = by_parent_and_name_.find(key); found != by_parent_and_name_.end()) {
    return parent.latest_child = found->second;
  }
  if (nodes_.size() == kMostPaths) {
    return nullptr;
  }
  Node& node = nodes_.emplace_back(Node{&name, &parent, static_cast<uint32_t>(nodes_.size() + 1),
                                        &parent == &root_ ? 0 : parent.depth + 1});
  parent.children.push_back(&node);
  return by_parent_and_name_[key] = &node;
}

void CallPaths::add(const shim_event& event) {
  Node* node = event.type == SHIM_EVENT_CALL ? &root_ : nullptr;
  for (const shim_caller& caller : shim::callers_of(event)) {
    node = node != nullptr ? child_of(*node, series_.of(*caller.name)) : nullptr;
  }
  node = node != nullptr ? child_of(*node, series_.of(*event.name)) : nullptr;
  if (node != nullptr) {
    node->times.add(event, false);
  } else {
    calls_left_out_ += shim::calls_in(event);
  }
}

std::vector<CallPaths::Node*> CallPaths::depth_first() {
  // Children are made after their parents.
  for (size_t index = nodes_.size(); index-- > 0;) {
    Node& node = nodes_[index];
    node.weight_ns = std::max(node.weight_ns, node.times.total_ns());
    add_to(node.parent->weight_ns, node.weight_ns);
  }
  std::vector<Node*> rows;
  for (std::vector<Node*> waiting{&root_}; !waiting.empty();) {
    Node* node = waiting.back();
    waiting.pop_back();
    if (node != &root_) {
      node->row = rows.size();
      rows.push_back(node);
    }
    std::ranges::stable_sort(node->children, std::greater(), &Node::weight_ns);
    waiting.insert(waiting.end(), node->children.rbegin(), node->children.rend());
  }
  return rows;
}

void CallPaths::print(const shim::Report& report, const std::vector<Node*>& rows,
                      size_t most_rows) const {
  // A parent weighs no less than its child and comes before it, so the heaviest form a tree.
  std::vector<Node*> shown = rows;
  std::ranges::stable_sort(shown, std::greater(), &Node::weight_ns);
  shown.resize(rows_to_show(rows.size(), most_rows));
  std::ranges::sort(shown, {}, &Node::row);
  std::vector<Cells> table{{"call path", "api"}};
  Times::add_headings(table.front());
  for (const Node* node : shown) {
    node->times.add_cells(table.emplace_back(
        Cells{fmt::format("{:{}}{}{}", "", 2 * std::min(node->depth, kDeepestIndent),
                          node->depth > kDeepestIndent ? fmt::format("[{}] ", node->depth) : "",
                          shortened(node->name->name)),
              node->name->api}));
  }
  report.line("");
  if (!shown.empty()) {
    print_table(report, table);
    print_rest(report, rows.size() - shown.size());
  }
  if (calls_left_out_ != 0) {
    report.line(fmt::format("{} in no call path: {}",
                            count_of(calls_left_out_, "call is", "calls are"),
                            nodes_.size() == kMostPaths
                                ? fmt::format("only the first {} are kept", show_count(kMostPaths))
                                : "totals have none"));
  } else if (shown.empty()) {
    report.line("no calls, so no call paths");
  }
}

void CallPaths::report(const shim::Report& report, size_t most_rows) {
  const std::vector<Node*> rows = depth_first();
  print(report, rows, most_rows);
  add_rows(report, "paths", rows, [&](const Node* node) {
    report.add("api", node->name->api);
    report.add("name", node->name->name);
    report.add("depth", node->depth);
    if (node->parent != &root_) {
      report.add("parent", node->parent->row);
    }
    node->times.report_json(report);
  });
  report.add("calls_without_path", calls_left_out_);
}

}  // namespace trace_analyzer
