#include "model/fusion.hpp"

#include <numeric>

#include "model/operation.hpp"

namespace gaudi {
namespace {

// A TPC kernel has 16 tensor descriptors, and each fused node may bring one more input.
constexpr size_t kMostFusedNodes = 14;

void add_once(Indexes& indexes, uint32_t index) {
  if (std::ranges::count(indexes, index) == 0) {
    indexes.push_back(index);
  }
}

// A reshape into memory that the program will read has to copy, and so has one that is ordered.
std::vector<bool> find_views(const Graph& graph) {
  std::vector<bool> is_view;
  for (const Node& node : graph.nodes) {
    is_view.push_back(operation_of(node).unit == Unit::kNone && node.after.empty() &&
                      !node.inputs.empty() && node.outputs.size() == 1 &&
                      graph.tensors[node.outputs[0]].life == Tensor::Life::kIntermediate);
  }
  for (const Node& node : graph.nodes) {
    for (const uint32_t earlier : node.after) {
      is_view[earlier] = false;
    }
  }
  return is_view;
}

// For each node, the last node of its step. An elementwise node joins the step that holds all its
// readers, which cannot make a cycle, since nothing else then depends on it.
Indexes find_roots(const Graph& graph, const Indexes& order) {
  std::vector<Indexes> readers(graph.tensors.size());
  std::vector<bool> blocks_another(graph.nodes.size());
  for (const uint32_t node : order) {
    for (const uint32_t input : graph.nodes[node].inputs) {
      readers[input].push_back(node);
    }
    for (const uint32_t earlier : graph.nodes[node].after) {
      blocks_another[earlier] = true;
    }
  }
  std::vector<bool> fusable;
  fusable.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    fusable.push_back(operation_of(node).is_elementwise && node.outputs.size() == 1);
  }
  Indexes roots(graph.nodes.size());
  Indexes sizes(graph.nodes.size());
  for (const uint32_t node : Indexes(order.rbegin(), order.rend())) {
    roots[node] = node;
    if (fusable[node] && !blocks_another[node] && !readers[graph.nodes[node].outputs[0]].empty()) {
      const Tensor& output = graph.tensors[graph.nodes[node].outputs[0]];
      const Indexes& its_readers = readers[graph.nodes[node].outputs[0]];
      const uint32_t root = roots[its_readers.front()];
      if (output.life == Tensor::Life::kIntermediate && fusable[root] &&
          sizes[root] < kMostFusedNodes &&
          output.elements() == graph.tensors[graph.nodes[root].outputs[0]].elements() &&
          std::ranges::all_of(its_readers, [&](uint32_t other) { return roots[other] == root; })) {
        roots[node] = root;
      }
    }
    ++sizes[roots[node]];
  }
  return roots;
}

void describe(const Graph& graph, Step& step) {
  const Node& last = graph.nodes[step.nodes.back()];
  const bool is_fused = step.nodes.size() > 1;
  step.outputs = last.outputs;
  step.name = is_fused ? "fused_" + last.name : last.name;
  step.operation = is_fused ? "fused_kernel" : last.guid;
  const Indexes& typed = step.inputs.empty() ? step.outputs : step.inputs;
  step.data_type = typed.empty() ? "" : graph.tensors[typed.front()].type_name();
  const Unit unit = operation_of(last).unit;
  step.work.unit = unit == Unit::kNone ? Unit::kDma : unit;
}

}  // namespace

Indexes find_storage(const Graph& graph) {
  Indexes storage(graph.tensors.size());
  std::iota(storage.begin(), storage.end(), 0);
  const std::vector<bool> is_view = find_views(graph);
  if (std::ranges::count(is_view, true) == 0) {
    return storage;
  }
  for (const uint32_t node : sort_nodes(graph)) {
    if (is_view[node]) {
      storage[graph.nodes[node].outputs[0]] = storage[graph.nodes[node].inputs[0]];
    }
  }
  return storage;
}

std::vector<Step> make_steps(const Graph& graph, const Indexes& storage) {
  const Indexes order = sort_nodes(graph);
  const Indexes roots = find_roots(graph, order);
  const Indexes producers = find_producers(graph);
  const auto is_view = [&](uint32_t node) {
    return std::ranges::any_of(graph.nodes[node].outputs,
                               [&](uint32_t output) { return storage[output] != output; });
  };
  Indexes last_nodes = order;
  std::erase_if(last_nodes, [&](uint32_t node) { return roots[node] != node || is_view(node); });
  Indexes step_of_root(graph.nodes.size(), kNoIndex);
  std::vector<Step> steps(last_nodes.size());
  for (uint32_t step = 0; step < steps.size(); ++step) {
    step_of_root[last_nodes[step]] = step;
  }
  for (const uint32_t node : order) {
    const uint32_t own = step_of_root[roots[node]];
    if (own == kNoIndex) {
      continue;
    }
    Step& step = steps[own];
    step.nodes.push_back(node);
    for (const uint32_t input : graph.nodes[node].inputs) {
      const uint32_t producer = producers[storage[input]];
      const uint32_t source = producer == kNoIndex ? kNoIndex : step_of_root[roots[producer]];
      if (source != own || producer == node) {
        add_once(step.inputs, input);
      }
      if (source != own && source != kNoIndex) {
        add_once(step.data_sources, source);
      }
    }
    for (const uint32_t earlier : graph.nodes[node].after) {
      if (step_of_root[earlier] != own) {
        add_once(step.ordered_after, step_of_root[earlier]);
      }
    }
  }
  for (Step& step : steps) {
    describe(graph, step);
  }
  return steps;
}

}  // namespace gaudi
