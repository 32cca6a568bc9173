// The command that runs a dumped OpenCL launch again.
#pragma once

#include "base/files.hpp"

namespace shim::ctl {

struct ReplayOptions {
  Path input;
  bool json = false;
  std::string platform;
  std::string device;
  std::string type;
  double tolerance = 0;
  double abs_tolerance = 0;
  int repeat = 1;
  bool binary = false;
  bool list = false;
};

int replay(const ReplayOptions& options);

}  // namespace shim::ctl
