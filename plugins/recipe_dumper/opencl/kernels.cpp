#include "kernels.hpp"

#include <shim/api/opencl.h>

#include <algorithm>
#include <cstring>
#include <shim/support/globs.hpp>

#include "library.hpp"

namespace recipe_dumper::opencl {

namespace calls = shim::opencl;

bool is_chosen(const std::vector<std::string>& globs, const std::string& name) {
  return !globs.empty() && shim::GlobList(globs).matches(name.c_str());
}

Kernels::Kernels(shim::Host& host, Programs& programs)
    : programs_(programs), globs_(host.setting<std::vector<std::string>>("kernels")) {
  follow_kernels(host);
  follow_arguments(host);
  follow_objects(host);
}

std::optional<Kernel> Kernels::find(cl_kernel kernel) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(kernel);
  return found != kernels_.end() ? std::optional(found->second) : std::nullopt;
}

bool Kernels::is_alive(cl_mem memory) {
  const std::lock_guard lock(mutex_);
  return memories_.contains(memory);
}

void Kernels::follow_kernels(shim::Host& host) {
  host.on_exit<calls::clCreateKernel>([this](auto& call) {
    if (call.result() != nullptr) {
      created(call.result(), call.args().program);
    }
  });
  host.on_exit<calls::clCreateKernelsInProgram>([this](auto& call) {
    if (const auto& args = call.args(); call.result() == CL_SUCCESS && args.kernels != nullptr) {
      const size_t count =
          args.num_kernels_ret != nullptr
              ? *args.num_kernels_ret
              : value_of<size_t>(loaded().clGetProgramInfo, args.program, CL_PROGRAM_NUM_KERNELS);
      for (size_t index = 0; index < std::min<size_t>(count, args.num_kernels); ++index) {
        created(args.kernels[index], args.program);
      }
    }
  });
  host.on_exit<calls::clCloneKernel>([this](auto& call) {
    if (call.result() != nullptr) {
      replace(call.result(), find(call.args().source_kernel));
    }
  });
}

void Kernels::follow_arguments(shim::Host& host) {
  const auto change = [this](auto& call, const auto& edit) {
    const std::lock_guard lock(mutex_);
    const auto found = kernels_.find(call.args().kernel);
    if (call.result() == CL_SUCCESS && found != kernels_.end()) {
      edit(found->second, call.args());
    }
  };
  host.on_exit<calls::clSetKernelArg>([this, change](auto& call) {
    change(call, [this](Kernel& kernel, const auto& args) {
      kernel.arguments[args.arg_index] = classify(args.arg_size, args.arg_value);
    });
  });
  host.on_exit<calls::clSetKernelArgSVMPointer>([change](auto& call) {
    change(call, [](Kernel& kernel, const auto& args) {
      kernel.arguments[args.arg_index].kind = Argument::kSvm;
    });
  });
  host.on_exit<calls::clSetKernelExecInfo>([change](auto& call) {
    change(call, [](Kernel& kernel, const auto& args) {
      if (args.param_name == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
        kernel.uses_svm = args.param_value_size > 0;
      }
    });
  });
}

// Drivers need not describe a kernel's arguments, so a handle is known by its value.
void Kernels::follow_objects(shim::Host& host) {
  const auto forget = [](cl_mem memory, void* data) {
    auto& self = *static_cast<Kernels*>(data);
    const std::lock_guard lock(self.mutex_);
    self.memories_.erase(memory);
  };
  host.on_exit({"opencl", "clCreate*Buffer*,clCreateImage*,clCreatePipe,clCreateFrom*,!*Event*"},
               [this, forget](shim::AnyCall& call) {
                 if (auto* memory = reinterpret_cast<cl_mem>(call.result().integer().value_or(0))) {
                   loaded().clSetMemObjectDestructorCallback(memory, forget, this);
                   const std::lock_guard lock(mutex_);
                   memories_.insert(memory);
                 }
               });
  host.on_exit({"opencl", "clCreateSampler*"}, [this](shim::AnyCall& call) {
    if (auto* handle = reinterpret_cast<cl_sampler>(call.result().integer().value_or(0))) {
      const auto ask = [handle](cl_sampler_info key) {
        return value_of<cl_uint>(loaded().clGetSamplerInfo, handle, key);
      };
      const Sampler sampler{ask(CL_SAMPLER_NORMALIZED_COORDS) != 0, ask(CL_SAMPLER_ADDRESSING_MODE),
                            ask(CL_SAMPLER_FILTER_MODE)};
      const std::lock_guard lock(mutex_);
      samplers_[handle] = sampler;
    }
  });
}

void Kernels::created(cl_kernel kernel, cl_program program) {
  const std::string name = text_of(loaded().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  replace(kernel, is_chosen(globs_, name)
                      ? std::optional(Kernel{name, programs_.folder_of(program), {}, false})
                      : std::nullopt);
}

void Kernels::replace(cl_kernel kernel, std::optional<Kernel> state) {
  const std::lock_guard lock(mutex_);
  kernels_.erase(kernel);
  if (state) {
    kernels_.emplace(kernel, std::move(*state));
  }
}

Argument Kernels::classify(size_t size, const void* value) const {
  if (value == nullptr) {
    return {Argument::kNoValue, size, "", nullptr, {}};
  }
  Argument argument{Argument::kValue, size, {static_cast<const char*>(value), size}, nullptr, {}};
  void* handle = nullptr;
  if (size == sizeof handle) {
    std::memcpy(&handle, value, size);
  }
  if (memories_.contains(static_cast<cl_mem>(handle))) {
    argument.kind = Argument::kMemory;
    argument.memory = static_cast<cl_mem>(handle);
  } else if (const auto found = samplers_.find(static_cast<cl_sampler>(handle));
             found != samplers_.end()) {
    argument.kind = Argument::kSampler;
    argument.sampler = found->second;
  }
  return argument;
}

}  // namespace recipe_dumper::opencl
