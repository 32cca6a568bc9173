#include "results/html/trimming.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "report/demand.hpp"
#include "report/layout.hpp"

namespace shim::ctl {
namespace {

using report::kMostPageRows;

void trim_table(Json& owner, const Json& table, bool is_inner, size_t rows) {
  report::trim_table(owner, table, report::most_rows_on_page(table, is_inner, rows));
  Json* list = report::find(owner, table["path"]);
  for (const Json& column : table["columns"].items()) {
    if (list != nullptr && list->is_array() && column.has("columns")) {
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

// What the layout's blocks lead to, and everything on the way there.
std::set<const Json*> places_of_blocks(const Json& document) {
  std::set<const Json*> places{&document["layout"]};
  for (const Json& section : document["layout"].items()) {
    for (const Json& block : section["blocks"].items()) {
      for (Json::Array path = block["path"].items(); !path.empty(); path.pop_back()) {
        places.insert(&report::at(document, path));
      }
    }
  }
  return places;
}

// The lists among `fitted`, and what is in them, need no more than the widest limit. Of a list that
// paths lead through, the items that none leads into are never shown.
Json copy_of(const Json& value, size_t rows, const std::set<const Json*>& fitted) {
  if (value.is_array()) {
    const auto is_fitted = [&fitted](const Json& part) { return fitted.contains(&part); };
    const bool is_passed = std::ranges::any_of(value.items(), is_fitted);
    const size_t count = std::min(value.items().size(), is_fitted(value) ? SIZE_MAX : rows);
    rows = is_fitted(value) && !is_passed ? kMostPageRows : rows;
    Json::Array list;
    for (const Json& item : std::span(value.items()).first(count)) {
      list.push_back(is_passed && !is_fitted(item) ? Json() : copy_of(item, rows, fitted));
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
  if (document["layout"].is_array()) {
    drop_repeated_sections(document);
  }
  const Json layout = document["layout"];
  for (size_t rows = kMostPageRows;; rows /= 2) {
    for (const Json& section : layout.items()) {
      for (const Json& block : section["blocks"].items()) {
        if (block.has("columns")) {
          trim_table(document, block, false, rows);
        }
      }
    }
    Json result = copy_of(document, rows, places_of_blocks(document));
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
