// shim_ctl diff: what changed between two runs.
#include <algorithm>
#include <shim/support/text.hpp>

#include "compare/commands.hpp"
#include "compare/inputs.hpp"
#include "console/output.hpp"
#include "report/cells.hpp"
#include "report/changes.hpp"

namespace shim::ctl {
namespace {

using namespace compare;

constexpr size_t kScreenLines = 24;
constexpr size_t kLinesAroundRows = 3;
constexpr size_t kFewestRows = 3;
constexpr size_t kMostWarnings = 2;

std::string show_change(double change, const Unit& unit) {
  if (change != 0 && unit.dimension == Dimension::kRatio) {
    return format("{:+.1f} points", 100 * change);
  }
  return change == 0 ? "0" : (change > 0 ? "+" : "") + show_amount(change, unit);
}

std::string show_percent(double change, double before) {
  const std::optional<double> percent = percent_of(change, before);
  return !percent ? "n/a" : change == 0 ? "0%" : format("{:+.1f}%", *percent);
}

std::string describe_figures(const std::vector<FigureChange>& figures) {
  std::vector<Strings> rows{{"", "before", "after", "change", "%"}};
  for (const FigureChange& figure : figures) {
    const Unit& unit = figure.unit;
    const double before = figure.before.value_or(0);
    const double after = figure.after.value_or(0);
    const bool has_both = figure.before && figure.after;
    rows.push_back(
        {format("{}{}", one_line(figure.title), figure.is_simulated ? " (simulated)" : ""),
         figure.before ? show_amount(before, unit) : "n/a",
         figure.after ? show_amount(after, unit) : "n/a",
         has_both ? show_change(after - before, unit) : "n/a",
         has_both ? show_percent(after - before, before) : "n/a"});
  }
  return figures.empty() ? "" : "\n" + table_text(rows, "", 1);
}

// The places in a row's identity that are shown.
std::vector<size_t> name_columns(const ChangeTable& table) {
  std::vector<size_t> places;
  for (size_t place = 0; place < table.identity.size(); ++place) {
    const auto differs = [&](const RowChange& row) {
      return row.identity[place] != table.rows.front().identity[place];
    };
    if (place == 0 || !table.identity[place]["if_varied"].boolean() ||
        std::ranges::any_of(table.rows, differs)) {
      places.push_back(place);
    }
  }
  return places;
}

Strings cells_of(const ChangeTable& table, const RowChange& row, const std::vector<size_t>& names,
                 bool is_whole, bool is_labelled) {
  Strings cells;
  for (const size_t place : names) {
    cells.push_back(
        one_line(report::show_value(row.identity[place], table.identity[place], is_whole)));
  }
  cells.back() += is_labelled && row.is_simulated ? " (simulated)" : "";
  const Unit unit = unit_named(table.weight["unit"].string());
  for (const RowChange::Use& use : {row.before, row.after}) {
    if (!table.count.is_null()) {
      cells.push_back(use.is_present ? show_amount(use.count, unit_named("count")) : "-");
    }
  }
  for (const RowChange::Use& use : {row.before, row.after}) {
    cells.push_back(use.is_present ? show_amount(use.weight, unit) : "-");
  }
  cells.push_back(show_change(row.change(), unit));
  cells.push_back(row.before.is_present == row.after.is_present
                      ? show_percent(row.change(), row.before.weight)
                      : std::string(row.status()));
  return cells;
}

Strings headings_of(const ChangeTable& table, const std::vector<size_t>& names, bool is_simulated) {
  Strings headings;
  for (const size_t place : names) {
    headings.push_back(place != 0 ? table.identity[place]["title"].string()
                                  : table.title + (is_simulated ? " (simulated)" : ""));
  }
  for (const Json* column : {&table.count, &table.weight}) {
    if (!column->is_null()) {
      headings.insert(
          headings.end(),
          {((*column)["unit"].string() == "ns" ? "time" : (*column)["title"].string()) + " before",
           "after"});
    }
  }
  headings.insert(headings.end(), {"change", "%"});
  std::ranges::transform(headings, headings.begin(), one_line);
  return headings;
}

// `most_rows` is SIZE_MAX for all, which takes in those that are the same.
std::string describe_table(const ChangeTable& table, size_t most_rows) {
  const bool shows_all = most_rows == SIZE_MAX;
  const bool is_simulated = std::ranges::all_of(table.rows, &RowChange::is_simulated);
  const std::vector<size_t> names = name_columns(table);
  std::vector<Strings> rows{headings_of(table, names, is_simulated)};
  std::map<std::string_view, size_t> hidden;
  for (const RowChange& row : table.rows) {
    if (shows_all || (rows.size() <= most_rows && row.status() != "same")) {
      rows.push_back(cells_of(table, row, names, shows_all, !is_simulated));
    } else {
      ++hidden[row.status()];
    }
  }
  if (rows.size() == 1) {
    return format("\nno {} changed, of {}\n", one_line(table.title), table.rows.size());
  }
  Strings rest;
  for (const auto& [status, count] : hidden) {
    rest.push_back(format("{} {}", count, status == "same" ? "the same" : status));
  }
  return "\n" + table_text(rows, "", names.size()) +
         (rest.empty() ? "" : format("and {}; --all shows them\n", join(rest, ", ")));
}

std::string describe(const Side& before, const Side& after, Changes changes, bool shows_all) {
  const size_t most_warnings = shows_all ? SIZE_MAX : kMostWarnings;
  std::string text = before.describe(most_warnings) + after.describe(most_warnings);
  for (const std::string& warning : changes.warnings) {
    text += format("warning: {}\n", one_line(warning));
  }
  text += describe_figures(changes.figures);
  std::erase_if(changes.tables, [](const ChangeTable& table) { return table.rows.empty(); });
  for (size_t index = 0; index < changes.tables.size(); ++index) {
    // The tables share what is left of the screen.
    const auto used = std::min<size_t>(std::ranges::count(text, '\n'), kScreenLines);
    const size_t lines = (kScreenLines - used) / (changes.tables.size() - index);
    const size_t most_rows = std::max(lines, kLinesAroundRows + kFewestRows) - kLinesAroundRows;
    text += describe_table(changes.tables[index], shows_all ? SIZE_MAX : most_rows);
  }
  return text;
}

Json json_of(const Side& before, const Side& after, const Changes& changes) {
  Json json = Json::Object{{"before", before.json()},
                           {"after", after.json()},
                           {"warnings", changes.warnings},
                           {"figures", Json::Array()}};
  for (const FigureChange& figure : changes.figures) {
    json.member("figures").append(figure.json());
  }
  // Scripts may count on these two.
  for (const char* key : {"functions", "operations"}) {
    if (!contains(changes.left_out, key)) {
      json.member(key) = Json::Array();
    }
  }
  for (const ChangeTable& table : changes.tables) {
    json.member(table.key) = table.json();
  }
  return json;
}

}  // namespace

int diff(const DiffOptions& options) {
  Side before{"before", options.before};
  Side after{"after", options.after};
  load_sides(options, {report::Purpose::kDiff}, {&before, &after});
  Changes changes = find_changes(before.report, after.report);
  std::ranges::copy(mismatches(before, after), std::back_inserter(changes.warnings));
  if (options.json) {
    print_json(json_of(before, after, changes));
  } else {
    print(describe(before, after, std::move(changes), options.all));
  }
  for (const Side* side : {&before, &after}) {
    for (const std::string& failure : side->failures) {
      tell(format("shim: {}: {}\n", side->role, failure));
    }
  }
  return before.failures.empty() && after.failures.empty() ? 0 : kBadInput;
}

}  // namespace shim::ctl
