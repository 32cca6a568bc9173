#include "report/spelling.hpp"

#include <algorithm>

#include "loader/catalog.hpp"
#include "loader/library.hpp"

namespace shim::compare {
namespace {

// Empty for an imported trace, whose APIs have no adapter.
Strings functions_of(const Strings& apis) {
  Strings functions;
  for (const AdapterFile& file : AdapterCatalog().adapters) {
    if (contains(apis, file.adapter.name)) {
      std::ranges::move(function_names(file.adapter.path), std::back_inserter(functions));
    }
  }
  return functions;
}

}  // namespace

std::string find_misspelling(const Metric& metric, const Lookup& found, const Json& report) {
  const Metric::Step& step = metric.steps.front();
  if (step.selectors.size() != 1) {
    return "";
  }
  const Metric::Selector& name = step.selectors.front();
  if (!name.key.empty() || name.is_wild || name.is_negated) {
    return "";
  }
  // No two findings have ids that are alike, but functions do: fsync and msync, read and pread.
  if (step.key == "advice" && !found.nearest.empty()) {
    return format("there is no finding '{}'{}", name.plain, found.nearest);
  }
  if (step.key != "functions") {
    return "";
  }
  const Strings known = functions_of(report["trust"]["apis"].strings());
  const std::string nearest = contains(known, name.plain) ? "" : suggestion(name.plain, known);
  return nearest.empty() ? ""
                         : format("no API of the run has a function '{}'{} If not, add [api=NAME]",
                                  name.plain, nearest);
}

}  // namespace shim::compare
