// Graphs for the Gaudi model, made without the Synapse library so that they can be of any size.
#pragma once

#include <synapse_common_types.h>

#include <algorithm>
#include <array>
#include <random>
#include <span>
#include <utility>

#include "model/graph.hpp"

namespace shim::test {

class GraphMaker {
 public:
  uint32_t input(std::vector<uint32_t> sizes, synDataType type = syn_type_bf16) {
    graph_.tensors.push_back({"t" + std::to_string(graph_.tensors.size()), std::move(sizes), type,
                              gaudi::Tensor::Life::kPersistent});
    return static_cast<uint32_t>(graph_.tensors.size() - 1);
  }

  // Returns the output, which has the first input's sizes unless others are given.
  uint32_t op(const std::string& guid, const gaudi::Indexes& inputs,
              const std::vector<uint32_t>& sizes = {}) {
    const gaudi::Tensor like = graph_.tensors[inputs.at(0)];
    const uint32_t output =
        input(sizes.empty() ? like.sizes : sizes, static_cast<synDataType>(like.data_type));
    graph_.nodes.push_back(
        {"n" + std::to_string(graph_.nodes.size()), guid, inputs, {output}, {}, {}});
    for (const uint32_t read : inputs) {
      const bool is_written = std::ranges::any_of(
          graph_.nodes, [read](const gaudi::Node& node) { return node.outputs[0] == read; });
      graph_.tensors[read].life =
          is_written ? gaudi::Tensor::Life::kIntermediate : graph_.tensors[read].life;
    }
    return output;
  }

  gaudi::Graph& graph() { return graph_; }

 private:
  gaudi::Graph graph_{"test", synDeviceGaudi2, {}, {}};
};

// Matrices from tiny to larger than any SRAM, with shared inputs, views and control edges.
inline gaudi::Graph random_graph(std::mt19937& random) {
  const auto below = [&random](size_t limit) { return static_cast<uint32_t>(random() % limit); };
  const auto side = [&] { return 1 + below(size_t{8} << below(11)); };
  GraphMaker maker;
  const std::vector<gaudi::Tensor>& tensors = maker.graph().tensors;
  gaudi::Indexes values{
      maker.input({side(), side()}, below(2) == 0 ? syn_type_bf16 : syn_type_float)};
  for (uint32_t count = 1 + below(40); count > 0; --count) {
    const uint32_t value = values[values.size() - 1 - below(std::min<size_t>(values.size(), 4))];
    const gaudi::Tensor like = tensors[value];
    const uint32_t other = values[below(values.size())];
    const uint32_t columns = side();
    const std::array<const char*, 4> unary{"relu_fwd_f32", "gelu_fwd_f32", "softmax_fwd_f32",
                                           "users_own"};
    if (const uint32_t kind = below(8); kind < 2) {
      const uint32_t weights =
          maker.input({columns, like.sizes[0]}, static_cast<synDataType>(like.data_type));
      values.push_back(maker.op("gemm", {value, weights}, {columns, like.sizes[1]}));
    } else if (kind < 4) {
      values.push_back(
          maker.op(kind == 2 ? "transpose" : "reshape", {value}, {like.sizes[1], like.sizes[0]}));
    } else if (kind < 6) {
      values.push_back(
          maker.op("add_fwd_f32", {value, tensors[other].sizes == like.sizes ? other : value}));
    } else {
      values.push_back(maker.op(unary.at(below(unary.size())), {value}));
    }
    if (std::vector<gaudi::Node>& nodes = maker.graph().nodes; nodes.size() > 1 && below(8) == 0) {
      nodes.back().after.push_back(below(nodes.size() - 1));
    }
  }
  return maker.graph();
}

}  // namespace shim::test
