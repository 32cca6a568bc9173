// A launch without a graph makes one of a single node.
#include "api/rebuild.hpp"
#include "core/state.hpp"

using namespace synapse;

namespace {

struct Request {
  synDeviceType device_type;
  std::string guid;
  std::vector<Tensor> tensors;  // the inputs and then the outputs
};

// Each place gets a tensor of its own, so the program may use one twice, or in place.
void add_tensors(const State& state, const synTensor* handles, uint32_t count, const char* role,
                 Request& request) {
  require_array(handles, count, "a list of tensors");
  for (uint32_t index = 0; index < count; ++index) {
    Tensor& tensor = request.tensors.emplace_back(state.tensors[handles[index]]);
    if (tensor.data != nullptr) {
      require(tensor.data_type == tensor.layout.type && tensor.data_size == tensor.layout.bytes(),
              "the host data of '{}' does not match its layout", tensor.name);
      tensor.copy = bytes_at(tensor.data, tensor.data_size);
    }
    tensor.name = formatted("{}_{}", role, index);
  }
}

}  // namespace

synStatus synImperativeLaunch(synStreamHandle stream, const synTensor* inputs,
                              const synTensor* outputs, uint32_t input_count, uint32_t output_count,
                              const void* params, unsigned params_size, const char* guid,
                              const uint64_t* addresses) {
  return guarded([&] {
    Request request{};
    {
      const Locked state;
      request.device_type = model_of(state->streams[stream].device->id).type;
      request.guid = state->kernels.at(&given(guid, "guid")).first;
      add_tensors(*state, inputs, input_count, "input", request);
      add_tensors(*state, outputs, output_count, "output", request);
    }
    require_array(params, params_size, "params");
    require_array(addresses, request.tensors.size(), "addresses");

    Rebuild graph(request.device_type);
    std::vector<synTensor> handles;
    std::vector<synLaunchTensorInfo> bindings;
    for (Tensor& tensor : request.tensors) {
      const bool is_constant = tensor.data != nullptr;
      if (!is_constant) {
        bindings.push_back({tensor.name.c_str(), addresses[handles.size()], DATA_TENSOR, {}});
      }
      handles.push_back(
          graph.tensor(tensor.name, tensor.layout, is_constant ? tensor.copy.data() : nullptr));
    }
    const auto first_output = handles.begin() + input_count;
    graph.node(request.guid, request.guid, {handles.begin(), first_output},
               {first_output, handles.end()}, bytes_at(params, params_size));
    synRecipeHandle recipe = graph.compile(request.guid);
    const synStatus status =
        synLaunch(stream, bindings.data(), static_cast<uint32_t>(bindings.size()), 0, recipe);
    synRecipeDestroy(recipe);
    succeed(status, "synLaunch");
  });
}
