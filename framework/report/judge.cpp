#include "report/judge.hpp"

#include <algorithm>
#include <map>

#include "report/spelling.hpp"

namespace shim::compare {
namespace {

// Figures from an incomplete run are too low, and so would pass an upper limit.
Result judge_trust(const Rules& rules, const Side& side, Strings warnings) {
  Result result{.name = "trust of the " + side.role, .breaches = side.failures};
  const Json& trust = side.report["trust"];
  if (trust["calls"].integer() == 0 && trust["device_events"].integer() == 0 &&
      !trust.has("samples") && !side.report.has("leaks")) {
    result.breaches.emplace_back("it has no call and no device event");
  }
  if (side.lost_events() > rules.allowed_lost_events) {
    result.breaches.push_back(format("it lost {} of its events, and allow.lost_events is {}",
                                     side.lost_events(), rules.allowed_lost_events));
  }
  std::ranges::copy(side.warnings(), std::back_inserter(warnings));
  const auto require_allowed = [&result](const Strings& globs, const char* key,
                                         const std::string& name, const std::string& breach,
                                         const std::string& advice = "") {
    if (globs.empty() || !GlobList(globs).matches(name.c_str())) {
      result.breaches.push_back(format("{} (not in allow.{}){}", breach, key, advice));
    }
  };
  for (const std::string& warning : warnings) {
    require_allowed(rules.allowed_warnings, "warnings", warning, warning);
  }
  if (const Json& signal = trust["exit"]["signal"]; !signal.is_null()) {
    require_allowed(rules.allowed_signals, "signals", signal.string(),
                    "the program was killed by " + signal.string());
  }
  for (const Unseen& unseen : side.unseen()) {
    if (unseen.kind == kUnseenProcess) {
      require_allowed(
          rules.allowed_unseen, "unseen", unseen.what, unseen.sentence(),
          format(R"(; to accept only this program, give the rules "allow": {{"unseen": [{}]}})",
                 to_json(unseen.what)));
    }
  }
  return result;
}

Lookup figures_of(const Rule& rule, const Side& side, const Json& layout) {
  Lookup found = look_up(rule.metric, side.report, layout);
  if (found.lacks_only_rows && rule.fallback) {
    found.figures.push_back({rule.title(), {}, {}, *rule.fallback});
  } else if (rule.sums && !found.figures.empty()) {
    Figure sum{rule.title(), {}, {}, 0};
    for (const Figure& figure : found.figures) {
      sum.value += figure.value;
    }
    found.figures = {sum};
  }
  return found;
}

std::string name_of(const Rule& rule, const Figure& figure) {
  return rule.name.empty() ? figure.path : rule.name + figure.rows;
}

// As in "5.20 ms is above the limit of 5.00 ms", with every digit if rounding hides the gap.
std::string describe_breach(double value, double limit, const Unit& unit) {
  const bool looks_equal = show_amount(value, unit) == show_amount(limit, unit);
  const auto show = [&](double amount) {
    return looks_equal ? format("{} {}", exact_text(amount), unit.symbol)
                       : show_amount(amount, unit);
  };
  return format("{} is {} the limit of {}", show(value), value > limit ? "above" : "below",
                show(limit));
}

void hold(Result& result, double value, double limit, int sign, const std::string& origin = "") {
  std::optional<double>& tightest = sign > 0 ? result.max : result.min;
  if (!tightest || sign * limit < sign * *tightest) {
    tightest = limit;
  }
  if (sign * value > sign * limit) {
    result.breaches.push_back(describe_breach(value, limit, result.rule->unit) + origin);
  }
}

void hold_to_baseline(Result& result, double value, double baseline, const std::string& remark) {
  const Rule& rule = *result.rule;
  for (const auto& [tolerance, sign] :
       {std::pair(&rule.max_decrease, -1), {&rule.max_increase, 1}}) {
    if (const std::optional<Tolerance>& given = *tolerance) {
      hold(result, value, given->limit(baseline, sign), sign,
           format(", which is {} {} the baseline's {}{}", given->text, sign > 0 ? "over" : "under",
                  show_amount(baseline, rule.unit), remark));
    }
  }
}

Result hold_to_limits(const Rule& rule, const Figure& figure) {
  Result result{name_of(rule, figure), &rule, figure.value};
  if (rule.min) {
    hold(result, figure.value, *rule.min, -1);
  }
  if (rule.max) {
    hold(result, figure.value, *rule.max, 1);
  }
  if (rule.must_be_absent && !result.breaches.empty()) {
    result.breaches = {format("must be absent, but matches {} of the rows", figure.value)};
  }
  return result;
}

// A row that only one side has counts as the rule's default on the other, or as 0.
void compare(const Rule& rule, const Lookup& now, const Lookup& then,
             std::vector<Result>& results) {
  const double missing = rule.fallback.value_or(0);
  std::map<std::string, double> unpaired;
  for (const Figure& figure : then.figures) {
    unpaired.emplace(figure.identity, figure.value);
  }
  for (size_t index = 0; index < now.figures.size(); ++index) {
    const Figure& figure = now.figures[index];
    const auto twin = unpaired.extract(figure.identity);
    if (twin) {
      results[index].baseline = twin.mapped();
    }
    hold_to_baseline(results[index], figure.value, twin ? twin.mapped() : missing,
                     twin ? "" : " (the baseline has no such row)");
  }
  for (const Figure& figure : then.figures) {
    if (unpaired.contains(figure.identity)) {
      Result gone{.name = name_of(rule, figure), .rule = &rule, .baseline = figure.value};
      hold_to_baseline(gone, missing, figure.value, " (the run has no such row)");
      if (!gone.breaches.empty()) {
        results.push_back(std::move(gone));
      }
    }
  }
}

std::vector<Result> judge_rule(const Rule& rule, const Json& layout, const Side& run,
                               const Side* baseline) {
  const Lookup now = figures_of(rule, run, layout);
  if (now.figures.empty()) {
    return {{.name = rule.title(), .rule = &rule, .breaches = {now.problem + now.nearest}}};
  }
  std::vector<Result> results;
  for (const Figure& figure : now.figures) {
    results.push_back(hold_to_limits(rule, figure));
  }
  if (const std::string mistake =
          now.lacks_only_rows ? find_misspelling(rule.metric, now, run.report) : "";
      !mistake.empty()) {
    results.front().breaches.push_back(mistake);
  } else if (!now.nearest.empty()) {
    results.front().note = now.problem + now.nearest;
  }
  if (baseline != nullptr && rule.needs_baseline()) {
    const Lookup then = figures_of(rule, *baseline, layout);
    if (then.figures.empty()) {
      results.front().breaches.push_back("in the baseline, " + then.problem + then.nearest);
    } else {
      compare(rule, now, then, results);
    }
  }
  return results;
}

}  // namespace

std::string Result::line() const {
  return value ? format("{}: {} {}\n", one_line(name), exact_text(*value), rule->unit.symbol) : "";
}

Json Result::json() const {
  Json json = Json::Object{{"name", name}, {"passed", breaches.empty()}};
  if (rule != nullptr) {
    json.member("metric") = rule->metric.text;
    json.member("line") = rule->place.line;
    json.member("unit") = rule->unit.symbol;
  }
  for (const auto& [key, amount] :
       {std::pair("value", value), {"baseline", baseline}, {"min", min}, {"max", max}}) {
    if (amount) {
      json.member(key) = exact_json(amount.value_or(0));
    }
  }
  json.member("breaches") = breaches;
  if (!note.empty()) {
    json.member("note") = note;
  }
  return json;
}

std::vector<Result> judge(const Rules& rules, const Side& run, const Side* baseline) {
  std::vector<Result> results{judge_trust(rules, run, {})};
  if (baseline != nullptr) {
    results.push_back(judge_trust(rules, *baseline, mismatches(run, *baseline)));
  }
  for (const Rule& rule : rules.rules) {
    std::ranges::move(judge_rule(rule, rules.layout, run, baseline), std::back_inserter(results));
  }
  return results;
}

}  // namespace shim::compare
