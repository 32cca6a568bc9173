// A graph as the program built it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gaudi {

// Tensors, nodes and steps are known by their places in their lists.
using Indexes = std::vector<uint32_t>;
constexpr uint32_t kNoIndex = UINT32_MAX;

struct Tensor {
  enum class Life : uint8_t { kPersistent, kConstant, kIntermediate };

  uint64_t elements() const;
  uint64_t element_bytes() const;
  uint64_t bytes() const { return elements() * element_bytes(); }
  const char* type_name() const;
  std::string shape() const;  // "[64, 8]"

  std::string name;
  std::vector<uint32_t> sizes;  // the fastest dimension first
  int data_type = 0;            // a synDataType
  Life life = Life::kIntermediate;
  uint32_t section = kNoIndex;  // counted from 0 in each graph
  uint64_t section_offset = 0;
};

struct Node {
  std::string name;
  std::string guid;
  Indexes inputs;
  Indexes outputs;
  Indexes after;  // the nodes that synNodeDependencySet put before it
  std::vector<char> params;
};

struct Graph {
  std::string name;
  int device_type = 0;  // a synDeviceType
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
};

// For each tensor, the node that writes it or kNoIndex.
Indexes find_producers(const Graph& graph);

// The nodes, each after all that it depends on. Throws std::invalid_argument if there is a cycle.
Indexes sort_nodes(const Graph& graph);

}  // namespace gaudi
