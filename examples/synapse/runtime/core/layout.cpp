#include "core/layout.hpp"

#include <algorithm>

namespace synapse {
namespace {

constexpr size_t kMostElements = size_t{1} << 40;

struct TypeFacts {
  synDataType type;
  const char* name;
  size_t size;
};

const TypeFacts& facts_of(synDataType type) {
  static constexpr TypeFacts kTypes[] = {{syn_type_float, "f32", 4}, {syn_type_bf16, "bf16", 2},
                                         {syn_type_int8, "i8", 1},   {syn_type_uint8, "u8", 1},
                                         {syn_type_int16, "i16", 2}, {syn_type_uint16, "u16", 2},
                                         {syn_type_int32, "i32", 4}, {syn_type_uint32, "u32", 4}};
  const auto* found = std::ranges::find(kTypes, type, &TypeFacts::type);
  require(found != std::end(kTypes), "{} is not a data type", static_cast<int>(type));
  return *found;
}

}  // namespace

size_t product(const Sizes& sizes, size_t from, size_t to) {
  size_t result = 1;
  for (size_t dim = from; dim < to; ++dim) {
    result *= sizes[dim];
  }
  return result;
}

std::string to_text(const Sizes& sizes) {
  size_t dims = kMaxDims;
  while (dims > 1 && sizes[dims - 1] == 1) {
    --dims;
  }
  std::string text;
  for (size_t dim = 0; dim < dims; ++dim) {
    text += (dim == 0 ? "[" : ", ") + std::to_string(sizes[dim]);
  }
  return text + "]";
}

size_t element_size(synDataType type) { return facts_of(type).size; }
const char* type_name(synDataType type) { return facts_of(type).name; }

void Layout::set_sizes(uint32_t count, const uint32_t* values) {
  if (count == 0 || count > kMaxDims) {
    fail(synInvalidTensorDimensions, "a tensor has 1 to {} dimensions, not {}", kMaxDims, count);
  }
  Sizes checked{1, 1, 1, 1, 1};
  for (size_t dim = 0; dim < count; ++dim) {
    if (values[dim] == 0) {
      fail(synInvalidTensorDimensions, "dimension {} has the size 0", dim);
    }
    if (values[dim] > kMostElements / product(checked)) {
      fail(synInvalidTensorDimensions, "a tensor has at most 2^40 elements");
    }
    checked[dim] = values[dim];
  }
  dims = count;
  sizes = checked;
}

void Layout::get_sizes(uint32_t* values) const {
  std::ranges::transform(sizes, values, [](size_t size) { return static_cast<uint32_t>(size); });
}

}  // namespace synapse
