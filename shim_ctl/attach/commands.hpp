// The command that profiles a program that is running already.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "loader/planner.hpp"

namespace shim::ctl {

struct AttachOptions {
  Request request;
  pid_t pid = 0;
  std::optional<std::chrono::nanoseconds> duration;
  bool children = false;
  bool job = false;
  bool despite_seccomp = false;
  bool quiet = false;
};

int attach(const AttachOptions& options);

}  // namespace shim::ctl
