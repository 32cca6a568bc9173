// The section `openmp`.
#include <fmt/core.h>

#include <algorithm>

#include "openmp/profile.hpp"
#include "sections.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::openmp {
namespace {

// A region has a row among the constructs only for its findings.
template <class Rows>
auto longest_first(const Rows& rows) {
  auto sorted = by_place(rows);
  std::erase_if(sorted, [](const auto* row) { return row->total_ns == 0; });
  std::ranges::stable_sort(sorted, {}, [](const auto* row) { return -row->total_ns; });
  return sorted;
}

std::string name_of(const ConstructRow& row) {
  return fmt::format("{} {}", keyword_of(row.construct), row.place->name);
}

void note_heading(const shim::Report& report, const RegionRow& all) {
  const auto processes = std::ssize(all.processes);
  report.note(fmt::format(
      "OpenMP: {} for {}{}", count_of(all.threads, "thread", "threads"),
      show_duration(all.total_ns / processes),
      processes == 1 ? ""
                     : fmt::format(", as the mean of {} processes, whose figures the tables add up",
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
  report.note(shares);
}

void add_region(const shim::Report& report, const RegionRow& row, bool is_row) {
  const uint32_t told = flag_if(!is_row, SHIM_DETAIL);  // a section has told them in its notes
  const ThreadTimes& times = row.times;
  report.count({"runs", told}, row.runs);
  report.count({"processes", SHIM_DETAIL}, row.processes.size());
  report.count({"threads", SHIM_DETAIL}, row.threads);
  report.time({"total_ns", told | SHIM_WEIGHS}, row.total_ns);
  report.ratio({"efficiency", told},
               static_cast<double>(times.work_ns) /
                   static_cast<double>(std::max<int64_t>(times.total_ns(), 1)));
  report.time({"work_ns", SHIM_DETAIL | SHIM_PART}, times.work_ns);
  report.time({"barrier_wait_ns", told | SHIM_PART | SHIM_OPTIONAL}, times.barrier_wait_ns);
  report.time({"task_wait_ns", SHIM_DETAIL | SHIM_PART}, times.task_wait_ns);
  report.time({"lock_wait_ns", SHIM_DETAIL | SHIM_PART}, times.lock_wait_ns);
  report.time({"startup_ns", "starting", SHIM_DETAIL | SHIM_PART}, times.startup_ns);
  report.time({"imbalance_ns", told | SHIM_OPTIONAL}, row.imbalance_ns);
}

}  // namespace

void add_profile(const shim::Report& report, const Profile& profile) {
  if (profile.outermost.runs != 0) {
    note_heading(report, profile.outermost);
  }
  add_region(report, profile.outermost, false);
  report.table({"regions", "Parallel regions", SHIM_SORTED}, longest_first(profile.regions),
               [&](const RegionRow* row) {
                 report.name({"name", "parallel region"}, row->place->name);
                 row->place->report(report);
                 add_region(report, *row, true);
               });
  report.table({"constructs", "Loops, tasks and other constructs", SHIM_SORTED},
               longest_first(profile.constructs), [&](const ConstructRow* row) {
                 report.name({"name", "construct"}, name_of(*row));
                 report.add("construct", keyword_of(row->construct));
                 row->place->report(report);
                 report.count("calls", row->calls);
                 report.time({"total_ns", SHIM_WEIGHS}, row->total_ns);
                 report.time({"barrier_wait_ns", SHIM_OPTIONAL}, row->balance.wait_ns);
                 report.time({"imbalance_ns", SHIM_OPTIONAL}, row->balance.imbalance_ns);
               });
}

}  // namespace trace_analyzer::openmp
