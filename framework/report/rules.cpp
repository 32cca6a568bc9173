#include "report/rules.hpp"

#include <algorithm>
#include <set>

#include "config/schema_check.hpp"

namespace shim {
extern const char* const kRulesSchema;
}

namespace shim::compare {
namespace {

class RuleReader {
 public:
  RuleReader(const Json& written, Place place, const Json& layout, Problems& problems)
      : written_(written), layout_(layout), problems_(problems) {
    rule_.place = std::move(place);
  }

  Rule read() {
    const auto metric = parse("metric", [](const Json& text, const Unit& /*unit*/) {
      return Metric::parse(text.string());
    });
    if (metric) {
      rule_.metric = *metric;
      rule_.unit = metric->unit(layout_);
      rule_.name = written_["name"].string();
      rule_.sums = written_["sum"].boolean();
      rule_.must_be_absent = written_["absent"].boolean();
      read_limits();
      check_sense();
    }
    return std::move(rule_);
  }

 private:
  void error(const char* key, std::string message) {
    problems_.error(rule_.place.at(key, written_[key]), std::move(message));
  }

  template <class Parse>
  auto parse(const char* key, Parse parse_value)
      -> std::optional<std::invoke_result_t<Parse, Json, Unit>> {
    try {
      if (written_.has(key)) {
        return parse_value(written_[key], rule_.unit);
      }
    } catch (const Error& failure) {
      // Only a layout can tell the unit of a key that does not end in one.
      if (layout_.is_null() && rule_.unit.dimension == Dimension::kNone) {
        for (const char* unit : {"ns", "bytes", "bytes_per_s", "ratio"}) {
          try {
            auto guess = parse_value(written_[key], unit_named(unit));
            has_guessed_ = true;
            return guess;
          } catch (const Error&) {
            // The first error is the one to tell.
          }
        }
      }
      error(key, failure.what());
    }
    return std::nullopt;
  }

  void read_limits() {
    rule_.fallback = parse("default", parse_amount);
    rule_.min = parse("min", parse_amount);
    rule_.max = parse("max", parse_amount);
    rule_.max_increase = parse("max_increase", parse_tolerance);
    rule_.max_decrease = parse("max_decrease", parse_tolerance);
    if (const auto both_ways = parse("tolerance", parse_tolerance)) {
      if (rule_.needs_baseline()) {
        error("tolerance", "holds both ways, so it cannot go with max_increase or max_decrease");
      }
      rule_.max_increase = rule_.max_decrease = both_ways;
    }
  }

  void check_sense() {
    if (!has_guessed_ && rule_.min && rule_.max && *rule_.min > *rule_.max) {
      error("min", "is above max, so nothing can pass");
    }
    for (const char* key : {"default", "sum"}) {
      if (written_.has(key) && !rule_.metric.picks_rows()) {
        error(key, "is for a metric that picks rows, as functions[read*].calls does");
      }
    }
    if (!rule_.must_be_absent) {
      return;
    }
    if (!rule_.metric.ends_in_rows()) {
      error("absent", "is for a metric that ends in brackets, as functions[fsync] does");
    }
    if (rule_.min || rule_.max || rule_.fallback || rule_.needs_baseline()) {
      error("absent", "cannot go with a limit or a default");
    }
    rule_.fallback = rule_.max = 0;
  }

  const Json& written_;
  const Json& layout_;
  Problems& problems_;
  Rule rule_;
  bool has_guessed_ = false;
};

}  // namespace

std::string Rule::title() const {
  if (!name.empty()) {
    return name;
  }
  return sums ? format("sum({})", metric.text) : metric.text;
}

Rules read_rules(const Path& path, const Path& baseline, Json layout) {
  const Json document = read_json(path);
  const Place root{path.string(), document.line(), ""};
  Problems problems;
  check_against_schema(document, parse_json(kRulesSchema, "rules.schema.json"), root, problems);
  problems.throw_errors();

  Rules rules{{},
              baseline,
              document["allow"]["lost_events"].integer(),
              document["allow"]["warnings"].strings(),
              document["allow"]["signals"].strings(),
              document["allow"]["unseen"].strings(),
              std::move(layout)};
  if (baseline.empty() && document.has("baseline")) {
    rules.baseline = path.parent_path() / document["baseline"].string();
  }
  const Place list = root.at("rules", document["rules"]);
  std::set<std::string> names;
  for (const Json& written : document["rules"].items()) {
    const Place place = list.at(rules.rules.size(), written);
    const Rule& rule =
        rules.rules.emplace_back(RuleReader(written, place, rules.layout, problems).read());
    if (!rule.name.empty() && !names.insert(rule.name).second) {
      problems.error(place.at("name", written["name"]), "an earlier rule has this name");
    }
    if (rule.needs_baseline() && rules.baseline.empty()) {
      problems.error(place, "needs a baseline; give the key 'baseline' or the flag --baseline");
    }
  }
  if (rules.rules.empty()) {
    problems.error(list, "is empty, so nothing would be checked");
  }
  problems.throw_errors();

  const bool needs_baseline = std::ranges::any_of(rules.rules, &Rule::needs_baseline);
  if (!needs_baseline && !rules.baseline.empty()) {
    problems.error(
        baseline.empty() ? root.at("baseline", document["baseline"]) : Place{"--baseline", 0, ""},
        "no rule uses it; one does with max_increase, max_decrease or tolerance");
  } else if (needs_baseline && baseline.empty() && !is_present(rules.baseline)) {
    problems.error(root.at("baseline", document["baseline"]),
                   format("there is no {}; 'shim_ctl report INPUT --json' prints one",
                          rules.baseline.string()));
  }
  problems.throw_errors();
  return rules;
}

}  // namespace shim::compare
