// Builds a dumped program again.
#pragma once

#include "device.hpp"

namespace shim::replay {

struct Program {
  cl_program handle;
  std::string built_from;  // for the user, as in "edited source"
};

// What the user should know goes into `notes`.
Program rebuild(const Path& folder, const Device& device, bool from_binary, Strings& notes);

}  // namespace shim::replay
