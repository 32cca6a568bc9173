// What a kernel is, and the kernels by guid.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/layout.hpp"

namespace synapse {

using Bytes = std::vector<std::byte>;
using Floats = std::vector<float>;

inline Bytes bytes_at(const void* data, size_t size) {
  return {static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + size};
}

// Kernels load all inputs before they store, so an output may be at the address of an input.
// They compute in f32 or better, and bf16 is rounded once, to nearest even, in `store`.
struct Operand : Layout {
  std::byte* data;

  Floats load() const;
  void store(const Floats& values) const;
};

struct Operands {
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
};

// A node as its kernel sees it at compile time.
struct Signature {
  std::vector<Layout> inputs;
  std::vector<Layout> outputs;
  Bytes params;

  void require_counts(std::initializer_list<size_t> of_inputs,
                      std::initializer_list<size_t> of_outputs = {1}) const;
  void require_type(synDataType of_all) const { require_types(of_all, of_all); }
  void require_types(synDataType of_inputs, synDataType of_outputs) const;
  // The type of the first input, which must be f32 or bf16.
  synDataType float_type() const;
  void require_input(size_t index, const Sizes& sizes) const;
  void require_output(size_t index, const Sizes& sizes) const;
  void require_no_params() const;

  template <class Params>
  Params params_as() const {
    require(params.size() == sizeof(Params), "its parameters have {} bytes instead of {}",
            params.size(), sizeof(Params));
    Params result;
    memcpy(&result, params.data(), sizeof result);
    return result;
  }

  template <class Params>
  Params params_or(const Params& fallback) const {
    return params.empty() ? fallback : params_as<Params>();
  }
};

// A kernel checks a node, and returns what runs it.
using Run = std::function<void(const Operands&)>;
using Kernel = std::function<Run(const Signature&)>;

class KernelTable {
 public:
  // Has the built-in kernels, and those that SHIM_SYNAPSE_KERNELS names.
  KernelTable();

  void add(const std::string& guid, Kernel kernel);
  // Adds NAME_fwd_f32 and NAME_fwd_bf16, whose tensors all have that type.
  void add_typed(const std::string& name, const Kernel& kernel);

  // The entry with the guid in full: "_fwd" may be left out of a name.
  const std::pair<const std::string, Kernel>& at(const std::string& guid) const;

 private:
  std::map<std::string, Kernel> kernels_;
};

void add_elementwise_kernels(KernelTable& table);
void add_matrix_kernels(KernelTable& table);
void add_window_kernels(KernelTable& table);
void add_axis_kernels(KernelTable& table);
void add_movement_kernels(KernelTable& table);
void add_all_reduce_kernel(KernelTable& table);
void add_custom_kernels(KernelTable& table);

// The sizes that both stretch to, where a size of 1 stretches to any.
Sizes broadcast(const Sizes& left, const Sizes& right);

// Element strides of a dense tensor, but 0 where its size is 1, so that it stretches.
Sizes strides_of(const Sizes& sizes);

// Visits the positions within `sizes` in memory order, with their offsets under two sets of
// strides.
template <class Visit>
void walk(const Sizes& sizes, const Sizes& left_strides, const Sizes& right_strides,
          const Visit& visit) {
  const size_t rows = product(sizes, 1);
  for (size_t row = 0; row < rows; ++row) {
    size_t left = 0;
    size_t right = 0;
    for (size_t dim = 1, rest = row; rest != 0; rest /= sizes[dim++]) {
      left += rest % sizes[dim] * left_strides[dim];
      right += rest % sizes[dim] * right_strides[dim];
    }
    for (size_t column = 0; column < sizes[0]; ++column) {
      visit(row * sizes[0] + column, left + column * left_strides[0],
            right + column * right_strides[0]);
    }
  }
}

// Unlike std::max and std::fmax, these pass on a NaN from either side.
template <class Number>
Number larger(Number left, Number right) {
  return left > right || __builtin_isnan(left) ? left : right;
}

template <class Number>
Number smaller(Number left, Number right) {
  return left < right || __builtin_isnan(left) ? left : right;
}

}  // namespace synapse
