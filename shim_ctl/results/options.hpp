// The flags that every command which analyses a run has.
#pragma once

#include "command_line/command_line.hpp"
#include "results/commands.hpp"

namespace shim::ctl {

void add_analysis_options(CommandLine& line, CLI::App& command, AnalysisOptions& options);

}  // namespace shim::ctl
