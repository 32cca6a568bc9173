// The runs that diff and check are given.
#pragma once

#include "report/demand.hpp"
#include "report/side.hpp"
#include "results/commands.hpp"

namespace shim::ctl {

// Fills each side from its path, which is any INPUT or a saved report.
void load_sides(const AnalysisOptions& options, const report::Demand& demand,
                const std::vector<compare::Side*>& sides);

}  // namespace shim::ctl
