// Whether the dynamic loader will put Shim into a program. All of it works in a signal handler.
#pragma once

#include <climits>

#include "base/raw_file.hpp"

namespace shim {

struct Obstacle {
  const char* why;
  const char* remedy;
  bool shuns_preload = false;  // with Shim in LD_PRELOAD, its loader would complain or give up
};

using PathText = FixedText<PATH_MAX>;

// As execvp would find it among `folders`, which are parted by colons. Empty if it would not.
PathText find_program(std::string_view name, std::string_view folders);

// Null if none is known. A script's is that of its interpreter, which `program` is changed to.
const Obstacle* find_obstacle(PathText& program);

}  // namespace shim
