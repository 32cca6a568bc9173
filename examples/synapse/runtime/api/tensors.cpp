// Making and describing tensors.
#include <algorithm>

#include "core/state.hpp"

using namespace synapse;

namespace {

constexpr uint64_t kMostOffset = uint64_t{1} << 40;

bool are_zeros(const uint32_t* values, size_t count) {
  return std::all_of(values, values + count, [](uint32_t value) { return value == 0; });
}

Tensor new_tensor(const char* name, synTensorType type) {
  require(static_cast<unsigned>(type) < TENSOR_TYPE_MAX, "{} is not a tensor type",
          static_cast<int>(type));
  if (type != DATA_TENSOR) {
    fail(synUnsupported, "there are no shape tensors or dynamic tensors");
  }
  Tensor tensor;
  tensor.name = name != nullptr && *name != '\0' ? name : formatted("Tensor_{}", unique_number());
  require(tensor.name.size() < ENQUEUE_TENSOR_NAME_MAX_SIZE, "a name has at most {} bytes",
          ENQUEUE_TENSOR_NAME_MAX_SIZE - 1);
  return tensor;
}

// `strides` are in bytes, and start at dimension `first`.
void require_dense(const Layout& layout, const uint32_t* strides, size_t first) {
  for (size_t dim = first; dim < (layout.dims == 0 ? kMaxDims : layout.dims); ++dim) {
    const uint32_t stride = strides[dim - first];
    if (stride != 0 &&
        (layout.dims == 0 || stride != product(layout.sizes, 0, dim) * element_size(layout.type))) {
      fail(synUnsupported, "the stride {} of dimension {} is not that of a dense tensor", stride,
           dim);
    }
  }
}

Tensor described_by(const synTensorDescriptor& descriptor) {
  Tensor tensor = new_tensor(descriptor.m_name, descriptor.m_tensorType);
  within("the tensor '" + tensor.name + "'", [&] {
    const uint32_t dims = descriptor.m_dims;
    element_size(descriptor.m_dataType);
    tensor.layout.type = descriptor.m_dataType;
    tensor.layout.set_sizes(dims, descriptor.m_sizes);
    require_dense(tensor.layout, descriptor.m_strides, 0);
    if (!are_zeros(descriptor.m_minSizes, dims) &&
        !std::equal(descriptor.m_sizes, descriptor.m_sizes + dims, descriptor.m_minSizes)) {
      fail(synUnsupported, "its minimum sizes differ, and there are no dynamic tensors");
    }
  });
  return tensor;
}

void assign(const State& state, Tensor& tensor, synSectionHandle handle, uint64_t offset) {
  const auto& section = state.sections.share(handle);
  require(tensor.data == nullptr, "the tensor '{}' is a constant", tensor.name);
  require(tensor.owner == nullptr || tensor.owner == section->graph,
          "the tensor '{}' and the section are of different graphs", tensor.name);
  require(offset <= kMostOffset, "the offset {} is above 2^40", offset);
  tensor.section = section;
  tensor.offset = offset;
}

void require_geometry_type(synGeometryType type) {
  require(static_cast<unsigned>(type) <= synGeometryMaxSizes, "{} is not a geometry type",
          static_cast<int>(type));
}

void refuse_quantization(synTensor tensor) {
  Locked()->tensors.share(tensor);
  fail(synUnsupported, "there are no quantized kernels");
}

}  // namespace

synStatus synTensorCreate(synTensor* tensor, const synTensorDescriptor* descriptor,
                          synSectionHandle section, uint64_t offset) {
  return guarded([&] {
    const Locked state;
    synTensor& result = given(tensor, "tensor");
    Tensor made = described_by(given(descriptor, "descriptor"));
    if (section != nullptr) {
      assign(*state, made, section, offset);
    } else {
      require(offset == 0, "the tensor '{}' has an offset and no section", made.name);
    }
    result = state->tensors.add(std::move(made));
  });
}

synStatus synConstTensorCreate(synTensor* tensor, const synTensorDescriptor* descriptor) {
  return guarded([&] {
    const Locked state;
    synTensor& result = given(tensor, "tensor");
    Tensor made = described_by(given(descriptor, "descriptor"));
    require(descriptor->m_ptr != nullptr, "the constant '{}' has no data", made.name);
    made.data = descriptor->m_ptr;
    made.data_size = made.layout.bytes();
    made.data_type = made.layout.type;
    result = state->tensors.add(std::move(made));
  });
}

synStatus synTensorHandleCreate(synTensor* tensor, synGraphHandle graph, synTensorType tensor_type,
                                const char* name) {
  return guarded([&] {
    const Locked state;
    synTensor& result = given(tensor, "tensor");
    auto& owned = state->graphs[graph].tensors;
    Tensor made = new_tensor(name, tensor_type);
    made.owner = graph;
    if (owned.contains(made.name)) {
      fail(synNameIsAlreadyUsed, "the graph already has a tensor '{}'", made.name);
    }
    result = state->tensors.add(made);
    owned.emplace(made.name, result);
  });
}

synStatus synTensorDestroy(synTensor tensor) {
  return guarded([&] {
    const Locked state;
    if (const Tensor& doomed = state->tensors[tensor]; doomed.owner != nullptr) {
      state->graphs[doomed.owner].tensors.erase(doomed.name);
    }
    state->tensors.remove(tensor);
  });
}

synStatus synTensorGetName(synTensor tensor, uint64_t capacity, char* name) {
  return guarded([&] { copy_text(Locked()->tensors[tensor].name, name, capacity); });
}

synStatus synTensorSetGeometry(synTensor tensor, const synTensorGeometry* geometry,
                               synGeometryType geometry_type) {
  return guarded([&] {
    const Locked state;
    Tensor& target = state->tensors[tensor];
    require_geometry_type(geometry_type);
    Layout layout = target.layout;
    layout.set_sizes(given(geometry, "geometry").dims, geometry->sizes);
    const bool has_other_bound = (target.bounds_set & ~(1U << geometry_type)) != 0;
    if (has_other_bound && layout.sizes != target.layout.sizes) {
      fail(synUnsupported, "the tensor '{}' would be dynamic, between {} and {}", target.name,
           to_text(target.layout.sizes), to_text(layout.sizes));
    }
    target.layout = layout;
    target.bounds_set |= 1U << geometry_type;
  });
}

synStatus synTensorGetGeometry(synTensor tensor, synTensorGeometry* geometry,
                               synGeometryType geometry_type) {
  return guarded([&] {
    const Layout layout = Locked()->tensors[tensor].layout;
    require_geometry_type(geometry_type);
    if (layout.dims == 0) {
      fail(synObjectNotInitialized, "the tensor has no geometry");
    }
    layout.get_sizes(given(geometry, "geometry").sizes);
    geometry->dims = layout.dims;
  });
}

synStatus synTensorSetDeviceLayout(synTensor tensor, const synTensorDeviceLayout* layout) {
  return guarded([&] {
    const Locked state;
    Layout changed = state->tensors[tensor].layout;
    changed.type = given(layout, "layout").deviceDataType;
    element_size(changed.type);
    require_dense(changed, layout->strides, 1);
    state->tensors[tensor].layout = changed;
  });
}

synStatus synTensorGetDeviceLayout(synTensor tensor, synTensorDeviceLayout* layout) {
  return guarded([&] {
    const synDataType type = Locked()->tensors[tensor].layout.type;
    given(layout, "layout") = {{}, type};
  });
}

synStatus synTensorAssignToSection(synTensor tensor, synSectionHandle section, uint64_t offset) {
  return guarded([&] {
    const Locked state;
    assign(*state, state->tensors[tensor], section, offset);
  });
}

synStatus synTensorGetSection(synTensor tensor, synSectionHandle* section, uint64_t* offset) {
  return guarded([&] {
    const Locked state;
    const Tensor& source = state->tensors[tensor];
    given(section, "section") = source.section == nullptr ? nullptr : source.section->handle;
    given(offset, "offset") = source.offset;
  });
}

synStatus synTensorSetHostPtr(synTensor tensor, void* data, uint64_t size, synDataType data_type,
                              bool copy) {
  return guarded([&] {
    const Locked state;
    Tensor& target = state->tensors[tensor];
    require(target.section == nullptr, "the tensor '{}' is in a section", target.name);
    require(data != nullptr && size != 0, "there is no data");
    element_size(data_type);
    if (copy) {
      target.copy = bytes_at(data, size);
    }
    target.data = copy ? target.copy.data() : data;
    target.data_size = size;
    target.data_type = data_type;
  });
}

synStatus synTensorGetHostPtr(synTensor tensor, void** data, uint64_t* size,
                              synDataType* data_type) {
  return guarded([&] {
    const Locked state;
    const Tensor& source = state->tensors[tensor];
    given(data, "data") = source.data;
    given(size, "size") = source.data_size;
    given(data_type, "data_type") = source.data_type;
  });
}

synStatus synTensorSetQuantizationData(synTensor tensor, synQuantizationProperty, void*, uint64_t) {
  return guarded([&] { refuse_quantization(tensor); });
}

synStatus synTensorGetQuantizationData(synTensor tensor, synQuantizationProperty, void*, uint64_t) {
  return guarded([&] { refuse_quantization(tensor); });
}
