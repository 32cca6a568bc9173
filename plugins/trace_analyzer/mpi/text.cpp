#include <fmt/format.h>

#include <algorithm>

#include "mpi/balance.hpp"
#include "mpi/report.hpp"
#include "mpi/tables.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostWarnings = 6;

std::string program_of(const Job& job) {
  const std::string_view command = job.ranks.front().process->command;
  return shortened(shim::file_name_of(command.substr(0, command.find(' '))));
}

void print_heading(const shim::Report& report, Jobs jobs, size_t index) {
  const Job& job = *jobs[index];
  std::string line =
      fmt::format("MPI{}: {} on {}",
                  jobs.size() == 1 ? "" : fmt::format(" job {} of {}", index + 1, jobs.size()),
                  program_of(job), count_of(job.size, "rank", "ranks"));
  if (job.is_timed()) {
    line += (job.is_cut_off() ? " for at least " : " for ") + show_duration(job.elapsed_ns());
  }
  if (const std::optional<Balance> balance = balance_of(job)) {
    line += fmt::format("; load balance {:.0f}%, communication efficiency {:.0f}%",
                        100 * balance->load_balance, 100 * balance->communication_efficiency);
  }
  report.line(line);
}

void print_verdict(const shim::Report& report, const Job& job) {
  if (!job.is_timed()) {
    report.line("  totals give no elapsed time, balance, waits or bytes; those need a full trace");
    return;
  }
  const std::optional<Balance> balance = balance_of(job);
  if (balance && balance->straggler) {
    const Straggler& straggler = *balance->straggler;
    const int64_t others = std::ssize(job.ranks) - 1;
    report.line(fmt::format("  straggler: rank {}, with {} outside MPI; the next has {} (rank {})",
                            straggler.rank->number(), show_duration(straggler.rank->outside_ns()),
                            show_duration(straggler.next->outside_ns()), straggler.next->number()));
    report.line(others == 1
                    ? fmt::format("  the other rank lost {} waiting for it",
                                  show_duration(straggler.lost_ns))
                    : fmt::format("  the other {} lost {} waiting for it, {} each on average",
                                  show_count(job.ranks.size() - 1),
                                  show_duration(straggler.lost_ns),
                                  show_duration(straggler.lost_ns / others)));
  } else if (job.is_cut_off()) {
    report.line(
        "  the time in its unfinished calls is unknown, so there is no balance or straggler");
  } else if (job.ranks.size() > 1) {
    const bool is_whole = job.ranks.size() == job.size && job.unmatched_receives == 0 &&
                          job.incomplete_collectives == 0 &&
                          std::ranges::all_of(job.ranks, &Rank::has_finalized);
    report.line(is_whole ? "  no straggler" : "  no straggler in what was recorded");
  }
  if (std::ranges::any_of(job.ranks, [](const Rank& rank) { return rank.threads > 1; })) {
    report.line("  several threads call MPI: time in MPI is the busiest's, and waits are of all");
  }
}

void print_heaviest_pair(const shim::Report& report, const Job& job) {
  Traffic all;
  for (const auto& [pair, traffic] : job.traffic) {
    all.messages += traffic.messages;
    all.bytes += traffic.bytes;
  }
  for (const auto& [pair, traffic] : job.heaviest_pairs(1)) {
    report.line(fmt::format("  {} sent in {}; the most, {}, from rank {} to {}",
                            show_bytes(all.bytes), count_of(all.messages, "message", "messages"),
                            show_bytes(traffic.bytes), pair.first, pair.second));
  }
}

void print_jobs(const shim::Report& report, Jobs jobs, const std::string& sort, size_t most_rows,
                bool is_summary) {
  const auto print_job = [&](size_t index) {
    const Job& job = *jobs[index];
    report.line("");
    print_heading(report, jobs, index);
    print_verdict(report, job);
    print_heaviest_pair(report, job);
    print_ranks(report, job, part_of(most_rows, is_summary ? 3 : 1));
    print_waits(report, job, is_summary);
    print_functions(report, job, sort, part_of(most_rows, is_summary ? 4 : 1));
    if (!is_summary) {
      print_traffic(report, job, most_rows);
    }
  };
  if (most_rows == 0 || jobs.size() == 1) {
    for (size_t index = 0; index < jobs.size(); ++index) {
      print_job(index);
    }
    return;
  }
  const auto length_ns = [](const Job* job) {
    return job->is_timed() ? job->elapsed_ns() : job->spread_by(&Rank::mpi_ns).max_ns;
  };
  const auto longest =
      static_cast<size_t>(std::ranges::max_element(jobs, {}, length_ns) - jobs.begin());
  print_job(longest);
  report.line("");
  report.line("That is the longest job; 'shim_ctl report --all' has the tables of each.");
  size_t shown = 0;
  for (size_t index = 0; index < jobs.size() && shown < part_of(most_rows, 3); ++index) {
    if (index != longest) {
      print_heading(report, jobs, index);
      ++shown;
    }
  }
  print_rest(report, jobs.size() - 1 - shown);
}

}  // namespace

void print_mpi_warnings(const shim::Report& report, Jobs jobs, size_t most_rows) {
  const std::vector<std::string> warnings = mpi_warnings(jobs);
  const size_t shown = rows_to_show(warnings.size(), most_rows == 0 ? 0 : kMostWarnings);
  for (const std::string& warning : std::span(warnings).first(shown)) {
    report.line("  " + warning);
  }
  print_rest(report, warnings.size() - shown);
}

void report_mpi(const shim::Report& report, Jobs jobs, const std::string& sort, size_t most_rows,
                bool is_summary) {
  if (!jobs.empty()) {
    print_jobs(report, jobs, sort, most_rows, is_summary);
    add_mpi_json(report, jobs, sort, most_rows == 0);
  }
}

}  // namespace trace_analyzer
