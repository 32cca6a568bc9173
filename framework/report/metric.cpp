#include "report/metric.hpp"

#include <algorithm>
#include <span>

#include "report/layout.hpp"

namespace shim::compare {
namespace {

constexpr const char* kKeyLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";

std::string take_key(std::string_view& rest) {
  std::string key;
  for (; !rest.empty() && rest[0] != '.' && rest[0] != '['; rest.remove_prefix(1)) {
    if (rest[0] == '\\' && rest.size() > 1) {
      rest.remove_prefix(1);
    }
    key += rest[0];
  }
  if (key.empty()) {
    throw Error("expected a key {}", rest.empty() ? "at the end" : format("before '{}'", rest));
  }
  return key;
}

// Names hold brackets, as in "operator[]", so those that pair up are part of the glob, and literal.
Metric::Selector take_selector(std::string_view& rest) {
  Metric::Selector selector;
  rest.remove_prefix(1);
  selector.is_negated = rest.starts_with('!');
  rest.remove_prefix(selector.is_negated ? 1 : 0);
  if (const size_t end = rest.find_first_not_of(kKeyLetters);
      end != 0 && end != std::string_view::npos && rest[end] == '=') {
    selector.key = rest.substr(0, end);
    rest.remove_prefix(end + 1);
  }
  for (int depth = 0; !rest.empty() && (rest[0] != ']' || depth > 0); rest.remove_prefix(1)) {
    const bool is_wild = rest[0] == '*' || rest[0] == '?';
    depth += static_cast<int>(rest[0] == '[') - static_cast<int>(rest[0] == ']');
    if (rest[0] == '\\' && rest.size() > 1) {
      rest.remove_prefix(1);
    }
    selector.glob += format("{}{}", is_wild ? "" : "\\", rest[0]);
    selector.plain += rest[0];
    selector.is_wild |= is_wild || selector.is_negated;
  }
  if (rest.empty()) {
    throw Error("a '[' is not closed");
  }
  if (selector.glob.empty() && selector.key.empty()) {
    throw Error("the brackets are empty; [*] picks every row");
  }
  rest.remove_prefix(1);
  return selector;
}

}  // namespace

Metric Metric::parse(const std::string& text) {
  Metric metric{text, {}};
  for (std::string_view rest = text;; rest.remove_prefix(1)) {
    Step& step = metric.steps.emplace_back();
    step.key = take_key(rest);
    const std::string_view from_brackets = rest;
    while (rest.starts_with('[')) {
      step.selectors.push_back(take_selector(rest));
    }
    step.brackets = from_brackets.substr(0, from_brackets.size() - rest.size());
    if (rest.empty()) {
      return metric;
    }
    if (rest[0] != '.') {
      throw Error("expected '.' before '{}'", rest);
    }
  }
}

std::string Metric::keys(size_t step_count) const {
  Strings all;
  for (const Step& step : std::span(steps).first(std::min(step_count, steps.size()))) {
    all.push_back(step.key);
  }
  return join(all, ".");
}

Unit Metric::unit(const Json& layout) const {
  const Json& unit = report::described(layout, keys())["unit"];
  return unit.is_string() ? unit_named(unit.string())
                          : unit_of(ends_in_rows() ? "" : steps.back().key);
}

bool Metric::picks_rows() const {
  return std::ranges::any_of(steps, [](const Step& step) { return !step.selectors.empty(); });
}

}  // namespace shim::compare
