#include "report/lookup.hpp"

#include <algorithm>
#include <cmath>

#include "report/layout.hpp"
#include "report/rows.hpp"

namespace shim::compare {
namespace {

constexpr size_t kMostKeysListed = 16;

struct Node {
  const Json* value;
  Figure figure;
};

using Nodes = std::vector<Node>;

std::string list_keys(Strings keys) {
  if (keys.size() > kMostKeysListed) {
    keys.resize(kMostKeysListed);
    keys.emplace_back("...");
  }
  return keys.empty() ? "" : "; it has " + join(keys, ", ");
}

// Rows without the key are passed over, as long as one has it. `walked` is the path so far.
Nodes enter(const Nodes& nodes, const std::string& key, const std::string& walked) {
  Nodes inner;
  for (Node node : nodes) {
    if (node.value->is_array()) {
      throw Error("{0} is a list; pick its rows, as in {0}[*]", walked);
    }
    if (node.value->has(key)) {
      node.value = &(*node.value)[key];
      node.figure.path += (walked.empty() ? "" : ".") + key;
      inner.push_back(std::move(node));
    }
  }
  if (inner.empty()) {
    const Json& owner = *nodes.front().value;
    Strings keys = owner.keys();
    const std::string nearest = suggestion(key, keys);
    // A null stands for a section that no rule reads, and which the run may not have.
    std::erase_if(keys, [&owner](const std::string& each) { return owner[each].is_null(); });
    throw Error("{} has no '{}'{}", walked.empty() ? "the report" : walked, key,
                nearest.empty() ? list_keys(keys) : nearest);
  }
  return inner;
}

Nodes pick(const Nodes& lists, const Json& table, const Metric::Step& step,
           const std::string& walked) {
  Nodes picked;
  for (const Node& list : lists) {
    if (!list.value->is_array()) {
      throw Error("{} is not a list", walked);
    }
    const Figure& outer = list.figure;
    for (const Row& row : pick_rows(*list.value, table, step)) {
      picked.push_back({row.value,
                        {outer.path + (row.brackets.empty() ? step.brackets : row.brackets),
                         outer.rows + row.brackets, outer.identity + row.identity}});
    }
  }
  return picked;
}

double value_of(const Node& node) {
  const Json& value = *node.value;
  if (value.is_array()) {
    return static_cast<double>(value.items().size());
  }
  if (value.is_boolean()) {
    return value.boolean() ? 1 : 0;
  }
  if (!value.is_number() || !std::isfinite(value.number())) {
    throw Error("{} is not a number{}", node.figure.path, list_keys(value.keys()));
  }
  return value.number();
}

Lookup walk(const Metric& metric, const Json& report, const Json& layout) {
  Lookup found;
  Nodes nodes{{&report, {}}};
  std::string walked;
  for (auto step = metric.steps.begin(); step != metric.steps.end(); ++step) {
    nodes = enter(nodes, step->key, walked);
    walked += (walked.empty() ? "" : ".") + step->key;
    if (step->selectors.empty()) {
      continue;
    }
    const Json& table = report::described(
        layout, metric.keys(static_cast<size_t>(step - metric.steps.begin()) + 1));
    Nodes rows = pick(nodes, table, *step, walked);
    if (rows.empty()) {
      return {{},
              format("no row of {} matches {}", walked, step->brackets),
              nearest_row(*nodes.front().value, table, *step),
              std::all_of(step + 1, metric.steps.end(),
                          [](const Metric::Step& later) { return later.selectors.empty(); })};
    }
    if (step + 1 == metric.steps.end()) {
      for (Node& list : nodes) {
        list.figure.path += step->brackets;
        list.figure.value = static_cast<double>(pick_rows(*list.value, table, *step).size());
        found.figures.push_back(list.figure);
      }
      return found;
    }
    nodes = std::move(rows);
    walked += step->brackets;
  }
  for (Node& node : nodes) {
    node.figure.value = value_of(node);
    found.figures.push_back(std::move(node.figure));
  }
  return found;
}

}  // namespace

Lookup look_up(const Metric& metric, const Json& report, const Json& layout) {
  try {
    return walk(metric, report, layout);
  } catch (const Error& error) {
    return {{}, error.what(), {}, false};
  }
}

}  // namespace shim::compare
