#include "core/recipe.hpp"

#include <algorithm>
#include <utility>

#include "core/memory.hpp"

namespace synapse {
namespace {

// For each node, those that must run before it.
std::map<synNodeId, std::set<synNodeId>> prerequisites_of(const Graph& graph) {
  std::map<const Tensor*, synNodeId> writers;
  for (const auto& [id, node] : graph.nodes) {
    for (const auto& tensor : node.outputs) {
      const auto [first, is_new] = writers.emplace(tensor.get(), id);
      require(is_new, "the tensor '{}' is written by both '{}' and '{}'", tensor->name,
              graph.nodes.at(first->second).name, node.name);
    }
  }
  std::map<synNodeId, std::set<synNodeId>> prerequisites;
  for (const auto& [id, node] : graph.nodes) {
    std::set<synNodeId>& before = prerequisites[id] = node.blockers;
    for (const auto& tensor : node.inputs) {
      if (const auto writer = writers.find(tensor.get()); writer != writers.end()) {
        before.insert(writer->second);
      }
    }
  }
  return prerequisites;
}

// Of the nodes that are ready, the one that was created first goes next.
std::vector<synNodeId> running_order(const Graph& graph) {
  auto waiting = prerequisites_of(graph);
  std::map<synNodeId, std::vector<synNodeId>> followers;
  std::set<synNodeId> ready;
  for (const auto& [id, before] : waiting) {
    for (const synNodeId earlier : before) {
      followers[earlier].push_back(id);
    }
    if (before.empty()) {
      ready.insert(id);
    }
  }
  std::vector<synNodeId> order;
  while (!ready.empty()) {
    const synNodeId id = ready.extract(ready.begin()).value();
    order.push_back(id);
    waiting.erase(id);
    for (const synNodeId follower : followers[id]) {
      waiting[follower].erase(id);
      if (waiting[follower].empty()) {
        ready.insert(follower);
      }
    }
  }
  if (!waiting.empty()) {
    // Walking back for long enough ends on the cycle, and not merely behind it.
    synNodeId id = waiting.begin()->first;
    for (size_t step = 0; step < waiting.size(); ++step) {
      id = *waiting.at(id).begin();
    }
    fail(synInvalidArgument, "the node '{}' is on a cycle", graph.nodes.at(id).name);
  }
  return order;
}

class Compiler {
 public:
  Compiler(const Graph& graph, const KernelTable& kernels, Recipe& recipe)
      : graph_(graph), kernels_(kernels), recipe_(recipe) {}

  void add_step(synNodeId id) {
    const Node& node = graph_.nodes.at(id);
    Step step{node.guid, node.name, node.params, {}, {}, {}, {}};
    Signature signature{{}, {}, node.params};
    for (const auto& tensor : node.inputs) {
      step.inputs.push_back(index_of(*tensor));
      recipe_.tensors[step.inputs.back()].is_read = true;
      signature.inputs.push_back(tensor->layout);
    }
    for (const auto& tensor : node.outputs) {
      require(tensor->data == nullptr, "it writes the constant '{}'", tensor->name);
      step.outputs.push_back(index_of(*tensor));
      recipe_.tensors[step.outputs.back()].is_written = true;
      signature.outputs.push_back(tensor->layout);
    }
    for (const synNodeId blocker : node.blockers) {
      step.blockers.push_back(steps_.at(blocker));
    }
    step.run = kernels_.at(node.guid).second(signature);
    steps_[id] = static_cast<uint32_t>(recipe_.steps.size());
    recipe_.steps.push_back(std::move(step));
  }

 private:
  uint32_t index_of(const Tensor& tensor) {
    const auto [entry, is_new] = tensors_.emplace(&tensor, tensors_.size());
    if (is_new) {
      recipe_.tensors.push_back(
          within("the tensor '" + tensor.name + "'", [&] { return snapshot(tensor); }));
    }
    return entry->second;
  }

  RecipeTensor snapshot(const Tensor& tensor) {
    const Layout& layout = tensor.layout;
    if (layout.dims == 0) {
      fail(synInvalidTensorDimensions, "it has no geometry");
    }
    require(layout.type != syn_type_na, "it has no data type");
    RecipeTensor result{tensor.name, layout, kNoSection, tensor.offset, {}};
    if (tensor.section != nullptr) {
      require(tensor.section->graph == graph_.handle, "its section is of another graph");
      require(tensor.offset % element_size(layout.type) == 0, "its offset {} is not aligned for {}",
              tensor.offset, type_name(layout.type));
      const auto [entry, is_new] = sections_.emplace(tensor.section.get(), sections_.size());
      if (is_new) {
        recipe_.sections.push_back(*tensor.section);
      }
      result.section = entry->second;
    }
    if (tensor.data != nullptr) {
      require(tensor.data_type == layout.type && tensor.data_size == layout.bytes(),
              "it needs {} bytes of {}, and its host data is {} bytes of {}", layout.bytes(),
              type_name(layout.type), tensor.data_size, type_name(tensor.data_type));
      result.constant = bytes_at(tensor.data, tensor.data_size);
    }
    return result;
  }

  const Graph& graph_;
  const KernelTable& kernels_;
  Recipe& recipe_;
  std::map<const Tensor*, uint32_t> tensors_;
  std::map<const Section*, uint32_t> sections_;
  std::map<synNodeId, uint32_t> steps_;
};

void choose_homes(Recipe& recipe) {
  for (uint32_t id = 0; id < recipe.tensors.size(); ++id) {
    RecipeTensor& tensor = recipe.tensors[id];
    if (!tensor.constant.empty()) {
      tensor.home = RecipeTensor::kConstant;
    } else if (tensor.section == kNoSection ? !(tensor.is_read && tensor.is_written)
                                            : recipe.sections[tensor.section].is_persistent) {
      tensor.home = RecipeTensor::kPersistent;
      if (!recipe.persistent_ids.emplace(tensor.name, id).second) {
        fail(synNameIsAlreadyUsed, "two persistent tensors are named '{}'", tensor.name);
      }
    }
  }
}

void lay_out_workspace(Recipe& recipe) {
  struct Region {
    uint64_t start = 0;
    uint64_t size = 0;
    bool is_written = false;
  };
  const auto reserve = [&recipe](uint64_t size) {
    return std::exchange(recipe.workspace_size, recipe.workspace_size + aligned(size));
  };
  std::map<uint32_t, Region> sections;
  for (const RecipeTensor& tensor : recipe.tensors) {
    if (tensor.home == RecipeTensor::kWorkspace && tensor.section != kNoSection) {
      Region& region = sections[tensor.section];
      region.size = std::max(region.size, tensor.section_offset + tensor.layout.bytes());
      region.is_written |= tensor.is_written;
    }
  }
  for (auto& [index, region] : sections) {
    region.start = reserve(region.size);
  }
  for (RecipeTensor& tensor : recipe.tensors) {
    if (const auto region = sections.find(tensor.section); region != sections.end()) {
      require(region->second.is_written,
              "the tensor '{}' is read, but its section is neither persistent nor written",
              tensor.name);
      tensor.workspace_offset = region->second.start + tensor.section_offset;
    } else if (tensor.home == RecipeTensor::kWorkspace) {
      tensor.workspace_offset = reserve(tensor.layout.bytes());
    }
  }
}

}  // namespace

Recipe compile(const Graph& graph, const std::string& name, const KernelTable& kernels) {
  require(!graph.nodes.empty(), "the graph has no nodes");
  Recipe recipe{name, graph.device_type, {}, {}, {}, 0, {}};
  Compiler compiler(graph, kernels, recipe);
  for (const synNodeId id : running_order(graph)) {
    const Node& node = graph.nodes.at(id);
    within(formatted("the node '{}' ({})", node.name, node.guid), [&] { compiler.add_step(id); });
  }
  choose_homes(recipe);
  lay_out_workspace(recipe);
  return recipe;
}

uint32_t Recipe::id_of(const char* tensor_name) const {
  const auto found = persistent_ids.find(std::string_view(&given(tensor_name, "a tensor's name")));
  require(found != persistent_ids.end(), "the recipe '{}' has no persistent tensor '{}'", name,
          tensor_name);
  return found->second;
}

void Recipe::run(const std::vector<std::byte*>& addresses) const {
  const auto operands = [&](const std::vector<uint32_t>& indices) {
    std::vector<Operand> result;
    result.reserve(indices.size());
    for (const uint32_t index : indices) {
      result.push_back({tensors[index].layout, addresses[index]});
    }
    return result;
  };
  for (const Step& step : steps) {
    within(formatted("the node '{}' ({}) of the recipe '{}'", step.name, step.guid, name), [&] {
      step.run({operands(step.inputs), operands(step.outputs)});
    });
  }
}

}  // namespace synapse
