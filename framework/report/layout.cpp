#include "report/layout.hpp"

#include <shim/report.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

namespace shim::report {
namespace {

const Json kNothing;

// The count is beside the table, under its key with this ending.
Json left_out_path(const Json& table) {
  Json::Array path = table["path"].items();
  if (!path.empty()) {
    path.back() = path.back().string() + "_left_out";
  }
  return path;
}

const Json& described_among(const Json& parts, const std::string& keys) {
  for (const Json& part : parts.items()) {
    const std::string own = dotted(part["path"]);
    if (keys == own) {
      return part;
    }
    if (part.has("columns") && keys.starts_with(own + ".")) {
      if (const Json& column = described_among(part["columns"], keys.substr(own.size() + 1));
          !column.is_null()) {
        return column;
      }
    }
  }
  return kNothing;
}

std::optional<size_t> parent_of(const Json::Array& rows, size_t index, const Json& table) {
  const Json& parent = table["tree"].boolean() ? rows[index]["parent"] : kNothing;
  const auto found = static_cast<size_t>(parent.integer());
  return parent.is_integer() && found < index ? std::optional(found) : std::nullopt;
}

}  // namespace

void add_flags(Json& part, uint32_t flags) {
  // In the order of shim_report_flag.
  constexpr std::array kNames{
      "extra",     "detail",    "uncompared", "names",  "qualifies",  "weighs",    "counts",
      "if_varied", "paragraph", "optional",   "part",   "unknown",    "simulated", "leads",
      "untitled",  "caveat",    "if_named",   "always", "sorted",     "ordered",   "histogram",
      "tree",      "matrix",    "workers",    "scaled", "per_worker", "summed"};
  static_assert(1U << (kNames.size() - 1) == SHIM_SUMMED);
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if ((flags >> bit & 1) != 0) {
      part.member(kNames.at(bit)) = true;
    }
  }
}

const char* unit_name(uint32_t unit) {
  constexpr std::array kNames{"text",  "function", "kernel",    "boolean",     "id",    "count",
                              "bytes", "ns",       "moment_ns", "bytes_per_s", "ratio", "number"};
  static_assert(kNames.size() == SHIM_UNIT_NUMBER + 1);
  if (unit >= kNames.size()) {
    throw Error("there is no unit {}", unit);
  }
  return kNames.at(unit);
}

Json advice_section() {
  return parse_json(R"({"id": "advice", "title": "Findings", "untitled": true, "blocks": [
      {"type": "findings", "path": ["advice"], "sorted": true, "compared_as": "advice", "columns": [
        {"path": ["id"], "title": "finding", "unit": "text", "names": true},
        {"path": ["plugin"], "title": "plugin", "unit": "text", "qualifies": true, "if_varied": true},
        {"path": ["stake_ns"], "title": "stake", "unit": "ns", "weighs": true},
        {"path": ["simulated"], "title": "simulated", "unit": "boolean", "simulated": true}]}]})",
                    "advice");
}

const Json& at(const Json& value, const Json& path) {
  const Json* reached = path.items().empty() ? &kNothing : &value;
  for (const Json& step : path.items()) {
    const auto index = static_cast<size_t>(step.integer());
    reached = step.is_string()                  ? &(*reached)[step.string()]
              : index < reached->items().size() ? &reached->items()[index]
                                                : &kNothing;
  }
  return *reached;
}

Json* find(Json& value, const Json& path) {
  const Json& found = at(value, path);
  return found.is_null() ? nullptr : const_cast<Json*>(&found);
}

std::string dotted(const Json& path, std::string_view separator) {
  std::string keys;
  for (const Json& step : path.items()) {
    if (step.is_string()) {
      keys.append(keys.empty() ? "" : separator).append(step.string());
    }
  }
  return keys;
}

const Json& column_with(const Json& table, const char* flag) {
  const Json::Array& columns = table["columns"].items();
  const auto found =
      std::ranges::find_if(columns, [flag](const Json& column) { return column[flag].boolean(); });
  return found != columns.end() ? *found : kNothing;
}

const Json& described(const Json& layout, const std::string& keys) {
  for (const Json& section : layout.items()) {
    if (const Json& found = described_among(section["blocks"], keys); !found.is_null()) {
      return found;
    }
  }
  return kNothing;
}

size_t rows_left_out(const Json& owner, const Json& table) {
  return static_cast<size_t>(std::max<int64_t>(at(owner, left_out_path(table)).integer(), 0));
}

void count_left_out(Json& owner, const Json& table, size_t more_rows) {
  const size_t rows = rows_left_out(owner, table) + more_rows;
  Json::Array path = left_out_path(table).items();
  if (more_rows != 0 && !at(owner, table["path"]).is_null()) {
    const std::string key = path.back().string();
    path.pop_back();
    (path.empty() ? owner : *find(owner, path)).member(key) = rows;
  }
}

bool is_ordered(const Json& table) {
  return table["ordered"].boolean() || table["tree"].boolean() || table["histogram"].boolean();
}

std::vector<size_t> choose_rows(const Json::Array& rows, const Json& table, size_t most) {
  std::vector<size_t> chosen(rows.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (const Json& weight = column_with(table, "weighs"); !table["sorted"].boolean()) {
    // A parent weighs no less than its child and comes before it, so the heaviest form a tree.
    std::vector<double> weights(rows.size(), -HUGE_VAL);
    for (size_t index = rows.size(); index-- > 0;) {
      weights[index] = std::max(weights[index], at(rows[index], weight["path"]).number());
      if (const std::optional<size_t> parent = parent_of(rows, index, table)) {
        weights[*parent] = std::max(weights[*parent], weights[index]);
      }
    }
    std::ranges::stable_sort(chosen, std::greater(), [&](size_t index) { return weights[index]; });
  }
  chosen.resize(std::min(chosen.size(), most));
  if (is_ordered(table)) {
    std::ranges::sort(chosen);
  }
  return chosen;
}

size_t trim_rows(Json::Array& rows, const Json& table, size_t most) {
  const std::vector<size_t> chosen = choose_rows(rows, table, most);
  const size_t dropped = rows.size() - chosen.size();
  Json::Array kept;
  kept.reserve(chosen.size());
  for (const size_t index : chosen) {
    if (const std::optional<size_t> parent = parent_of(rows, index, table)) {
      rows[index].member("parent") = std::ranges::lower_bound(chosen, *parent) - chosen.begin();
    }
    kept.push_back(std::move(rows[index]));
  }
  rows = std::move(kept);
  return dropped;
}

void trim_table(Json& owner, const Json& table, size_t most) {
  if (Json* list = find(owner, table["path"]); list != nullptr && list->is_array()) {
    count_left_out(owner, table, trim_rows(list->edit_items(), table, most));
  }
}

}  // namespace shim::report
