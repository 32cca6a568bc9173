// Stands in for the rest of this folder in a build without the OpenCL headers.
#include "dumper.hpp"

namespace recipe_dumper::opencl {

struct Dumper::Parts {};

Dumper::Dumper(shim::Host& host) {
  if (!host.setting<std::string>("kernels").empty()) {
    throw std::runtime_error("'kernels' needs OpenCL, and Shim was built without its headers");
  }
}

Dumper::~Dumper() = default;
void Dumper::after_fork() {}
void Dumper::finish() {}
std::vector<std::string> Dumper::shortfalls() const { return {}; }

}  // namespace recipe_dumper::opencl
