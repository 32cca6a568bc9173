// Graphs, their nodes and their sections.
#include <algorithm>

#include "api/text_file.hpp"
#include "core/state.hpp"

using namespace synapse;

namespace {

Tensors tensors_of(const State& state, synGraphHandle graph, const synTensor* handles,
                   uint32_t count, const char** layouts, const char* what) {
  // The kernels' own order, fastest dimension first and last: for images, and for weights.
  constexpr std::string_view kLayouts[] = {"", "CWHN", "NHWC", "KCSR", "RSCK"};
  require_array(handles, count, what);
  Tensors tensors;
  for (uint32_t index = 0; index < count; ++index) {
    const auto& tensor = tensors.emplace_back(state.tensors.share(handles[index]));
    require(tensor->owner == nullptr || tensor->owner == graph,
            "the tensor '{}' is of another graph", tensor->name);
    if (layouts != nullptr && layouts[index] != nullptr &&
        std::ranges::count(kLayouts, layouts[index]) == 0) {
      fail(synUnsupported, "the tensor '{}' has the layout {}; only CWHN and KCSR are supported",
           tensor->name, layouts[index]);
    }
  }
  return tensors;
}

synNodeId add_node(synGraphHandle handle, const synTensor* inputs, const synTensor* outputs,
                   uint32_t input_count, uint32_t output_count, const void* params,
                   unsigned params_size, const char* guid, const char* name,
                   const char** input_layouts, const char** output_layouts) {
  const Locked state;
  Graph& graph = state->graphs[handle];
  require_array(params, params_size, "params");
  Node node;
  node.guid = &given(guid, "guid");
  state->kernels.at(node.guid);
  node.name =
      name != nullptr && *name != '\0' ? name : formatted("{}_{}", guid, graph.nodes.size());
  node.params = bytes_at(params, params_size);
  node.inputs = tensors_of(*state, handle, inputs, input_count, input_layouts, "inputs");
  node.outputs = tensors_of(*state, handle, outputs, output_count, output_layouts, "outputs");
  return graph.nodes.emplace(unique_number(), std::move(node)).first->first;
}

std::string listing_of(const Recipe& recipe) {
  const auto list = [&recipe](const std::vector<uint32_t>& indices) {
    std::string text;
    for (const uint32_t index : indices) {
      const RecipeTensor& tensor = recipe.tensors[index];
      text += formatted("{}{} {} {}", text.empty() ? "" : ", ", tensor.name,
                        type_name(tensor.layout.type), to_text(tensor.layout.sizes));
    }
    return text;
  };
  std::string text =
      formatted("recipe {}: {} bytes of workspace\n", recipe.name, recipe.workspace_size);
  for (const Step& step : recipe.steps) {
    text += formatted("{}: {}({}) -> {}\n", step.name, step.guid, list(step.inputs),
                      list(step.outputs));
  }
  return text;
}

}  // namespace

synStatus synGraphCreate(synGraphHandle* graph, synDeviceType device_type) {
  return guarded([&] {
    const Locked state;
    first_device_of(device_type);
    synGraphHandle& result = given(graph, "graph");
    result = state->graphs.add({nullptr, device_type, {}, {}});
    state->graphs[result].handle = result;
  });
}

synStatus synGraphDestroy(synGraphHandle graph) {
  return guarded([&] {
    const Locked state;
    for (const auto& [name, tensor] : state->graphs[graph].tensors) {
      state->tensors.remove(tensor);
    }
    state->graphs.remove(graph);
  });
}

synStatus synGraphCompile(synRecipeHandle* recipe, synGraphHandle graph, const char* name,
                          const char* build_log) {
  return guarded([&] {
    const Locked state;
    const Graph& source = state->graphs[graph];
    synRecipeHandle& result = given(recipe, "recipe");
    const bool has_log = build_log != nullptr && *build_log != '\0';
    Recipe compiled{};
    try {
      compiled = compile(source, &given(name, "name"), state->kernels);
    } catch (const Failure& failure) {
      if (has_log) {
        write_text_file(build_log, formatted("error: {}\n", failure.what()));
      }
      throw;
    }
    if (has_log) {
      write_text_file(build_log, listing_of(compiled));
    }
    result = state->recipes.add(std::move(compiled));
  });
}

synStatus synNodeCreate(synGraphHandle graph, const synTensor* inputs, const synTensor* outputs,
                        uint32_t input_count, uint32_t output_count, const void* params,
                        unsigned params_size, const char* guid, const char* name,
                        const char** input_layouts, const char** output_layouts) {
  return guarded([&] {
    add_node(graph, inputs, outputs, input_count, output_count, params, params_size, guid, name,
             input_layouts, output_layouts);
  });
}

synStatus synNodeCreateWithId(synGraphHandle graph, const synTensor* inputs,
                              const synTensor* outputs, uint32_t input_count, uint32_t output_count,
                              const void* params, unsigned params_size, const char* guid,
                              const char* name, synNodeId* node_id, const char** input_layouts,
                              const char** output_layouts) {
  return guarded([&] {
    synNodeId& result = given(node_id, "node_id");
    result = add_node(graph, inputs, outputs, input_count, output_count, params, params_size, guid,
                      name, input_layouts, output_layouts);
  });
}

synStatus synNodeDependencySet(synGraphHandle graph, const synNodeId* blocking,
                               const synNodeId* blocked, uint32_t blocking_count,
                               uint32_t blocked_count) {
  return guarded([&] {
    const Locked state;
    auto& nodes = state->graphs[graph].nodes;
    const auto require_nodes = [&nodes](const synNodeId* ids, uint32_t count, const char* what) {
      require_array(ids, count, what);
      std::for_each_n(ids, count, [&nodes](synNodeId id) {
        require(nodes.contains(id), "the graph has no node {}", id);
      });
    };
    require_nodes(blocking, blocking_count, "blocking");
    require_nodes(blocked, blocked_count, "blocked");
    std::for_each_n(blocked, blocked_count, [&](synNodeId id) {
      nodes.at(id).blockers.insert(blocking, blocking + blocking_count);
    });
  });
}

synStatus synNodeTypeSetPrecision(synGraphHandle graph, const char*, synDataType) {
  return guarded([&] {
    Locked()->graphs.share(graph);
    fail(synUnsupported, "a node's precision is that of its tensors");
  });
}

synStatus synSectionCreate(synSectionHandle* section, uint64_t, synGraphHandle graph) {
  return guarded([&] {
    const Locked state;
    synSectionHandle& result = given(section, "section");
    result = state->sections.add({nullptr, state->graphs[graph].handle});
    state->sections[result].handle = result;
  });
}

synStatus synSectionDestroy(synSectionHandle section) {
  return guarded([&] { Locked()->sections.remove(section); });
}

synStatus synSectionSetPersistent(synSectionHandle section, bool is_persistent) {
  return guarded([&] { Locked()->sections[section].is_persistent = is_persistent; });
}

synStatus synSectionGetPersistent(synSectionHandle section, bool* is_persistent) {
  return guarded(
      [&] { given(is_persistent, "is_persistent") = Locked()->sections[section].is_persistent; });
}

synStatus synSectionSetRMW(synSectionHandle section, bool is_rmw) {
  return guarded([&] { Locked()->sections[section].is_rmw = is_rmw; });
}

synStatus synSectionGetRMW(synSectionHandle section, bool* is_rmw) {
  return guarded([&] { given(is_rmw, "is_rmw") = Locked()->sections[section].is_rmw; });
}

synStatus synSectionSetGroup(synSectionHandle section, uint64_t group) {
  return guarded([&] {
    require(group <= UINT8_MAX, "the group {} is above {}", group, UINT8_MAX);
    Locked()->sections[section].group = group;
  });
}

synStatus synSectionGetGroup(synSectionHandle section, uint64_t* group) {
  return guarded([&] { given(group, "group") = Locked()->sections[section].group; });
}
