#include "report/changes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/layout.hpp"

namespace shim::compare {
namespace {

using report::at;

std::optional<double> number_in(const Json& value) {
  return value.is_number() && std::isfinite(value.number()) ? std::optional(value.number())
                                                            : std::nullopt;
}

// A block of one side's layout.
struct Part {
  const Json* report;
  const Json* section;
  const Json* block;
  bool is_after;

  // Its section's title tells what its own may not: which plugin's it is, and which instance's.
  std::string titled(const Json& column) const {
    const std::string& title = column["title"].string();
    return (*section)["untitled"].boolean() ? title
                                            : format("{}: {}", (*section)["title"].string(), title);
  }
};

// What one plugin's instance has under one key, on either side.
struct Group {
  std::vector<Part> parts;
  std::string key{};
};

// Two plugins may have one key. One that has chosen it keeps it, and else the first.
void give_keys(std::vector<Group>& groups) {
  std::set<std::string> taken{"before", "after", "warnings", "figures", "scaling"};
  for (const bool has_chosen : {true, false}) {
    for (Group& group : groups) {
      const Part& part = group.parts.front();
      const std::string& key = (*part.block)["compared_as"].string();
      if ((key != report::dotted((*part.block)["path"], "_") || !part.section->has("plugin")) ==
          has_chosen) {
        group.key = taken.insert(key).second
                        ? key
                        : format("{}@{}", key, (*part.section)["plugin"].string());
      }
    }
  }
}

// In the order of the layouts.
std::vector<Group> compared_parts(const Json& before, const Json& after) {
  std::vector<Group> groups;
  std::map<std::tuple<std::string, std::string, bool>, size_t> places;
  for (const auto& [report, is_after] : {std::pair(&after, true), {&before, false}}) {
    for (const Json& section : (*report)["layout"].items()) {
      for (const Json& block : section["blocks"].items()) {
        if (const std::string& key = block["compared_as"].string(); !key.empty()) {
          const size_t place = places
                                   .try_emplace({key.substr(0, key.find('@')),
                                                 section["plugin"].string(), block.has("columns")},
                                                groups.size())
                                   .first->second;
          groups.resize(std::max(groups.size(), place + 1));
          groups[place].parts.push_back({report, &section, &block, is_after});
        }
      }
    }
  }
  give_keys(groups);
  return groups;
}

void add_figure(Changes& changes, const Group& group) {
  const std::vector<Part>& parts = group.parts;
  const Json& first = *parts.front().block;
  FigureChange figure{group.key, parts.front().titled(first), unit_named(first["unit"].string())};
  for (const Part& part : parts) {
    figure.is_simulated |= (*part.section)["simulated"].boolean();
    (part.is_after ? figure.after : figure.before) =
        number_in(at(*part.report, (*part.block)["path"]));
  }
  if (figure.before || figure.after) {
    changes.figures.push_back(std::move(figure));
  }
}

// An empty table has no columns, so the other side may have to tell them.
ChangeTable describe_table(const Group& group) {
  const std::vector<Part>& parts = group.parts;
  ChangeTable table{group.key, {}, Json::Array(1), {}, {}};
  for (const Part& part : parts) {
    table.is_per_worker |= (*part.block)["per_worker"].boolean();
    table.is_summed |= (*part.block)["summed"].boolean();
    for (const Json& column : (*part.block)["columns"].items()) {
      const auto is_same = [&column](const Json& known) { return known["path"] == column["path"]; };
      if (column["names"].boolean() && table.identity.front().is_null()) {
        table.identity.front() = column;
        table.title = part.titled(column);
      } else if (column["qualifies"].boolean() && std::ranges::none_of(table.identity, is_same)) {
        table.identity.push_back(column);
      }
      table.count = column["counts"].boolean() ? column : table.count;
      table.weight = column["weighs"].boolean() ? column : table.weight;
    }
  }
  return table;
}

void add_rows(std::map<Strings, RowChange>& rows, const ChangeTable& table, const Part& part) {
  // Far beyond any run, and keeps the differences of a file's figures from overflowing.
  constexpr double kLargest = 4e18;
  const Json& mark = report::column_with(*part.block, "simulated");
  for (const Json& row : at(*part.report, (*part.block)["path"]).items()) {
    const double count = number_in(at(row, table.count["path"])).value_or(0);
    const double weight = number_in(at(row, table.weight["path"])).value_or(0);
    if (count == 0 && weight == 0 && !table.count.is_null()) {
      continue;
    }
    Strings identity;
    for (const Json& column : table.identity) {
      identity.push_back(text_of_cell(at(row, column["path"])));
    }
    RowChange& change = rows[identity];
    change.identity = std::move(identity);
    change.is_simulated |=
        mark.is_null() ? (*part.section)["simulated"].boolean() : at(row, mark["path"]).boolean();
    RowChange::Use& use = part.is_after ? change.after : change.before;
    use = {true, std::clamp(use.count + count, 0.0, kLargest),
           std::clamp(use.weight + weight, -kLargest, kLargest)};
  }
}

// If so, a table that it lacks has no rows.
bool has_section(const Json& report, const Json& section) {
  return std::ranges::any_of(report["layout"].items(), [&section](const Json& each) {
    return each["id"] == section["id"] && !each["uncompared"].boolean() &&
           each["plugin"] == section["plugin"];
  });
}

void add_table(Changes& changes, const Group& group, const Json& before, const Json& after) {
  const std::vector<Part>& parts = group.parts;
  ChangeTable table = describe_table(group);
  const Part& first = parts.front();
  if (first.is_after == parts.back().is_after &&
      !has_section(first.is_after ? before : after, *first.section)) {
    changes.left_out.push_back(table.key);
    if (!at(*first.report, (*first.block)["path"]).items().empty()) {
      changes.warnings.push_back(
          format("the {}{} are not compared, since the report {} leaves them out",
                 table.key.ends_with('s') ? "" : "rows of ", table.key,
                 first.is_after ? "before" : "after"));
    }
    return;
  }
  std::map<Strings, RowChange> rows;
  for (const Part& part : parts) {
    if (!table.title.empty() && !table.weight.is_null()) {
      add_rows(rows, table, part);
    }
  }
  for (auto& [identity, row] : rows) {
    table.rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(table.rows, std::greater(), [](const RowChange& row) {
    return std::pair(std::abs(row.change()), std::abs(row.change_of_count()));
  });
  changes.tables.push_back(std::move(table));
}

}  // namespace

std::optional<double> percent_of(double change, double before) {
  return number_in(before == 0 ? Json() : Json(100 * change / before));
}

Json FigureChange::json() const {
  const auto change = before && after ? std::optional(*after - *before) : std::nullopt;
  return Json::Object{
      {"name", key},
      {"simulated", is_simulated},
      {"before", exact_json(before)},
      {"after", exact_json(after)},
      {"change", exact_json(change)},
      {"change_percent", change ? exact_json(percent_of(*change, before.value_or(0))) : Json()}};
}

std::string_view RowChange::status() const {
  if (before.is_present != after.is_present) {
    return after.is_present ? "added" : "removed";
  }
  return change() != 0 || change_of_count() != 0 ? "changed" : "same";
}

Json ChangeTable::json() const {
  const auto use = [this](double counted, double weighed) {
    Json both;
    if (!count.is_null()) {
      both.member(report::dotted(count["path"])) = exact_json(counted);
    }
    both.member(weight["unit"].string() == "ns" ? "time_ns" : report::dotted(weight["path"])) =
        exact_json(weighed);
    return both;
  };
  Json list = Json::Array();
  for (const RowChange& row : rows) {
    Json& added = list.append(Json::Object{{"name", row.identity.front()}});
    for (size_t index = 1; index < identity.size(); ++index) {
      added.member(report::dotted(identity[index]["path"])) = row.identity[index];
    }
    added.member("status") = std::string(row.status());
    added.member("simulated") = row.is_simulated;
    added.member("before") = use(row.before.count, row.before.weight);
    added.member("after") = use(row.after.count, row.after.weight);
    added.member("change") = use(row.change_of_count(), row.change());
    added.member("change_percent") = exact_json(percent_of(row.change(), row.before.weight));
  }
  return list;
}

Changes find_changes(const Json& before, const Json& after) {
  Changes changes;
  for (const Group& group : compared_parts(before, after)) {
    group.parts.front().block->has("columns") ? add_table(changes, group, before, after)
                                              : add_figure(changes, group);
  }
  return changes;
}

}  // namespace shim::compare
