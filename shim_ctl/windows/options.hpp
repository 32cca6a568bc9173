// What this folder adds to the command line.
#pragma once

#include "command_line/command_line.hpp"

namespace shim::ctl {

void add_window_commands(CommandLine& line);
void add_window_options(CommandLine& line, CLI::App& command, Request& request);

}  // namespace shim::ctl
