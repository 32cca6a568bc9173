// Opening an INPUT and running process plugins on it, as the command line asks.
#pragma once

#include "process/process_stage.hpp"
#include "results/commands.hpp"

namespace shim::ctl {

// Throws an Error if `output`, which `flag` names, would replace a file that the run is read from.
void require_not_input(std::string_view flag, const Path& output, const Path& input,
                       const RunFolder& folder);

// The run's own process plugins, unless the request names others.
Plan plan_for_processing(Request request, const RunFolder& folder);

// The same, once it is sure that no plugin's flag names a part of the input.
Plan plan_analysis(const AnalysisOptions& options, const Path& input, const RunFolder& folder);

// The report on what passes the filter.
Report analyse(const AnalysisOptions& options, const report::Demand& demand, const Path& input);

}  // namespace shim::ctl
