// The command "top".
#pragma once

#include "command_line/command_line.hpp"

namespace shim::ctl {

void add_top_command(CommandLine& line);

}  // namespace shim::ctl
