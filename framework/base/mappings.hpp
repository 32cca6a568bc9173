// The calling process's address space.
#pragma once

#include <string>
#include <vector>

namespace shim {

struct Mapping {
  void* start;
  size_t bytes;
  std::string path;  // empty for anonymous memory
};

// Empty if /proc is not there.
std::vector<Mapping> own_mappings();

}  // namespace shim
