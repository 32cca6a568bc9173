// The findings in the report.
#pragma once

#include <shim/run.hpp>

#include "leaks/findings.hpp"

namespace trace_analyzer::leaks {

// Adds to the open section and object.
void add_findings(const shim::Report& report, const Findings& findings);

}  // namespace trace_analyzer::leaks
