#include "mpi/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mpi/report.hpp"
#include "tools/text_table.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

// The heading of the bars, which are as wide.
constexpr std::string_view kLegend = "# outside  - MPI  . waiting";

double fraction(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string show_wait(int64_t wait_ns) { return wait_ns == 0 ? "" : show_duration(wait_ns); }

std::string bar_of(const Rank& rank, int64_t longest_ns) {
  const auto width = [&](int64_t ns) {
    return static_cast<size_t>(std::lround(fraction(ns, longest_ns) * kLegend.size()));
  };
  std::string bar(width(rank.outside_ns()), '#');
  bar.resize(width(rank.elapsed_ns() - std::min(sum_of(rank.waited), rank.mpi_ns)), '-');
  bar.resize(width(rank.elapsed_ns()), '.');
  bar.resize(kLegend.size(), ' ');
  return bar;
}

// All of them in order, or else those with the most and the least time in MPI, around a null.
std::vector<const Rank*> ranks_to_show(const Job& job, size_t most_rows) {
  std::vector<const Rank*> ranks;
  ranks.reserve(job.ranks.size());
  for (const Rank& rank : job.ranks) {
    ranks.push_back(&rank);
  }
  if (most_rows != 0 && ranks.size() > most_rows) {
    std::ranges::stable_sort(ranks, {}, [is_timed = job.is_timed()](const Rank* rank) {
      return is_timed ? -rank->outside_ns() : rank->mpi_ns;
    });
    const auto each_end = static_cast<ptrdiff_t>(std::max<size_t>((most_rows - 1) / 2, 1));
    if (std::ssize(ranks) > 2 * each_end) {
      ranks.insert(ranks.erase(ranks.begin() + each_end, ranks.end() - each_end), nullptr);
    }
  }
  return ranks;
}

void print_matrix(const shim::Report& report, const Job& job) {
  const auto size = static_cast<int32_t>(job.size);
  std::vector<Cells> table{{"bytes sent"}};
  for (int32_t from = 0; from < size; ++from) {
    table.front().push_back(fmt::format("to {}", from));
    Cells& cells = table.emplace_back(Cells{fmt::format("from {}", from)});
    for (int32_t to = 0; to < size; ++to) {
      if (const auto found = job.traffic.find({from, to}); found != job.traffic.end()) {
        cells.push_back(show_bytes(found->second.bytes));
      } else {
        cells.emplace_back(job.has_rank(from) || job.has_rank(to) ? "-" : "?");
      }
    }
  }
  print_table(report, table, 1);
}

}  // namespace

void print_ranks(const shim::Report& report, const Job& job, size_t most_rows) {
  const bool is_timed = job.is_timed();
  const int64_t longest_ns = job.elapsed_ns();
  const bool has_hosts = std::ranges::any_of(job.ranks, [&job](const Rank& rank) {
    return rank.process->host_name != job.ranks.front().process->host_name;
  });
  std::vector<Cells> table{
      {"rank", "host", "elapsed", "outside MPI", "in MPI", "waiting", std::string(kLegend)}};
  const std::vector<const Rank*> ranks = ranks_to_show(job, most_rows);
  for (const Rank* rank : ranks) {
    Cells& cells = table.emplace_back(table.front().size());
    if (rank == nullptr) {
      cells[0] = fmt::format("{} more", show_count(job.ranks.size() + 1 - ranks.size()));
      continue;
    }
    cells[0] = std::to_string(rank->number());
    cells[1] = has_hosts ? shortened(rank->process->host_name) : "";
    cells[4] = show_duration(rank->mpi_ns);
    if (is_timed) {
      cells[2] = show_duration(rank->elapsed_ns());
      cells[3] = show_duration(rank->outside_ns());
      cells[5] = show_wait(sum_of(rank->waited));
      cells[6] = bar_of(*rank, longest_ns);
    }
  }
  print_table(report, table);
}

void print_waits(const shim::Report& report, const Job& job, bool is_summary) {
  const Waits waits = job.waited();
  const int64_t mean_elapsed_ns = job.spread_by(&Rank::elapsed_ns).mean_ns;
  std::vector<size_t> kinds(waits.size());
  std::iota(kinds.begin(), kinds.end(), 0);
  std::ranges::stable_sort(kinds, std::greater(), [&waits](size_t kind) { return waits[kind]; });
  std::vector<Cells> table{
      {"waiting for", "most in", "all ranks", "of the run", "most by", "most for"}};
  for (const size_t kind : kinds) {
    if (waits[kind] <= waits[kinds.front()] / (is_summary ? 10 : 100)) {
      break;
    }
    const JobFunction& function =
        std::ranges::max_element(job.functions, {}, [kind](const auto& each) {
          return each.second.waited[kind];
        })->second;
    const auto most_on = [&](Waits Rank::*figure) {
      const Spread spread = job.spread_by([&](const Rank& rank) { return (rank.*figure)[kind]; });
      return fmt::format("rank {} ({})", spread.max_rank, show_percent(spread.max_ns, waits[kind]));
    };
    table.push_back({kWaitNames[kind].label,
                     fmt::format("{} ({})", function.name->name,
                                 show_percent(function.waited[kind], waits[kind])),
                     show_duration(waits[kind]),
                     fmt::format("{:.1f}%", 100 * fraction(waits[kind] / std::ssize(job.ranks),
                                                           mean_elapsed_ns)),
                     most_on(&Rank::waited), most_on(&Rank::caused)});
  }
  print_rows(report, table, table.size() - 1, 2);
}

void print_functions(const shim::Report& report, const Job& job, const std::string& sort,
                     size_t most_rows) {
  const std::vector<const JobFunction*> functions = job.sorted_functions(sort);
  std::vector<Cells> table{
      {"time on a rank", "calls", "min", "rank", "mean", "max", "rank", "mean wait"}};
  for (const JobFunction* function : first_rows(functions, most_rows)) {
    const Spread spread = job.spread_of(function->ns_by_rank);
    table.push_back({function->name->name, show_count(function->calls),
                     show_duration(spread.min_ns), std::to_string(spread.min_rank),
                     show_duration(spread.mean_ns), show_duration(spread.max_ns),
                     std::to_string(spread.max_rank),
                     show_wait(sum_of(function->waited) / std::ssize(job.ranks))});
  }
  print_rows(report, table, functions.size());
}

void print_traffic(const shim::Report& report, const Job& job, size_t most_rows) {
  constexpr uint32_t kWidestMatrix = 8;
  if (job.traffic.empty()) {
    return;
  }
  if (job.size <= kWidestMatrix) {
    report.line("");
    print_matrix(report, job);
    return;
  }
  std::vector<Cells> table{{"heaviest pairs", "bytes", "messages"}};
  for (const auto& [pair, traffic] :
       job.heaviest_pairs(rows_to_show(job.traffic.size(), most_rows))) {
    table.push_back({fmt::format("{} to {}", pair.first, pair.second), show_bytes(traffic.bytes),
                     show_count(traffic.messages)});
  }
  print_rows(report, table, job.traffic.size());
}

}  // namespace trace_analyzer
