// Just enough C++ around the Synapse API to build graphs and run them. Failures throw.
//
//   kit::Library library;
//   kit::Device device;
//   kit::Graph graph;
//   graph.op("relu_fwd_f32", "y", {graph.tensor("x", {3})}, {3});
//   kit::Runner runner(device, graph.compile("relu"));
//   runner.set("x", {-1, 0, 1});
//   runner.run();
//   runner.get("y");
#pragma once

#include <perf_lib_layer_params.h>
#include <synapse_api.h>

#include <bit>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace kit {

using Floats = std::vector<float>;
using Sizes = std::vector<unsigned>;  // fastest dimension first

struct Error : std::runtime_error {
  Error(synStatus its_status, const char* call)
      : std::runtime_error(std::string(call) + " gave the status " + std::to_string(its_status) +
                           "; SHIM_SYNAPSE_LOG=1 shows why"),
        status(its_status) {}

  synStatus status;
};

inline void check(synStatus status, const char* call) {
  if (status != synSuccess) {
    throw Error(status, call);
  }
}

#define KIT_CALL(function, ...) ::kit::check(function(__VA_ARGS__), #function)

struct NoCopies {
  NoCopies() = default;
  NoCopies(const NoCopies&) = delete;
  NoCopies& operator=(const NoCopies&) = delete;
};

struct Library : NoCopies {
  Library() { check(synInitialize(), "synInitialize"); }
  ~Library() { synDestroy(); }
};

// A device with a stream for each job.
struct Device : NoCopies {
  explicit Device(synDeviceType type = synDeviceGaudi2) {
    KIT_CALL(synDeviceAcquireByDeviceType, &id, type);
    KIT_CALL(synStreamCreate, &upload, id, STREAM_TYPE_COPY_HOST_TO_DEVICE, 0);
    KIT_CALL(synStreamCreate, &compute, id, STREAM_TYPE_COMPUTE, 0);
    KIT_CALL(synStreamCreate, &download, id, STREAM_TYPE_COPY_DEVICE_TO_HOST, 0);
  }
  ~Device() { synDeviceRelease(id); }

  synDeviceId id = 0;
  synStreamHandle upload = nullptr;
  synStreamHandle compute = nullptr;
  synStreamHandle download = nullptr;
};

struct Tensor {
  synTensor handle;
  Sizes sizes;
  synDataType type;
};

// Any parameter struct, or none. It refers to the struct, so pass it straight to a call.
struct Params {
  Params() = default;
  template <class Struct>
  Params(const Struct& value) : data(&value), size(sizeof value) {}

  const void* data = nullptr;
  unsigned size = 0;
};

// The tensors that no node writes are its inputs, and those that no node reads its outputs.
class Graph : NoCopies {
 public:
  explicit Graph(synDeviceType type = synDeviceGaudi2) { KIT_CALL(synGraphCreate, &handle_, type); }
  ~Graph() {
    for (synTensor tensor : tensors_) {
      synTensorDestroy(tensor);
    }
    synGraphDestroy(handle_);
  }

  synGraphHandle handle() const { return handle_; }

  Tensor tensor(const std::string& name, const Sizes& sizes, synDataType type = syn_type_float,
                synSectionHandle section = nullptr, uint64_t offset = 0) {
    const synTensorDescriptor descriptor(type, count_of(sizes), sizes.data(), nullptr,
                                         name.c_str());
    synTensor made = nullptr;
    KIT_CALL(synTensorCreate, &made, &descriptor, section, offset);
    return {tensors_.emplace_back(made), sizes, type};
  }

  Tensor constant(const std::string& name, const Sizes& sizes, Floats values) {
    const synTensorDescriptor descriptor(syn_type_float, count_of(sizes), sizes.data(),
                                         constants_.emplace_back(std::move(values)).data(),
                                         name.c_str());
    synTensor made = nullptr;
    KIT_CALL(synConstTensorCreate, &made, &descriptor);
    return {tensors_.emplace_back(made), sizes, syn_type_float};
  }

  synNodeId node(const std::string& guid, const std::string& name,
                 const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                 Params params = {}) {
    synNodeId id = 0;
    KIT_CALL(synNodeCreateWithId, handle_, handles_of(inputs).data(), handles_of(outputs).data(),
             count_of(inputs), count_of(outputs), params.data, params.size, guid.c_str(),
             name.c_str(), &id, nullptr, nullptr);
    return id;
  }

  // A node and its output, both called `name`. The output has the type of the first input, and
  // its sizes too if `sizes` is empty.
  Tensor op(const std::string& guid, const std::string& name, const std::vector<Tensor>& inputs,
            const Sizes& sizes = {}, Params params = {}) {
    Tensor output = tensor(name, sizes.empty() ? inputs.at(0).sizes : sizes, inputs.at(0).type);
    node(guid, name, inputs, {output}, params);
    return output;
  }

  synRecipeHandle compile(const std::string& name) const {
    synRecipeHandle recipe = nullptr;
    KIT_CALL(synGraphCompile, &recipe, handle_, name.c_str(), nullptr);
    return recipe;
  }

 private:
  template <class Item>
  static unsigned count_of(const std::vector<Item>& items) {
    return static_cast<unsigned>(items.size());
  }

  static std::vector<synTensor> handles_of(const std::vector<Tensor>& tensors) {
    std::vector<synTensor> handles;
    handles.reserve(tensors.size());
    for (const Tensor& tensor : tensors) {
      handles.push_back(tensor.handle);
    }
    return handles;
  }

  synGraphHandle handle_ = nullptr;
  std::vector<synTensor> tensors_;
  std::vector<Floats> constants_;
};

// Owns a recipe whose persistent tensors are f32 or bf16, and memory for them.
class Runner : NoCopies {
 public:
  Runner(const Device& device, synRecipeHandle recipe) : device_(device), recipe_(recipe) {
    uint32_t count = 0;
    KIT_CALL(synTensorRetrievePersistentAmount, recipe, &count);
    using Name = char[ENQUEUE_TENSOR_NAME_MAX_SIZE];
    std::vector<char> storage(count * sizeof(Name));
    auto* names = reinterpret_cast<Name*>(storage.data());
    KIT_CALL(synTensorRetrieveNames, recipe, names, count);
    for (uint32_t index = 0; index < count; ++index) {
      auto& [name, buffer] = *buffers_.emplace(names[index], Buffer{}).first;
      buffer.info.tensorName = name.c_str();
      KIT_CALL(synTensorRetrieveInfosByName, recipe, 1, &buffer.info);
      KIT_CALL(synHostMalloc, device.id, buffer.bytes(), 0, &buffer.host);
      KIT_CALL(synDeviceMalloc, device.id, buffer.bytes(), 0, 0, &buffer.address);
      bindings_.push_back({name.c_str(), buffer.address, DATA_TENSOR, {}});
    }
    uint64_t workspace_size = 0;
    KIT_CALL(synWorkspaceGetSize, &workspace_size, recipe);
    if (workspace_size != 0) {
      KIT_CALL(synDeviceMalloc, device.id, workspace_size, 0, 0, &workspace_);
    }
    KIT_CALL(synEventCreate, &uploaded_, device.id, 0);
    KIT_CALL(synEventCreate, &computed_, device.id, 0);
  }

  ~Runner() {
    synEventDestroy(uploaded_);
    synEventDestroy(computed_);
    for (const auto& [name, buffer] : buffers_) {
      synHostFree(device_.id, buffer.host, 0);
      synDeviceFree(device_.id, buffer.address, 0);
    }
    if (workspace_ != 0) {
      synDeviceFree(device_.id, workspace_, 0);
    }
    synRecipeDestroy(recipe_);
  }

  // Starts the copy to the device. For bf16, the low bits are cut off.
  void set(const std::string& name, const Floats& values) {
    const Buffer& buffer = buffers_.at(name);
    if (values.size() * buffer.width() != buffer.bytes()) {
      throw std::length_error("the wrong number of values for " + name);
    }
    for (size_t index = 0; index < values.size(); ++index) {
      const uint32_t bits = std::bit_cast<uint32_t>(values[index]) >> buffer.dropped_bits();
      memcpy(buffer.element(index), &bits, buffer.width());
    }
    KIT_CALL(synMemCopyAsync, device_.upload, reinterpret_cast<uint64_t>(buffer.host),
             buffer.bytes(), buffer.address, HOST_TO_DRAM);
  }

  // Queues the recipe behind the uploads, and the copies of its outputs behind the recipe.
  void launch() {
    KIT_CALL(synEventRecord, uploaded_, device_.upload);
    KIT_CALL(synStreamWaitEvent, device_.compute, uploaded_, 0);
    KIT_CALL(synLaunch, device_.compute, bindings_.data(), static_cast<uint32_t>(bindings_.size()),
             workspace_, recipe_);
    KIT_CALL(synEventRecord, computed_, device_.compute);
    KIT_CALL(synStreamWaitEvent, device_.download, computed_, 0);
    for (const auto& [name, buffer] : buffers_) {
      if (buffer.info.isInput == 0) {
        KIT_CALL(synMemCopyAsync, device_.download, buffer.address, buffer.bytes(),
                 reinterpret_cast<uint64_t>(buffer.host), DRAM_TO_HOST);
      }
    }
  }

  void wait() const { KIT_CALL(synStreamSynchronize, device_.download); }

  void run() {
    launch();
    wait();
  }

  // After `wait`.
  Floats get(const std::string& name) const {
    const Buffer& buffer = buffers_.at(name);
    Floats values(buffer.bytes() / buffer.width());
    for (size_t index = 0; index < values.size(); ++index) {
      uint32_t bits = 0;
      memcpy(&bits, buffer.element(index), buffer.width());
      values[index] = std::bit_cast<float>(bits << buffer.dropped_bits());
    }
    return values;
  }

  synRecipeHandle recipe() const { return recipe_; }
  uint64_t workspace() const { return workspace_; }
  const std::vector<synLaunchTensorInfo>& bindings() const { return bindings_; }  // by name

 private:
  struct Buffer {
    TensorMetadataInfo info;
    void* host;
    uint64_t address;

    size_t bytes() const { return info.roiSizeInBytes; }
    size_t width() const { return info.elementType == syn_type_bf16 ? 2 : 4; }
    size_t dropped_bits() const { return 32 - 8 * width(); }
    char* element(size_t index) const { return static_cast<char*>(host) + index * width(); }
  };

  const Device& device_;
  synRecipeHandle recipe_;
  std::map<std::string, Buffer> buffers_;
  std::vector<synLaunchTensorInfo> bindings_;
  uint64_t workspace_ = 0;
  synEventHandle uploaded_ = nullptr;
  synEventHandle computed_ = nullptr;
};

}  // namespace kit
