// Kernels that move elements of any type without looking at them.
#include <algorithm>

#include "kernels/kernel.hpp"

namespace synapse {
namespace {

Run reshape(const Signature& node) {
  node.require_counts({1});
  node.require_no_params();
  node.require_type(node.inputs[0].type);
  if (node.inputs[0].elements() != node.outputs[0].elements()) {
    fail(synInvalidTensorDimensions, "{} and {} differ in their number of elements",
         to_text(node.inputs[0].sizes), to_text(node.outputs[0].sizes));
  }
  return [](const Operands& call) {
    memmove(call.outputs[0].data, call.inputs[0].data, call.inputs[0].bytes());
  };
}

Run copy(const Signature& node) {
  node.require_counts({1});
  node.require_output(0, node.inputs[0].sizes);
  return reshape(node);
}

Run clear(const Signature& node) {
  node.require_counts({0});
  node.require_no_params();
  return [](const Operands& call) { memset(call.outputs[0].data, 0, call.outputs[0].bytes()); };
}

Run transpose(const Signature& node) {
  node.require_counts({1});
  const Layout& input = node.inputs[0];
  node.require_type(input.type);
  const auto params = node.params_as<synTransposeParams>();
  require(params.tensorDim == input.dims, "its tensorDim is {}, and input 0 has {} dimensions",
          params.tensorDim, input.dims);
  constexpr unsigned kDims[] = {0, 1, 2, 3, 4};
  require(std::is_permutation(kDims, kDims + input.dims, params.permutation),
          "its permutation does not name each of the {} dimensions once", input.dims);
  Sizes sizes = input.sizes;
  Sizes strides{};
  for (size_t dim = 0; dim < input.dims; ++dim) {
    sizes[dim] = input.sizes[params.permutation[dim]];
    strides[dim] = strides_of(input.sizes)[params.permutation[dim]];
  }
  node.require_output(0, sizes);
  return [strides, size = element_size(input.type)](const Operands& call) {
    const Bytes source = bytes_at(call.inputs[0].data, call.inputs[0].bytes());
    walk(call.outputs[0].sizes, strides, {}, [&](size_t at, size_t from, size_t) {
      memcpy(call.outputs[0].data + at * size, &source[from * size], size);
    });
  };
}

}  // namespace

void add_movement_kernels(KernelTable& table) {
  table.add("memcpy", copy);
  table.add("memset", clear);
  table.add("reshape", reshape);
  table.add("transpose", transpose);
}

}  // namespace synapse
