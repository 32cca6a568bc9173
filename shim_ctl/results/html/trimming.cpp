#include "results/html/trimming.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "report/demand.hpp"
#include "report/layout.hpp"

namespace shim::ctl {
namespace {

using report::kMostPageRows;

void trim_table(Json& owner, const Json& table, bool is_inner, size_t rows) {
  report::trim_table(owner, table, report::most_rows_on_page(table, is_inner, rows));
  Json* list = report::find(owner, table["path"]);
  for (const Json& column : table["columns"].items()) {
    if (list != nullptr && column.has("columns")) {
      for (Json& row : list->edit_items()) {
        trim_table(row, column, true, rows);
      }
    }
  }
}

// A run may have a thousand MPI jobs.
void drop_repeated_sections(Json& document) {
  constexpr size_t kMostWithOneId = 20;
  std::map<std::string, size_t> counts;
  if (const size_t dropped =
          std::erase_if(document.member("layout").edit_items(), [&](const Json& section) {
            return section["uncompared"].boolean() &&
                   ++counts[section["id"].string()] > kMostWithOneId;
          })) {
    document.member("layout_left_out") = dropped;
  }
}

// The lists among `fitted`, and what is in them, need no more than the widest limit.
Json copy_of(const Json& value, size_t rows, const std::set<const Json*>& fitted) {
  const bool is_fitted = fitted.contains(&value);
  rows = is_fitted ? kMostPageRows : rows;
  if (value.is_array()) {
    Json::Array list;
    for (size_t index = 0; index < value.items().size() && (is_fitted || index < rows); ++index) {
      list.push_back(copy_of(value.items()[index], rows, fitted));
    }
    return list;
  }
  if (!value.is_object()) {
    return value.is_string()    ? clipped(value.string(), 4'000)
           : value.is_integer() ? exact_number(value.integer())
                                : value;
  }
  Json::Object object;
  for (const auto& [key, member] : value.members()) {
    if (object.size() >= kMostPageRows) {
      object.push_back({"keys_left_out", value.members().size() - object.size()});
      break;
    }
    object.push_back({clipped(key), copy_of(member, rows, fitted)});
    if (const size_t left_out = member.items().size() - object.back().value.items().size()) {
      object.push_back({clipped(key) + "_left_out", left_out});
    }
  }
  return object;
}

}  // namespace

Json trimmed(Json document) {
  constexpr size_t kFewestRows = 4;
  constexpr size_t kMostBytes = 3 << 20;
  if (document.has("layout")) {
    drop_repeated_sections(document);
  }
  const Json layout = document["layout"];
  for (size_t rows = kMostPageRows;; rows /= 2) {
    std::vector<const Json*> tables;
    for (const Json& section : layout.items()) {
      for (const Json& block : section["blocks"].items()) {
        if (block.has("columns")) {
          trim_table(document, block, false, rows);
          tables.push_back(&block);
        }
      }
    }
    std::set<const Json*> fitted{&document["layout"]};
    for (const Json* table : tables) {
      fitted.insert(&report::at(document, (*table)["path"]));
    }
    Json result = copy_of(document, rows, fitted);
    if (rows <= kFewestRows || to_json(result).size() <= kMostBytes) {
      return result;
    }
  }
}

std::string clipped(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) {
    return std::string(text);
  }
  return std::string(first_bytes(text, most_bytes)) + "…";
}

Json exact_number(int64_t number) {
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  return number > kLargestExact || number < -kLargestExact ? Json(std::to_string(number))
                                                           : Json(number);
}

}  // namespace shim::ctl
