// Follows the chosen kernels and their arguments, which OpenCL cannot be asked for.
#pragma once

#include <set>

#include "programs.hpp"

namespace recipe_dumper::opencl {

struct Sampler {
  bool is_normalized;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
};

struct Argument {
  enum Kind { kUnseen, kValue, kNoValue, kMemory, kSampler, kSvm };

  Kind kind = kUnseen;
  size_t size = 0;
  std::string bytes;
  cl_mem memory = nullptr;
  Sampler sampler{};
};

struct Kernel {
  std::string name;
  Path program;  // its dump, or empty
  std::map<cl_uint, Argument> arguments;
  bool uses_svm = false;
};

// Whether the name fits one of the globs, and none that begins with '!'. No globs choose nothing.
bool is_chosen(const std::vector<std::string>& globs, const std::string& name);

class Kernels {
 public:
  Kernels(shim::Host& host, Programs& programs);

  // As it is now. Nothing for a kernel that is not chosen.
  std::optional<Kernel> find(cl_kernel kernel);
  bool is_alive(cl_mem memory);

  void after_fork() { new (&mutex_) std::mutex(); }

 private:
  void follow_kernels(shim::Host& host);
  void follow_arguments(shim::Host& host);
  void follow_objects(shim::Host& host);
  void created(cl_kernel kernel, cl_program program);
  void replace(cl_kernel kernel, std::optional<Kernel> state);
  Argument classify(size_t size, const void* value) const;

  Programs& programs_;
  std::vector<std::string> globs_;
  std::mutex mutex_;                     // never held during an OpenCL call
  std::map<cl_kernel, Kernel> kernels_;  // an entry lasts until its handle is used again
  std::set<cl_mem> memories_;
  std::map<cl_sampler, Sampler> samplers_;
};

}  // namespace recipe_dumper::opencl
