#include "host/call_paths.hpp"

#include <fmt/core.h>

#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostPaths = 50'000;

}  // namespace

CallPaths::Node* CallPaths::child_of(Node& parent, const shim_name& name) {
  if (parent.latest_child != nullptr && parent.latest_child->name == &name) {
    return parent.latest_child;
  }
  const uint64_t key = uint64_t{parent.number} << 32 | name.index;
  if (const auto found = by_parent_and_name_.find(key); found != by_parent_and_name_.end()) {
    return parent.latest_child = found->second;
  }
  // A part cannot tell which paths an earlier process has had, so it keeps all.
  if (nodes_.size() == kMostPaths && !setup_.has_parts()) {
    return nullptr;
  }
  Node& node = nodes_.emplace_back(Node{&name, &parent, static_cast<uint32_t>(nodes_.size() + 1),
                                        &parent == &root_ ? 0 : parent.depth + 1});
  node.arrival = {process_, node.number};
  return by_parent_and_name_[key] = &node;
}

void CallPaths::add(const shim_event& event) {
  process_ = process_index(event);
  const auto descend = [this](Node* parent, const auto& call) {
    return parent != nullptr ? child_of(*parent, series_.of(*call.name)) : nullptr;
  };
  Node* node =
      event.type == SHIM_EVENT_CALL ? descend(callers_.of(event, &root_, descend), event) : nullptr;
  if (node != nullptr) {
    node->times.add(event, false);
  } else {
    calls_left_out_ += shim::calls_in(event);
  }
}

void CallPaths::merge(CallPaths&& other) {
  process_ = Arrival().process;
  std::vector<Node*> by_number{&root_};
  for (const Node& theirs : other.nodes_) {
    Node* node =
        child_of(*by_number[theirs.parent->number], series_.adopt(*theirs.name, other.series_));
    node->arrival = std::min(node->arrival, theirs.arrival);
    node->times.merge(theirs.times);
    by_number.push_back(node);
  }
  calls_left_out_ += other.calls_left_out_;
}

std::vector<CallPaths::Node*> CallPaths::keep_first() {
  std::vector<Node*> nodes(nodes_.size());
  std::ranges::transform(nodes_, nodes.begin(), [](Node& node) { return &node; });
  std::ranges::sort(nodes, {}, &Node::arrival);
  for (; nodes.size() > kMostPaths; nodes.pop_back()) {
    calls_left_out_ += nodes.back()->times.calls();
  }
  for (Node* node : nodes) {
    node->parent->children.push_back(node);
  }
  return nodes;
}

std::vector<CallPaths::Node*> CallPaths::depth_first() {
  const std::vector<Node*> kept = keep_first();
  // Children are made after their parents.
  for (size_t index = kept.size(); index-- > 0;) {
    Node& node = *kept[index];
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

void CallPaths::report(const shim::Report& report) {
  report.table({"paths", SHIM_TREE}, depth_first(), [&](const Node* node) {
    report.name({"name", "call path"}, node->name->name);
    report.text({"api", SHIM_QUALIFIES}, node->name->api);
    report.id({"depth", SHIM_QUALIFIES | SHIM_DETAIL}, node->depth);
    if (node->parent != &root_) {
      report.add("parent", node->parent->row);
    }
    node->times.report(report);
  });
  report.count({"calls_without_path", SHIM_DETAIL | SHIM_OPTIONAL}, calls_left_out_);
  if (calls_left_out_ != 0) {
    report.note(fmt::format("{} in no call path: {}",
                            count_of(calls_left_out_, "call is", "calls are"),
                            nodes_.size() >= kMostPaths
                                ? fmt::format("only the first {} are kept", show_count(kMostPaths))
                                : "totals have none"));
  } else if (nodes_.empty()) {
    report.note("no calls, so no call paths", SHIM_IF_NAMED);
  }
}

}  // namespace trace_analyzer
