// A launch's buffers and images, made again on the device.
#pragma once

#include <array>

#include "device.hpp"

namespace shim::replay {

struct Memory {
  Node manifest;
  std::string before;
  std::string after;
  cl_mem handle = nullptr;
  std::array<size_t, 3> region{};  // zero for a buffer

  void restore(const Device& device) const;
  std::string read(const Device& device) const;
};

// Reads their files. Those that shared a buffer then do so again, at the same distances.
std::vector<Memory> make_memories(const Node& list, const Device& device);

}  // namespace shim::replay
