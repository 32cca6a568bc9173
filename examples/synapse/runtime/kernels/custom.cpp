// Kernels from the user's libraries.
#include <dlfcn.h>
#include <synapse_kernels.h>

#include <cstdlib>
#include <sstream>

#include "kernels/kernel.hpp"

namespace synapse {
namespace {

void* data_of(const Layout&) { return nullptr; }
void* data_of(const Operand& operand) { return operand.data; }

template <class Tensor>
std::vector<synKernelTensor> describe(const std::vector<Tensor>& tensors) {
  std::vector<synKernelTensor> result;
  for (const Tensor& tensor : tensors) {
    result.push_back({data_of(tensor), tensor.elements(), tensor.type, tensor.dims, {}});
    tensor.get_sizes(result.back().sizes);
  }
  return result;
}

template <class Node>
void call_kernel(synKernelFunction function, const Node& node, const Bytes& params,
                 synStatus on_failure) {
  const auto inputs = describe(node.inputs);
  const auto outputs = describe(node.outputs);
  const synKernelCall call{inputs.data(),
                           outputs.data(),
                           static_cast<uint32_t>(inputs.size()),
                           static_cast<uint32_t>(outputs.size()),
                           params.data(),
                           static_cast<uint32_t>(params.size())};
  if (const char* cause = function(&call)) {
    throw Failure(on_failure, cause);
  }
}

// The library stays loaded, since its kernels may be running until the process ends.
void add_library(KernelTable& table, const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW);
  if (handle == nullptr) {
    throw Failure(synInvalidArgument, dlerror());
  }
  const auto* library = static_cast<synKernelLibrary*>(dlsym(handle, "synapse_kernel_library"));
  if (library == nullptr) {
    fail(synInvalidArgument, "it does not define synapse_kernel_library");
  }
  require(library->abi == SYN_KERNEL_ABI, "it is for ABI {}, and this library has {}", library->abi,
          SYN_KERNEL_ABI);
  require_array(library->kernels, library->kernel_count, "its list of kernels");
  for (uint32_t index = 0; index < library->kernel_count; ++index) {
    const synKernel kernel = library->kernels[index];
    require(kernel.guid != nullptr && kernel.check != nullptr && kernel.run != nullptr,
            "kernel {} lacks its guid, check or run", index);
    table.add(kernel.guid, [kernel](const Signature& node) -> Run {
      call_kernel(kernel.check, node, node.params, synInvalidArgument);
      return [kernel, params = node.params](const Operands& call) {
        call_kernel(kernel.run, call, params, synFail);
      };
    });
  }
}

}  // namespace

void add_custom_kernels(KernelTable& table) {
  const char* list = secure_getenv("SHIM_SYNAPSE_KERNELS");
  std::istringstream paths(list == nullptr ? "" : list);
  for (std::string path; std::getline(paths, path, ':');) {
    if (!path.empty()) {
      within("SHIM_SYNAPSE_KERNELS: " + path, [&] { add_library(table, path); });
    }
  }
}

}  // namespace synapse
