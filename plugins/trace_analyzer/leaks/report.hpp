// The findings as text and as JSON.
#pragma once

#include <shim/run.hpp>

#include "leaks/findings.hpp"

namespace trace_analyzer::leaks {

// The summary is brief: it has the first few leaks, with a few frames each.
void print(const shim::Report& report, const Findings& findings, size_t most_rows, bool is_brief);

void add_json(const shim::Report& report, const Findings& findings);

}  // namespace trace_analyzer::leaks
