// shim_ctl diff: what changed between two runs.
#include <algorithm>
#include <shim/support/text.hpp>

#include "compare/commands.hpp"
#include "compare/inputs.hpp"
#include "console/output.hpp"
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
    const Unit unit = unit_of(figure.key);
    const double before = figure.before.value_or(0);
    const double after = figure.after.value_or(0);
    const bool has_both = figure.before && figure.after;
    rows.push_back({format("{}{}", figure.title, figure.is_simulated ? " (simulated)" : ""),
                    figure.before ? show_amount(before, unit) : "n/a",
                    figure.after ? show_amount(after, unit) : "n/a",
                    has_both ? show_change(after - before, unit) : "n/a",
                    has_both ? show_percent(after - before, before) : "n/a"});
  }
  return figures.empty() ? "" : "\n" + table_text(rows, "", 1);
}

Strings cells_of(const RowChange& row, bool is_whole, bool is_labelled) {
  const auto show = [](const RowChange::Use& use, int64_t amount, const char* key) {
    return use.is_present ? show_amount(static_cast<double>(amount), unit_of(key)) : "-";
  };
  const auto change = static_cast<double>(row.change_ns());
  const std::string name = one_line(row.name);
  return {is_whole ? name : shortened(name),
          one_line(row.group) + (is_labelled && row.is_simulated ? " (simulated)" : ""),
          show(row.before, row.before.calls, ""),
          show(row.after, row.after.calls, ""),
          show(row.before, row.before.time_ns, "_ns"),
          show(row.after, row.after.time_ns, "_ns"),
          show_change(change, unit_of("_ns")),
          row.before.is_present == row.after.is_present
              ? show_percent(change, static_cast<double>(row.before.time_ns))
              : std::string(row.status())};
}

// `most_rows` is SIZE_MAX for all, which takes in those that are the same.
std::string describe_table(const ChangeTable& table, size_t most_rows) {
  const bool shows_all = most_rows == SIZE_MAX;
  const bool is_simulated = std::ranges::all_of(table.rows, &RowChange::is_simulated);
  std::vector<Strings> rows{{format("{}{}", table.title, is_simulated ? " (simulated)" : ""),
                             table.group_key, format("{} before", table.count_key), "after",
                             "time before", "after", "change", "%"}};
  std::map<std::string_view, size_t> hidden;
  for (const RowChange& row : table.rows) {
    if (shows_all || (rows.size() <= most_rows && row.status() != "same")) {
      rows.push_back(cells_of(row, shows_all, !is_simulated));
    } else {
      ++hidden[row.status()];
    }
  }
  if (rows.size() == 1) {
    return format("\nno {} changed, of {}\n", table.title, table.rows.size());
  }
  Strings rest;
  for (const auto& [status, count] : hidden) {
    rest.push_back(format("{} {}", count, status == "same" ? "the same" : status));
  }
  return "\n" + table_text(rows, "", 2) +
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
  for (const ChangeTable& table : changes.tables) {
    json.member(table.key) = table.json();
  }
  return json;
}

}  // namespace

int diff(const DiffOptions& options) {
  Side before{"before", options.before};
  Side after{"after", options.after};
  load_sides(options, {&before, &after});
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
