#include "report/changes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace shim::compare {
namespace {

using Rows = std::map<std::pair<std::string, std::string>, RowChange>;
using Which = RowChange::Use RowChange::*;

std::optional<double> number_in(const Json& value) {
  return value.is_number() && std::isfinite(value.number()) ? std::optional(value.number())
                                                            : std::nullopt;
}

Json json_of(std::optional<double> value) { return value ? exact_json(*value) : Json(); }

// The job that the summary is about.
const Json& longest_job(const Json& report) {
  const Json::Array& jobs = report["mpi"]["jobs"].items();
  const auto longest = std::ranges::max_element(
      jobs, {}, [](const Json& job) { return job["elapsed_ns"].number(); });
  return longest == jobs.end() ? report["mpi"]["jobs"] : *longest;
}

std::vector<FigureChange> headlines_of(const Json& report) {
  const Json& device = report["device"];
  const Json& job = longest_job(report);
  const bool is_simulated = device["simulated"].boolean();
  // Nothing is known of the time between trace windows.
  const Json idle = device.has("idle_ns")
                        ? device["idle_ns"].number() - device["unobserved_ns"].number()
                        : Json();
  const auto figure = [](const char* key, const char* title, const Json& value, bool simulated) {
    return FigureChange{key, title, simulated, number_in(value), {}};
  };
  return {figure("elapsed_ns", "elapsed", report["elapsed_ns"], false),
          figure("cpu_ns", "CPU time, sampled", report["samples"]["cpu_ns"], false),
          figure("spin_ns", "spinning", report["samples"]["spin_ns"], false),
          figure("device_busy_ns", "device busy", device["busy_ns"], is_simulated),
          figure("device_idle_ns", "device idle", idle, is_simulated),
          figure("mpi_mean_ns", "in MPI, mean of ranks", job["in_mpi"]["mean_ns"], false),
          figure("mpi_waits_ns", "waiting, all ranks", job["waits"]["total_ns"], false),
          figure("mpi_load_balance", "load balance", job["load_balance"], false)};
}

RowChange& row_of(Rows& rows, const std::string& name, const std::string& group) {
  // A saved report has had its invalid UTF-8 replaced, and must still match a run.
  RowChange& row = rows[{valid_utf8(name), valid_utf8(group)}];
  row.name = valid_utf8(name);
  row.group = valid_utf8(group);
  return row;
}

void add(RowChange::Use& use, const Json& calls, const Json& time_ns) {
  // Far beyond any run, and keeps the differences of a file's figures from overflowing.
  constexpr double kLargest = 4e18;
  const auto sum = [kLargest](int64_t so_far, const Json& more) {
    return static_cast<int64_t>(
        std::clamp(static_cast<double>(so_far) + more.number(), 0.0, kLargest));
  };
  use = {true, sum(use.calls, calls), sum(use.time_ns, time_ns)};
}

void add_functions(Rows& rows, const Json& report, Which which) {
  // Two recorders see the same calls, so their rows must not be added up.
  std::set<std::string> recorders;
  for (const Json& function : report["functions"].items()) {
    recorders.insert(function["recorder"].string());
  }
  for (const Json& function : report["functions"].items()) {
    const std::string recorder =
        recorders.size() > 1 ? format(" ({})", function["recorder"].string()) : "";
    add(row_of(rows, function["name"].string() + recorder, function["api"].string()).*which,
        function["calls"], function["total_ns"]);
  }
}

void add_operations(Rows& rows, const Json& report, Which which) {
  for (const Json& operation : report["device"]["operations"].items()) {
    RowChange& row = row_of(rows, operation["name"].string(), operation["unit"].string());
    row.is_simulated |= operation["simulated"].boolean();
    add(row.*which, operation["runs"], operation["active_ns"]);
  }
}

void add_hotspots(Rows& rows, const Json& report, Which which) {
  for (const Json& function : report["samples"]["functions"].items()) {
    if (function["samples"].integer() != 0) {
      add(row_of(rows, function["name"].string(), function["module"].string()).*which,
          function["samples"], function["cpu_ns"]);
    }
  }
}

// True of a report that was saved with other sections.
bool lacks_functions(const Json& report) { return !report.has("functions"); }
bool lacks_operations(const Json& report) {
  return report["trust"]["device_events"].integer() != 0 && !report["device"].has("operations");
}

bool lacks_hotspots(const Json& report) { return !report.has("samples"); }

std::vector<RowChange> sorted(const Rows& by_name) {
  std::vector<RowChange> rows;
  for (const auto& entry : by_name) {
    rows.push_back(entry.second);
  }
  std::ranges::stable_sort(rows, std::greater(), [](const RowChange& row) {
    return std::pair(std::abs(row.change_ns()), std::abs(row.change_calls()));
  });
  return rows;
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
      {"before", json_of(before)},
      {"after", json_of(after)},
      {"change", json_of(change)},
      {"change_percent", change ? json_of(percent_of(*change, before.value_or(0))) : Json()}};
}

std::string_view RowChange::status() const {
  if (before.is_present != after.is_present) {
    return after.is_present ? "added" : "removed";
  }
  return change_ns() != 0 || change_calls() != 0 ? "changed" : "same";
}

Json ChangeTable::json() const {
  Json list = Json::Array();
  for (const RowChange& row : rows) {
    const auto use = [this](int64_t calls, int64_t time_ns) {
      return Json::Object{{count_key, calls}, {"time_ns", time_ns}};
    };
    list.append(Json::Object{
        {"name", row.name},
        {group_key, row.group},
        {"status", std::string(row.status())},
        {"simulated", row.is_simulated},
        {"before", use(row.before.calls, row.before.time_ns)},
        {"after", use(row.after.calls, row.after.time_ns)},
        {"change", use(row.change_calls(), row.change_ns())},
        {"change_percent", json_of(percent_of(static_cast<double>(row.change_ns()),
                                              static_cast<double>(row.before.time_ns)))}});
  }
  return list;
}

Changes find_changes(const Json& before, const Json& after) {
  Changes changes{headlines_of(before), {}, {}};
  const std::vector<FigureChange> later = headlines_of(after);
  for (size_t index = 0; index < later.size(); ++index) {
    changes.figures[index].after = later[index].before;
    changes.figures[index].is_simulated |= later[index].is_simulated;
  }
  std::erase_if(changes.figures, [](const auto& each) { return !each.before && !each.after; });

  const auto add_table = [&](ChangeTable table, auto lacks, auto add_rows) {
    if (lacks(before) || lacks(after)) {
      changes.warnings.push_back(
          format("the {} are not compared, since the report {} leaves them out", table.key,
                 lacks(before) ? "before" : "after"));
      return;
    }
    Rows rows;
    add_rows(rows, before, &RowChange::before);
    add_rows(rows, after, &RowChange::after);
    table.rows = sorted(rows);
    changes.tables.push_back(std::move(table));
  };
  if (before["trust"].has("samples") || after["trust"].has("samples")) {
    add_table({"hotspots", "hotspot", "module", "samples", {}}, lacks_hotspots, add_hotspots);
  }
  add_table({"functions", "function or range", "api", "calls", {}}, lacks_functions, add_functions);
  add_table({"operations", "device operation", "unit", "runs", {}}, lacks_operations,
            add_operations);
  return changes;
}

}  // namespace shim::compare
