// shim_ctl start and stop, and the flags of run that plan windows.
#pragma once

#include <optional>

#include "loader/planner.hpp"

namespace shim::ctl {

struct WindowFlags {
  bool stopped = false;
  std::optional<std::string> delay;
  std::optional<std::string> duration;
  std::optional<std::string> during;
};

// As --set would. Throws an Error that names the flag.
void add_window_settings(const WindowFlags& flags, Request& request);

struct SwitchOptions {
  std::string target;  // RUN|PID
  int64_t duration_ns = 0;
};

// Above zero.
int64_t parse_duration(const std::string& text);

int start_recording(const SwitchOptions& options);
int stop_recording(const SwitchOptions& options);

}  // namespace shim::ctl
