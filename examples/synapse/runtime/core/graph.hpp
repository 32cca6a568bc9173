// A graph while the program builds it.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "kernels/kernel.hpp"

namespace synapse {

struct Section {
  synSectionHandle handle;
  synGraphHandle graph;
  bool is_persistent = true;
  bool is_rmw = false;
  uint64_t group = 0;
};

struct Tensor {
  std::string name;
  Layout layout;
  synGraphHandle owner = nullptr;  // null for one that any graph may use
  unsigned bounds_set = 0;         // a bit for each synGeometryType

  std::shared_ptr<Section> section;
  uint64_t offset = 0;

  // Of a constant. It points into `copy` if the program asked for one.
  void* data = nullptr;
  uint64_t data_size = 0;
  synDataType data_type = syn_type_na;
  Bytes copy;
};

using Tensors = std::vector<std::shared_ptr<Tensor>>;

struct Node {
  std::string guid;
  std::string name;
  Bytes params;
  Tensors inputs;
  Tensors outputs;
  std::set<synNodeId> blockers;
};

struct Graph {
  synGraphHandle handle;
  synDeviceType device_type;
  std::map<synNodeId, Node> nodes;           // ids rise in the order of creation
  std::map<std::string, synTensor> tensors;  // those that it owns, by name
};

}  // namespace synapse
