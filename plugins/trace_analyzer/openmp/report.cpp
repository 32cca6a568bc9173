// The section `openmp`, as text and as JSON.
#include <fmt/core.h>

#include <algorithm>

#include "openmp/profile.hpp"
#include "tools/json_rows.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::openmp {
namespace {

// A region has a row among the constructs only for its findings.
template <class Rows>
auto longest_first(const Rows& rows) {
  std::vector<const typename Rows::mapped_type*> sorted;
  for (const auto& [key, row] : rows) {
    if (row.total_ns != 0) {
      sorted.push_back(&row);
    }
  }
  std::ranges::sort(sorted, {}, [](const auto* row) {
    return std::pair(-row->total_ns, std::string_view(row->place->name));
  });
  return sorted;
}

std::string name_of(const ConstructRow& row) {
  return fmt::format("{} {}", keyword_of(row.construct), row.place->name);
}

template <class Row>
std::string show_mean(const Row& row, int64_t sum_ns) {
  return sum_ns != 0 ? show_duration(per_process(row, sum_ns)) : "";
}

void print_heading(const shim::Report& report, const RegionRow& all) {
  const auto processes = std::ssize(all.processes);
  report.line(fmt::format("OpenMP: {} for {}{}", count_of(all.threads, "thread", "threads"),
                          show_duration(all.total_ns / processes),
                          processes == 1 ? ""
                                         : fmt::format("; figures are means of {} processes",
                                                       show_count(all.processes.size()))));
  const ThreadTimes& times = all.times;
  std::string shares =
      "  of their time, " + show_percent(times.work_ns, times.total_ns()) + " is work";
  for (const auto& [time_ns, what] : {std::pair(times.barrier_wait_ns, "at barriers"),
                                      {times.task_wait_ns, "waiting for tasks"},
                                      {times.lock_wait_ns, "waiting for locks"},
                                      {times.startup_ns, "starting"}}) {
    if (time_ns > times.total_ns() / 1000) {
      shares += fmt::format(", {} {}", show_percent(time_ns, times.total_ns()), what);
    }
  }
  report.line(shares);
}

void add_region(const shim::Report& report, const RegionRow& row) {
  const ThreadTimes& times = row.times;
  report.add("runs", row.runs);
  report.add("processes", row.processes.size());
  report.add("threads", row.threads);
  report.add("total_ns", row.total_ns);
  report.add("work_ns", times.work_ns);
  report.add("barrier_wait_ns", times.barrier_wait_ns);
  report.add("task_wait_ns", times.task_wait_ns);
  report.add("lock_wait_ns", times.lock_wait_ns);
  report.add("startup_ns", times.startup_ns);
  report.add("imbalance_ns", row.imbalance_ns);
  report.add("efficiency", static_cast<double>(times.work_ns) /
                               static_cast<double>(std::max<int64_t>(times.total_ns(), 1)));
}

}  // namespace

// Regions and constructs share one table; each gets half of its rows, or what the other leaves.
void print(const shim::Report& report, const Profile& profile, size_t most_rows) {
  const auto regions = longest_first(profile.regions);
  const auto constructs = longest_first(profile.constructs);
  const size_t rows = rows_to_show(regions.size() + constructs.size(), most_rows);
  const size_t shown_regions =
      std::min(regions.size(), rows - std::min(constructs.size(), rows / 2));
  std::vector<Cells> table{
      {"construct", "in", "calls", "total", "work", "barrier wait", "imbalance"}};
  for (const RegionRow* row : std::span(regions).first(shown_regions)) {
    table.push_back({"parallel " + shortened(row->place->name), shortened(row->place->function),
                     show_count(per_process(*row, row->runs)), show_mean(*row, row->total_ns),
                     show_percent(row->times.work_ns, row->times.total_ns()),
                     show_mean(*row, row->times.barrier_wait_ns),
                     show_mean(*row, row->imbalance_ns)});
  }
  for (const ConstructRow* row : std::span(constructs).first(rows - shown_regions)) {
    table.push_back({shortened(name_of(*row)), shortened(row->place->function),
                     show_count(per_process(*row, row->calls)), show_mean(*row, row->total_ns), "",
                     show_mean(*row, row->balance.wait_ns),
                     show_mean(*row, row->balance.imbalance_ns)});
  }
  if (rows == 0) {
    return;
  }
  report.line("");
  if (profile.outermost.runs != 0) {
    print_heading(report, profile.outermost);
  }
  print_table(report, table);
  print_rest(report, regions.size() + constructs.size() - rows);
}

void report_json(const shim::Report& report, const Profile& profile) {
  report.object("openmp", [&] {
    add_region(report, profile.outermost);
    add_rows(report, "regions", longest_first(profile.regions), [&](const RegionRow* row) {
      report.add("name", row->place->name);
      row->place->report_json(report);
      add_region(report, *row);
    });
    add_rows(report, "constructs", longest_first(profile.constructs), [&](const ConstructRow* row) {
      report.add("name", name_of(*row));
      report.add("construct", keyword_of(row->construct));
      row->place->report_json(report);
      report.add("calls", row->calls);
      report.add("total_ns", row->total_ns);
      report.add("barrier_wait_ns", row->balance.wait_ns);
      report.add("imbalance_ns", row->balance.imbalance_ns);
    });
  });
}

}  // namespace trace_analyzer::openmp
