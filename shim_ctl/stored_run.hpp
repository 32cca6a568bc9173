// Opening an INPUT and running process plugins on it, as the command line asks.
#pragma once

#include "commands.hpp"
#include "process/process_stage.hpp"

namespace shim::ctl {

// The options' request, with the flags that stand for TraceAnalyzer's settings.
Request analysis_request(const Options& options, bool wants_every_section);

// The run's own process plugins, unless the request names others.
Plan plan_for_processing(Request request, const RunFolder& folder);

// Every section of the report on what passes the filter.
Report analyse(const Options& options, const Path& input);

}  // namespace shim::ctl
