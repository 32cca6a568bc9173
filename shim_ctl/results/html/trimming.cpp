#include "results/html/trimming.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <shim/support/text.hpp>

namespace shim::ctl {
namespace {

constexpr size_t kMostRows = 2'000;
constexpr size_t kFewestRows = 4;
constexpr size_t kMostReportBytes = 3 << 20;

double weight_of(const Json& row) {
  for (const char* key : {"stake_ns", "total_ns", "cpu_ns", "active_ns", "time_ns", "idle_ns",
                          "outside_ns", "mean_ns", "bytes", "launches", "Active (us)"}) {
    if (row.has(key)) {
      return row[key].number();
    }
  }
  return 0;
}

// A call path's parent is the index of an earlier row.
std::optional<size_t> parent_of(const Json::Array& rows, size_t index) {
  const Json& parent = rows[index]["parent"];
  const auto found = static_cast<size_t>(parent.integer());
  return parent.is_integer() && found < index ? std::optional(found) : std::nullopt;
}

// In order. With a row comes its parent.
std::vector<size_t> heaviest(const Json::Array& rows, size_t most) {
  std::vector<size_t> indexes(rows.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  if (rows.size() <= most) {
    return indexes;
  }
  std::vector<double> weights(rows.size());
  for (size_t index = rows.size(); index-- > 0;) {
    weights[index] = std::max(weights[index], weight_of(rows[index]));
    if (const std::optional<size_t> parent = parent_of(rows, index)) {
      weights[*parent] = std::max(weights[*parent], weights[index]);
    }
  }
  std::ranges::stable_sort(indexes, std::greater(), [&](size_t index) { return weights[index]; });
  indexes.resize(most);
  std::ranges::sort(indexes);
  return indexes;
}

class Trimmer {
 public:
  explicit Trimmer(size_t most_rows) : most_rows_(most_rows) {}

  Json trim(const Json& value, std::string_view key, bool is_in_row) const {
    if (value.is_object()) {
      return trim_object(value.members(), is_in_row);
    }
    if (value.is_array()) {
      return trim_list(value.items(), key, is_in_row);
    }
    if (value.is_string()) {
      return clipped(value.string());
    }
    return value.is_integer() ? exact_number(value.integer()) : value;
  }

 private:
  size_t limit_of(std::string_view key, bool is_in_row) const {
    constexpr size_t kMostFunctionsOfRow = 10;
    if (key == "histogram" || key == "sizes") {
      return kMostRows;  // a histogram with gaps would mislead
    }
    if (key == "functions" && is_in_row) {
      return kMostFunctionsOfRow;
    }
    return key == "pairs" ? 10 * most_rows_ : most_rows_;  // small, and drawn as one picture
  }

  Json trim_list(const Json::Array& rows, std::string_view key, bool is_in_row) const {
    const std::vector<size_t> kept = heaviest(rows, limit_of(key, is_in_row));
    Json list = Json::Array();
    for (const size_t index : kept) {
      Json& row = list.append(trim(rows[index], "", key != "jobs"));
      if (const std::optional<size_t> parent = parent_of(rows, index); parent && key == "paths") {
        row.member("parent") = std::ranges::lower_bound(kept, *parent) - kept.begin();
      }
    }
    return list;
  }

  Json trim_object(const Json::Object& members, bool is_in_row) const {
    Json::Object object;
    for (size_t index = 0; index < std::min(members.size(), kMostRows); ++index) {
      const auto& [key, value] = members[index];
      object.push_back({clipped(key), trim(value, key, is_in_row)});
      if (const size_t left_out = value.items().size() - object.back().value.items().size()) {
        object.push_back({clipped(key) + "_left_out", left_out});
      }
    }
    if (members.size() > kMostRows) {
      object.push_back({"keys_left_out", members.size() - kMostRows});
    }
    return object;
  }

  size_t most_rows_;
};

}  // namespace

Json trimmed(const Json& report) {
  for (size_t rows = kMostRows;; rows /= 2) {
    Json result = Trimmer(rows).trim(report, "", false);
    if (rows <= kFewestRows || to_json(result).size() <= kMostReportBytes) {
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
