// Builds a graph as a program would, through the exported functions, so that plugins see it.
#pragma once

#include "core/graph.hpp"

namespace synapse {

// For the status of an exported function.
inline void succeed(synStatus status, const char* function) {
  if (status != synSuccess) {
    fail(status, "{} failed", function);
  }
}

// Whatever it makes is destroyed with it, except the recipe.
class Rebuild {
 public:
  explicit Rebuild(synDeviceType type) { succeed(synGraphCreate(&graph_, type), "synGraphCreate"); }
  Rebuild(const Rebuild&) = delete;
  Rebuild& operator=(const Rebuild&) = delete;

  ~Rebuild() {
    for (synTensor tensor : tensors_) {
      synTensorDestroy(tensor);
    }
    for (synSectionHandle section : sections_) {
      synSectionDestroy(section);
    }
    synGraphDestroy(graph_);
  }

  synSectionHandle section(bool is_persistent, bool is_rmw, uint64_t group) {
    synSectionHandle made = nullptr;
    succeed(synSectionCreate(&made, 0, graph_), "synSectionCreate");
    sections_.push_back(made);
    succeed(synSectionSetPersistent(made, is_persistent), "synSectionSetPersistent");
    succeed(synSectionSetRMW(made, is_rmw), "synSectionSetRMW");
    succeed(synSectionSetGroup(made, group), "synSectionSetGroup");
    return made;
  }

  // The data of a constant must last until `compile`.
  synTensor tensor(const std::string& name, const Layout& layout, void* constant,
                   synSectionHandle in_section = nullptr, uint64_t offset = 0) {
    synTensorDescriptor descriptor(layout.type, 0, nullptr, constant, name.c_str());
    descriptor.m_dims = layout.dims;
    layout.get_sizes(descriptor.m_sizes);
    synTensor made = nullptr;
    if (constant != nullptr) {
      succeed(synConstTensorCreate(&made, &descriptor), "synConstTensorCreate");
    } else {
      succeed(synTensorCreate(&made, &descriptor, in_section, offset), "synTensorCreate");
    }
    return tensors_.emplace_back(made);
  }

  synNodeId node(const std::string& guid, const std::string& name,
                 const std::vector<synTensor>& inputs, const std::vector<synTensor>& outputs,
                 const Bytes& params, const std::vector<synNodeId>& blockers = {}) {
    synNodeId id = 0;
    succeed(synNodeCreateWithId(graph_, inputs.data(), outputs.data(), count_of(inputs),
                                count_of(outputs), params.data(), count_of(params), guid.c_str(),
                                name.c_str(), &id, nullptr, nullptr),
            "synNodeCreateWithId");
    if (!blockers.empty()) {
      succeed(synNodeDependencySet(graph_, blockers.data(), &id, count_of(blockers), 1),
              "synNodeDependencySet");
    }
    return id;
  }

  synRecipeHandle compile(const std::string& name) {
    synRecipeHandle recipe = nullptr;
    succeed(synGraphCompile(&recipe, graph_, name.c_str(), nullptr), "synGraphCompile");
    return recipe;
  }

 private:
  template <class Item>
  static uint32_t count_of(const std::vector<Item>& items) {
    return static_cast<uint32_t>(items.size());
  }

  synGraphHandle graph_ = nullptr;
  std::vector<synSectionHandle> sections_;
  std::vector<synTensor> tensors_;
};

}  // namespace synapse
