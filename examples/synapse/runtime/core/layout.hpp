// The type and the sizes of a dense tensor.
#pragma once

#include <array>

#include "core/failure.hpp"

namespace synapse {

constexpr size_t kMaxDims = HABANA_DIM_MAX;

// Fastest dimension first, and 1 in the dimensions that a tensor does not have.
using Sizes = std::array<size_t, kMaxDims>;

size_t product(const Sizes& sizes, size_t from = 0, size_t to = kMaxDims);
std::string to_text(const Sizes& sizes);

size_t element_size(synDataType type);
const char* type_name(synDataType type);

struct Layout {
  synDataType type = syn_type_na;
  uint32_t dims = 0;
  Sizes sizes{1, 1, 1, 1, 1};

  void set_sizes(uint32_t count, const uint32_t* values);
  void get_sizes(uint32_t* values) const;

  size_t elements() const { return product(sizes); }
  size_t bytes() const { return elements() * element_size(type); }
};

}  // namespace synapse
