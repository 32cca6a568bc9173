#include "compare/inputs.hpp"

#include "console/output.hpp"
#include "report/saved_report.hpp"
#include "results/stored_run.hpp"

namespace shim::ctl {
using namespace compare;

void load_sides(const AnalysisOptions& options, const report::Demand& demand,
                const std::vector<Side*>& sides) {
  Strings saved;
  for (Side* side : sides) {
    if (is_saved_report(side->path)) {
      side->report = read_saved_report(side->path);
      saved.push_back(printable(side->path.string()));
    } else {
      Report report = analyse(options, demand, side->path);
      side->report = std::move(report.json);
      side->failures = std::move(report.failures);
      if (!side->report["trust"].has("calls")) {
        throw Error("{}: its report does not say how far it can be trusted; {}",
                    side->path.string(),
                    side->failures.empty() ? "a plugin that says so is turned off"
                                           : join(side->failures, "; "));
      }
    }
  }
  if (!saved.empty() && options.are_given()) {
    const std::string text =
        format("{} is a saved report, on which filters and plugins have no effect", saved.front());
    if (saved.size() == sides.size()) {
      throw Error("{}", text);
    }
    tell(format("shim: note: {}\n", text));
  }
}

}  // namespace shim::ctl
