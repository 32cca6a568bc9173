// Matrix products.
#include "kernels/kernel.hpp"

namespace synapse {
namespace {

Sizes batch_of(const Sizes& sizes) { return {1, 1, sizes[2], sizes[3], sizes[4]}; }

// The operand's matrices, each transposed if that is asked for.
Floats load_matrices(const Operand& operand, bool is_transposed) {
  Floats values = operand.load();
  if (!is_transposed) {
    return values;
  }
  Sizes sizes = operand.sizes;
  Sizes strides = strides_of(sizes);
  std::swap(sizes[0], sizes[1]);
  std::swap(strides[0], strides[1]);
  Floats result(values.size());
  walk(sizes, strides, {}, [&](size_t at, size_t from, size_t) { result[at] = values[from]; });
  return result;
}

void multiply(const Operands& call, synGEMMParams params, size_t depth) {
  const Floats a = load_matrices(call.inputs[0], params.transpose_a);
  const Floats b = load_matrices(call.inputs[1], params.transpose_b);
  const Operand& output = call.outputs[0];
  const size_t columns = output.sizes[0];
  const size_t rows = output.sizes[1];
  const Floats bias = call.inputs.size() == 3 ? call.inputs[2].load() : Floats(columns);
  Floats result(output.elements());
  walk(batch_of(output.sizes), strides_of(call.inputs[0].sizes), strides_of(call.inputs[1].sizes),
       [&](size_t batch, size_t in_a, size_t in_b) {
         for (size_t row = 0; row < rows; ++row) {
           float* sums = &result[(batch * rows + row) * columns];
           std::copy(bias.begin(), bias.end(), sums);
           for (size_t inner = 0; inner < depth; ++inner) {
             const float factor = a[in_a + row * depth + inner];
             const float* b_row = &b[in_b + inner * columns];
             for (size_t column = 0; column < columns; ++column) {
               sums[column] += factor * b_row[column];
             }
           }
         }
       });
  output.store(result);
}

Run batch_gemm(const Signature& node) {
  node.require_counts({2, 3});
  const synDataType type = node.float_type();
  node.require_types(type, node.outputs[0].type == syn_type_float ? syn_type_float : type);
  // As bytes, since a bool that is neither 0 nor 1 has no defined meaning.
  const auto flags = node.params_or(std::array<uint8_t, sizeof(synGEMMParams)>{});
  const synGEMMParams params{flags[0] != 0, flags[1] != 0};

  const Sizes& a = node.inputs[0].sizes;
  const Sizes& b = node.inputs[1].sizes;
  const size_t depth = a[params.transpose_a ? 1 : 0];
  if (const size_t b_depth = b[params.transpose_b ? 0 : 1]; depth != b_depth) {
    fail(synInvalidTensorDimensions, "its inputs {} and {} have the common sizes {} and {}",
         to_text(a), to_text(b), depth, b_depth);
  }
  Sizes sizes = broadcast(batch_of(a), batch_of(b));
  sizes[0] = b[params.transpose_b ? 1 : 0];
  sizes[1] = a[params.transpose_a ? 0 : 1];
  node.require_output(0, sizes);
  if (node.inputs.size() == 3) {
    node.require_input(2, {sizes[0], 1, 1, 1, 1});
  }
  return [params, depth](const Operands& call) { multiply(call, params, depth); };
}

Run gemm(const Signature& node) {
  for (const Layout& input : node.inputs) {
    if (product(input.sizes, 2) != 1) {
      fail(synInvalidTensorDimensions, "{} is not one matrix; use batch_gemm",
           to_text(input.sizes));
    }
  }
  return batch_gemm(node);
}

}  // namespace

void add_matrix_kernels(KernelTable& table) {
  table.add("gemm", gemm);
  table.add("batch_gemm", batch_gemm);
}

}  // namespace synapse
