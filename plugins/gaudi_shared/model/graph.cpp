#include "model/graph.hpp"

#include <synapse_common_types.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <queue>
#include <stdexcept>

namespace gaudi {
namespace {

struct DataType {
  int type;
  const char* name;
  uint64_t bytes;
};

DataType describe(int type) {
  static constexpr std::array<DataType, 8> kKnown{{{syn_type_float, "float32", 4},
                                                   {syn_type_bf16, "bf16", 2},
                                                   {syn_type_int8, "int8", 1},
                                                   {syn_type_uint8, "uint8", 1},
                                                   {syn_type_int16, "int16", 2},
                                                   {syn_type_uint16, "uint16", 2},
                                                   {syn_type_int32, "int32", 4},
                                                   {syn_type_uint32, "uint32", 4}}};
  const auto* known = std::ranges::find(kKnown, type, &DataType::type);
  return known != kKnown.end() ? *known : DataType{type, "unknown", 4};
}

}  // namespace

uint64_t Tensor::elements() const {
  return std::accumulate(sizes.begin(), sizes.end(), uint64_t{1}, std::multiplies());
}

uint64_t Tensor::element_bytes() const { return describe(data_type).bytes; }
const char* Tensor::type_name() const { return describe(data_type).name; }

std::string Tensor::shape() const {
  std::string text = "[";
  for (const uint32_t size : sizes) {
    text.append(text.size() > 1 ? ", " : "").append(std::to_string(size));
  }
  return text += ']';
}

Indexes find_producers(const Graph& graph) {
  Indexes producers(graph.tensors.size(), kNoIndex);
  for (uint32_t node = 0; node < graph.nodes.size(); ++node) {
    for (const uint32_t output : graph.nodes[node].outputs) {
      producers[output] = node;
    }
  }
  return producers;
}

Indexes sort_nodes(const Graph& graph) {
  const Indexes producers = find_producers(graph);
  std::vector<Indexes> followers(graph.nodes.size());
  Indexes waiting(graph.nodes.size());
  Indexes before;
  std::priority_queue<uint32_t, Indexes, std::greater<>> ready;
  for (uint32_t node = 0; node < graph.nodes.size(); ++node) {
    before = graph.nodes[node].after;
    for (const uint32_t input : graph.nodes[node].inputs) {
      before.push_back(producers[input]);
    }
    for (const uint32_t earlier : before) {
      if (earlier != kNoIndex && earlier != node) {
        followers[earlier].push_back(node);
        ++waiting[node];
      }
    }
    if (waiting[node] == 0) {
      ready.push(node);
    }
  }
  Indexes order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const uint32_t follower : followers[order.back()]) {
      if (--waiting[follower] == 0) {
        ready.push(follower);
      }
    }
  }
  if (order.size() != graph.nodes.size()) {
    throw std::invalid_argument("the graph '" + graph.name + "' has a cycle");
  }
  return order;
}

}  // namespace gaudi
