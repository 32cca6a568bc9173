// RecipeDumper's OpenCL side, in a header that needs none of OpenCL's.
#pragma once

#include <shim/host.hpp>

namespace recipe_dumper::opencl {

class Dumper {
 public:
  explicit Dumper(shim::Host& host);
  ~Dumper();
  Dumper(const Dumper&) = delete;
  Dumper& operator=(const Dumper&) = delete;

  void after_fork();
  void finish();

  // After the run: a line for each chosen launch that is missing.
  std::vector<std::string> shortfalls() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace recipe_dumper::opencl
