// shim_ctl check: holds a run against a rules file.
#include <algorithm>
#include <set>

#include "compare/commands.hpp"
#include "compare/inputs.hpp"
#include "console/output.hpp"
#include "report/junit.hpp"
#include "report/saved_report.hpp"

namespace shim::ctl {
namespace {

using namespace compare;

// The flag, given without its value, takes the next word, which is one of the inputs.
void refuse_to_overwrite(const Path& junit) {
  if (std::error_code absent;
      std::filesystem::is_regular_file(junit, absent) && std::filesystem::file_size(junit) != 0) {
    char first = 0;
    File::open(junit).read_at(0, &first, 1);
    if (first != '<') {
      throw Error("--junit: {} is not XML, so it is not written over", junit.string());
    }
  }
}

void print_values(const std::vector<Result>& results) {
  std::string lines;
  std::set<std::string> printed;  // a pattern may insist on a single match
  for (const Result& result : results) {
    if (printed.insert(result.line()).second) {
      lines += result.line();
    }
  }
  print(lines);
}

void tell_breaches(const std::vector<Result>& results) {
  for (const Result& result : results) {
    const std::string place =
        result.rule != nullptr ? format("{}:{}", result.rule->place.origin, result.rule->place.line)
                               : "shim";
    for (const std::string& breach : result.breaches) {
      tell(one_line(format("{}: breach: {}: {}", place, result.name, breach)) + "\n");
    }
    if (!result.note.empty()) {
      tell(one_line(format("{}: note: {}", place, result.note)) + "\n");
    }
  }
}

void print_as_json(const std::vector<Result>& results, bool passed,
                   const std::vector<Side*>& sides) {
  Json json = Json::Object{{"passed", passed}};
  for (const Side* side : sides) {
    json.member(side->role) = side->json();
  }
  for (const Result& result : results) {
    json.member("results").append(result.json());
  }
  print_json(json);
}

int hold_run(const CheckOptions& options) {
  if (is_saved_report(options.rules)) {
    throw Error("{}: a saved report, not rules; the order is 'check INPUT RULES'",
                options.rules.string());
  }
  Rules rules = read_rules(options.rules, options.baseline, {});
  Side run{"run", options.input};
  Side baseline{"baseline", rules.baseline};
  const bool has_baseline = !rules.baseline.empty();
  const auto sides = has_baseline ? std::vector{&run, &baseline} : std::vector{&run};
  report::Demand demand{report::Purpose::kCheck};
  for (const Rule& rule : rules.rules) {
    demand.keys.push_back(rule.metric.keys());
  }
  load_sides(options, demand, sides);
  // One layout for both, so that their rows go by the same keys.
  Json::Array layout = run.report["layout"].items();
  std::ranges::copy(baseline.report["layout"].items(), std::back_inserter(layout));
  rules = read_rules(options.rules, options.baseline, std::move(layout));

  const std::vector<Result> results = judge(rules, run, has_baseline ? &baseline : nullptr);
  const auto failed =
      std::ranges::count_if(results, [](const Result& result) { return !result.breaches.empty(); });
  std::string trust;
  for (const Side* side : sides) {
    trust += side->describe(SIZE_MAX);
  }
  if (options.json) {
    print_as_json(results, failed == 0, sides);
  } else {
    tell(trust);
    print_values(results);
    tell_breaches(results);
    tell(failed == 0 ? format("PASSED: all {} checks\n", results.size())
                     : format("FAILED: {} of {} checks\n", failed, results.size()));
  }
  if (!options.junit.empty()) {
    replace_file(options.junit, junit_of_results(options.rules, results, trust));
  }
  return failed == 0 ? 0 : kBadInput;
}

}  // namespace

int check(const CheckOptions& options) {
  refuse_to_overwrite(options.junit);
  try {
    return hold_run(options);
  } catch (const std::exception& error) {
    if (!options.junit.empty()) {
      try {
        replace_file(options.junit, junit_of_error(options.rules, error.what()));
      } catch (const Error&) {
        // The first error is the one to tell, and may be this same one.
      }
    }
    throw;
  }
}

}  // namespace shim::ctl
