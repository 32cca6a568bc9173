// A compiled graph. It shares nothing with the graph, and never changes.
#pragma once

#include "core/graph.hpp"

namespace synapse {

constexpr uint32_t kNoSection = UINT32_MAX;

struct RecipeTensor {
  enum Home { kPersistent, kWorkspace, kConstant };

  std::string name;
  Layout layout;
  uint32_t section = kNoSection;
  uint64_t section_offset = 0;
  Bytes constant;
  bool is_read = false;
  bool is_written = false;
  Home home = kWorkspace;
  uint64_t workspace_offset = 0;
};

struct Step {
  std::string guid;
  std::string name;
  Bytes params;
  std::vector<uint32_t> inputs;  // indices of tensors
  std::vector<uint32_t> outputs;
  std::vector<uint32_t> blockers;  // indices of earlier steps
  Run run;
};

struct Recipe {
  std::string name;
  synDeviceType device_type;
  std::vector<Section> sections;
  std::vector<RecipeTensor> tensors;
  std::vector<Step> steps;  // in the order in which they run
  uint64_t workspace_size = 0;

  // A persistent tensor's id is its index in `tensors`.
  std::map<std::string, uint32_t, std::less<>> persistent_ids;

  uint32_t id_of(const char* tensor_name) const;
  // `addresses` has one for each tensor.
  void run(const std::vector<std::byte*>& addresses) const;
};

Recipe compile(const Graph& graph, const std::string& name, const KernelTable& kernels);

}  // namespace synapse
