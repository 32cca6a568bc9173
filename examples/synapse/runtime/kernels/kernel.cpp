#include "kernels/kernel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace synapse {
namespace {

uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  // Rounding would turn some NaNs into infinities.
  return static_cast<uint16_t>(std::isnan(value) ? bits >> 16 | 0x40
                                                 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

void require_count(size_t count, std::initializer_list<size_t> allowed, const char* what) {
  if (std::ranges::count(allowed, count) == 0) {
    std::string choices;
    for (const size_t choice : allowed) {
      choices += (choices.empty() ? "" : " or ") + std::to_string(choice);
    }
    fail(synInvalidArgument, "its number of {} is {} instead of {}", what, count, choices);
  }
}

void require_all_of_type(const std::vector<Layout>& tensors, synDataType type, const char* what) {
  for (size_t index = 0; index < tensors.size(); ++index) {
    require(tensors[index].type == type, "{} {} is {} instead of {}", what, index,
            type_name(tensors[index].type), type_name(type));
  }
}

void require_sizes(const Sizes& actual, const Sizes& sizes, const char* what, size_t index) {
  if (actual != sizes) {
    fail(synInvalidTensorDimensions, "{} {} is {} instead of {}", what, index, to_text(actual),
         to_text(sizes));
  }
}

}  // namespace

Floats Operand::load() const {
  Floats values(elements());
  if (type == syn_type_float) {
    memcpy(values.data(), data, bytes());
  } else {
    const auto* halves = reinterpret_cast<const uint16_t*>(data);
    std::transform(halves, halves + values.size(), values.begin(),
                   [](uint16_t half) { return std::bit_cast<float>(uint32_t{half} << 16); });
  }
  return values;
}

void Operand::store(const Floats& values) const {
  if (type == syn_type_float) {
    memcpy(data, values.data(), bytes());
  } else {
    std::ranges::transform(values, reinterpret_cast<uint16_t*>(data), to_bf16);
  }
}

void Signature::require_counts(std::initializer_list<size_t> of_inputs,
                               std::initializer_list<size_t> of_outputs) const {
  require_count(inputs.size(), of_inputs, "inputs");
  require_count(outputs.size(), of_outputs, "outputs");
}

void Signature::require_types(synDataType of_inputs, synDataType of_outputs) const {
  require_all_of_type(inputs, of_inputs, "input");
  require_all_of_type(outputs, of_outputs, "output");
}

synDataType Signature::float_type() const {
  const synDataType type = inputs[0].type;
  require(type == syn_type_float || type == syn_type_bf16, "input 0 is {} instead of f32 or bf16",
          type_name(type));
  return type;
}

void Signature::require_input(size_t index, const Sizes& sizes) const {
  require_sizes(inputs[index].sizes, sizes, "input", index);
}

void Signature::require_output(size_t index, const Sizes& sizes) const {
  require_sizes(outputs[index].sizes, sizes, "output", index);
}

void Signature::require_no_params() const { require(params.empty(), "it takes no parameters"); }

KernelTable::KernelTable() {
  add_elementwise_kernels(*this);
  add_matrix_kernels(*this);
  add_window_kernels(*this);
  add_axis_kernels(*this);
  add_movement_kernels(*this);
  add_all_reduce_kernel(*this);
  add_custom_kernels(*this);
}

void KernelTable::add(const std::string& guid, Kernel kernel) {
  if (!kernels_.emplace(guid, std::move(kernel)).second) {
    fail(synNameIsAlreadyUsed, "there is already a kernel '{}'", guid);
  }
}

void KernelTable::add_typed(const std::string& name, const Kernel& kernel) {
  for (const synDataType type : {syn_type_float, syn_type_bf16}) {
    add(name + "_fwd_" + type_name(type), [kernel, type](const Signature& node) {
      node.require_type(type);
      return kernel(node);
    });
  }
}

const std::pair<const std::string, Kernel>& KernelTable::at(const std::string& guid) const {
  auto found = kernels_.find(guid);
  if (const size_t suffix = guid.rfind('_');
      found == kernels_.end() && suffix != std::string::npos) {
    found = kernels_.find(std::string(guid).insert(suffix, "_fwd"));
  }
  require(found != kernels_.end(), "no kernel has the guid '{}'", guid);
  return *found;
}

Sizes broadcast(const Sizes& left, const Sizes& right) {
  Sizes result;
  for (size_t dim = 0; dim < kMaxDims; ++dim) {
    if (left[dim] != right[dim] && left[dim] != 1 && right[dim] != 1) {
      fail(synInvalidTensorDimensions, "its inputs have the sizes {} and {} in dimension {}",
           left[dim], right[dim], dim);
    }
    result[dim] = std::max(left[dim], right[dim]);
  }
  return result;
}

Sizes strides_of(const Sizes& sizes) {
  Sizes strides;
  for (size_t dim = 0; dim < kMaxDims; ++dim) {
    strides[dim] = sizes[dim] == 1 ? 0 : product(sizes, 0, dim);
  }
  return strides;
}

}  // namespace synapse
