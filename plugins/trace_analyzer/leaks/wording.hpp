// A leak check's findings in words.
#pragma once

#include "leaks/findings.hpp"

namespace trace_analyzer::leaks {

std::string headline(const Findings& findings);

// A line that says what it is, and its stacks below. A brief one has a few frames of each.
std::string describe(const Leak& leak, bool is_brief);

}  // namespace trace_analyzer::leaks
