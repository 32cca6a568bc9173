#include "model/graph_observer.hpp"

namespace gaudi {

namespace api = shim::synapse;

GraphObserver::GraphObserver(shim::Host& host, std::mutex& mutex, Chips& chips, Compiled compiled)
    : chips_(chips), compiled_(std::move(compiled)) {
  watch_tensors(host, mutex);
  watch_graphs(host, mutex);
  after_success<api::synDestroy>(host, mutex, [this](const auto&) {
    sections_.clear();
    tensors_.clear();
    graphs_.clear();
  });
}

void GraphObserver::restart_after_fork() {
  // Another thread may have been changing them, so they are abandoned and not destroyed.
  std::construct_at(&sections_);
  std::construct_at(&tensors_);
  std::construct_at(&graphs_);
  chips_.restart_after_fork();
}

GraphObserver::SeenTensor& GraphObserver::tensor(synTensor handle) {
  const auto known = tensors_.find(handle);
  return known != tensors_.end() ? *known->second : add_tensor(handle, nullptr);
}

GraphObserver::SeenTensor& GraphObserver::add_tensor(synTensor handle, const char* name) {
  SeenTensor& seen = *(tensors_[handle] = std::make_shared<SeenTensor>());
  seen.tensor.name = name != nullptr ? name : "";
  return seen;
}

GraphObserver::SeenTensor& GraphObserver::add_tensor(synTensor handle,
                                                     const synTensorDescriptor& descriptor) {
  SeenTensor& seen = add_tensor(handle, descriptor.m_name);
  seen.tensor.sizes.assign(descriptor.m_sizes, descriptor.m_sizes + descriptor.m_dims);
  seen.tensor.data_type = descriptor.m_dataType;
  return seen;
}

void GraphObserver::watch_tensors(shim::Host& host, std::mutex& mutex) {
  const auto section = [this](synSectionHandle handle) {
    const auto known = sections_.find(handle);
    return known != sections_.end() ? known->second : nullptr;
  };
  after_success<api::synSectionCreate>(host, mutex, [this](const auto& args) {
    sections_[*args.section] = std::make_shared<Section>();
  });
  after_success<api::synSectionSetPersistent>(host, mutex, [section](const auto& args) {
    if (const auto known = section(args.section)) {
      known->is_persistent = args.is_persistent;
    }
  });
  after_success<api::synSectionDestroy>(
      host, mutex, [this](const auto& args) { sections_.erase(args.section); });
  after_success<api::synTensorCreate>(host, mutex, [this, section](const auto& args) {
    SeenTensor& seen = add_tensor(*args.tensor, *args.descriptor);
    seen.section = section(args.section);
    seen.tensor.section_offset = args.offset;
  });
  after_success<api::synConstTensorCreate>(host, mutex, [this](const auto& args) {
    add_tensor(*args.tensor, *args.descriptor).tensor.life = Tensor::Life::kConstant;
  });
  after_success<api::synTensorHandleCreate>(host, mutex, [this](const auto& args) {
    SeenTensor& seen = add_tensor(*args.tensor, args.name);
    seen.tensor.data_type = syn_type_float;
    seen.owner = args.graph;
    graphs_[args.graph].own_tensors.push_back(*args.tensor);
  });
  // No tensor is dynamic, so either bound gives its sizes.
  after_success<api::synTensorSetGeometry>(host, mutex, [this](const auto& args) {
    tensor(args.tensor)
        .tensor.sizes.assign(args.geometry->sizes, args.geometry->sizes + args.geometry->dims);
  });
  after_success<api::synTensorSetDeviceLayout>(host, mutex, [this](const auto& args) {
    tensor(args.tensor).tensor.data_type = args.layout->deviceDataType;
  });
  after_success<api::synTensorAssignToSection>(host, mutex, [this, section](const auto& args) {
    tensor(args.tensor).section = section(args.section);
    tensor(args.tensor).tensor.section_offset = args.offset;
  });
  after_success<api::synTensorSetHostPtr>(host, mutex, [this](const auto& args) {
    tensor(args.tensor).tensor.life = Tensor::Life::kConstant;
  });
  after_success<api::synTensorDestroy>(host, mutex,
                                       [this](const auto& args) { tensors_.erase(args.tensor); });
}

template <class Args>
GraphObserver::SeenGraph& GraphObserver::add_node(const Args& args) {
  const auto collect = [this](const synTensor* handles, uint32_t count) {
    SeenTensors seen;
    seen.reserve(count);
    for (const synTensor& handle : std::span(handles, count)) {
      if (const auto known = tensors_.find(handle); known != tensors_.end()) {
        seen.push_back(known->second);
      }
    }
    return seen;
  };
  SeenGraph& graph = graphs_[args.graph];
  Node node;
  node.guid = args.guid;
  node.name = args.name != nullptr && *args.name != '\0'
                  ? args.name
                  : node.guid + "_" + std::to_string(graph.nodes.size());
  if (const auto* params = static_cast<const char*>(args.params)) {
    node.params.assign(params, params + args.params_size);
  }
  graph.nodes.push_back({std::move(node), collect(args.inputs, args.input_count),
                         collect(args.outputs, args.output_count)});
  return graph;
}

void GraphObserver::forget_graph(synGraphHandle handle) {
  for (const synTensor& own : graphs_[handle].own_tensors) {
    if (const auto known = tensors_.find(own);
        known != tensors_.end() && known->second->owner == handle) {
      tensors_.erase(known);
    }
  }
  graphs_.erase(handle);
}

void GraphObserver::watch_graphs(shim::Host& host, std::mutex& mutex) {
  after_success<api::synGraphCreate>(host, mutex, [this](const auto& args) {
    graphs_[*args.graph] = {args.device_type, {}, {}, {}};
  });
  after_success<api::synNodeCreate>(host, mutex, [this](const auto& args) { add_node(args); });
  after_success<api::synNodeCreateWithId>(host, mutex, [this](const auto& args) {
    SeenGraph& graph = add_node(args);
    if (args.node_id != nullptr) {
      graph.nodes_by_id[*args.node_id] = static_cast<uint32_t>(graph.nodes.size() - 1);
    }
  });
  after_success<api::synNodeDependencySet>(host, mutex, [this](const auto& args) {
    SeenGraph& graph = graphs_[args.graph];
    for (const synNodeId blocked : std::span(args.blocked, args.blocked_count)) {
      for (const synNodeId blocking : std::span(args.blocking, args.blocking_count)) {
        graph.nodes[graph.nodes_by_id.at(blocked)].node.after.push_back(
            graph.nodes_by_id.at(blocking));
      }
    }
  });
  after_success<api::synGraphCompile>(host, mutex, [this](const auto& args) {
    const SeenGraph& graph = graphs_[args.graph];
    compiled_(*args.recipe,
              std::make_shared<Recipe>(assemble(graph, args.name),
                                       chips_.for_device_type(graph.device_type), ++recipe_count_));
  });
  after_success<api::synGraphDestroy>(host, mutex,
                                      [this](const auto& args) { forget_graph(args.graph); });
}

Graph GraphObserver::assemble(const SeenGraph& seen, const char* name) {
  Graph graph{name != nullptr && *name != '\0' ? name : "recipe", seen.device_type, {}, {}};
  struct Use {
    uint32_t index = 0;
    bool is_read = false;
    bool is_written = false;
  };
  std::unordered_map<const SeenTensor*, Use> uses;
  std::unordered_map<const Section*, uint32_t> sections;
  const auto number = [&](const SeenTensors& tensors, bool Use::*role) {
    Indexes indexes;
    indexes.reserve(tensors.size());
    for (const auto& tensor : tensors) {
      const auto [use, is_new] =
          uses.try_emplace(tensor.get(), Use{static_cast<uint32_t>(graph.tensors.size())});
      if (is_new) {
        graph.tensors.push_back(tensor->tensor);
        if (tensor->section != nullptr) {
          graph.tensors.back().section =
              sections.try_emplace(tensor->section.get(), sections.size()).first->second;
        }
      }
      use->second.*role = true;
      indexes.push_back(use->second.index);
    }
    return indexes;
  };
  graph.nodes.reserve(seen.nodes.size());
  graph.tensors.reserve(seen.nodes.size());
  uses.reserve(seen.nodes.size());
  for (const SeenNode& node : seen.nodes) {
    graph.nodes.push_back(node.node);
    graph.nodes.back().inputs = number(node.inputs, &Use::is_read);
    graph.nodes.back().outputs = number(node.outputs, &Use::is_written);
  }
  for (const auto& [source, use] : uses) {
    Tensor& tensor = graph.tensors[use.index];
    const bool is_persistent =
        source->section != nullptr ? source->section->is_persistent : !use.is_read;
    if (tensor.life != Tensor::Life::kConstant && (is_persistent || !use.is_written)) {
      tensor.life = Tensor::Life::kPersistent;
    }
    if (tensor.name.empty()) {
      tensor.name = "tensor_" + std::to_string(use.index);
    }
  }
  return graph;
}

}  // namespace gaudi
