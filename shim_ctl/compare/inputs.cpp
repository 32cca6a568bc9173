#include "compare/inputs.hpp"

#include "console/output.hpp"
#include "report/saved_report.hpp"
#include "results/stored_run.hpp"

namespace shim::ctl {
namespace {

using namespace compare;

bool has_analysis_flags(const AnalysisOptions& options) {
  const Request& request = options.request;
  return !options.filter.text.empty() || !options.warm_up.empty() || !request.chain.empty() ||
         !request.assignments.empty() || !request.config_file.empty();
}

}  // namespace

void load_sides(const AnalysisOptions& options, const std::vector<Side*>& sides) {
  Strings saved;
  for (Side* side : sides) {
    if (is_saved_report(side->path)) {
      side->report = read_saved_report(side->path);
      saved.push_back(printable(side->path.string()));
    } else {
      Report report = analyse(options, side->path);
      side->report = std::move(report.json);
      side->failures = std::move(report.failures);
    }
    if (!side->report.has("trust")) {
      throw Error("{}: its report does not say how far it can be trusted; {}", side->path.string(),
                  side->failures.empty() ? "TraceAnalyzer must be among the plugins"
                                         : join(side->failures, "; "));
    }
  }
  if (!saved.empty() && has_analysis_flags(options)) {
    const std::string text =
        format("{} is a saved report, on which filters and plugins have no effect", saved.front());
    if (saved.size() == sides.size()) {
      throw Error("{}", text);
    }
    tell(format("shim: note: {}\n", text));
  }
}

}  // namespace shim::ctl
