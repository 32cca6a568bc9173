// A misspelt name matches no row, and so would pass `absent` and `default` for ever.
#pragma once

#include "report/lookup.hpp"

namespace shim::compare {

// For a metric that `found` no row in the report: why its name can only be a mistake, or "".
std::string find_misspelling(const Metric& metric, const Lookup& found, const Json& report);

}  // namespace shim::compare
