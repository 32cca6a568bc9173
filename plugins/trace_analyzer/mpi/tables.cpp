#include "mpi/tables.hpp"

#include <fmt/core.h>
#include <shim/report.h>

#include "sections.hpp"
#include "tools/rows.hpp"

namespace trace_analyzer {
namespace {

void add_rank(const shim::Report& report, const Rank& rank, bool is_timed) {
  report.id({"rank", SHIM_NAMES}, rank.number());
  report.text({"host", SHIM_IF_VARIED}, rank.process->host_name);
  report.id({"pid", SHIM_DETAIL}, rank.process->pid);
  report.count({"threads", SHIM_DETAIL}, rank.threads);
  report.flag({"finalized", SHIM_DETAIL}, rank.has_finalized);
  if (!rank.has_finalized && rank.unfinished_call != nullptr) {
    report.text({"unfinished_call", SHIM_EXTRA}, rank.unfinished_call->name);
  } else if (!rank.has_finalized && rank.last_call != nullptr) {
    report.text({"last_call", SHIM_EXTRA}, rank.last_call->name);
  }
  if (is_timed) {
    report.time("elapsed_ns", rank.elapsed_ns());
    report.time({"outside_ns", "outside", SHIM_WEIGHS | SHIM_PART}, rank.outside_ns());
  }
  if (rank.io_ns != 0) {
    report.time({"io_ns", is_timed ? "of it, I/O" : "I/O"}, rank.io_ns);
  }
  report.time({"mpi_ns", "in MPI", flag_if(!is_timed, SHIM_WEIGHS)}, rank.mpi_ns);
  if (is_timed) {
    report.time({"unwaited_ns", "MPI", SHIM_PART | SHIM_DETAIL},
                rank.mpi_ns - std::min(sum_of(rank.waited), rank.mpi_ns));
    add_waits(report, "waits", {"total_ns", "waiting", SHIM_PART | SHIM_OPTIONAL}, rank.waited);
    add_waits(report, "caused_waits", {"total_ns", "waited for", SHIM_EXTRA | SHIM_OPTIONAL},
              rank.caused);
    report.time({"unknown_wait_ns", "perhaps waiting", SHIM_EXTRA | SHIM_OPTIONAL},
                rank.unknown_wait_ns());
  }
  rank.cpus.report(report);
}

void add_function(const shim::Report& report, const Job& job, const JobFunction& function) {
  const Spread spread = job.spread_of(function.ns_by_rank);
  report.name({"name", "time on a rank"}, function.name->name);
  report.text({"api", SHIM_QUALIFIES | SHIM_DETAIL}, function.name->api);
  report.flag({"in_elapsed", SHIM_DETAIL | SHIM_SCALED},
              function.role != JobFunction::kInit && function.role != JobFunction::kFinalize);
  report.count({"calls", SHIM_COUNTS}, function.calls);
  report.time("min_ns", spread.min_ns);
  report.id({"min_rank", "rank"}, spread.min_rank);
  report.time({"mean_ns", SHIM_WEIGHS}, spread.mean_ns);
  report.time("max_ns", spread.max_ns);
  report.id({"max_rank", "rank"}, spread.max_rank);
  if (job.is_timed() && function.role != JobFunction::kNotMpi) {
    report.time({"mean_wait_ns", SHIM_OPTIONAL}, sum_of(function.waited) / std::ssize(job.ranks));
    add_waits(report, "waits", {"total_ns", "waiting, all ranks", SHIM_DETAIL}, function.waited);
    report.time({"unknown_wait_ns", "perhaps waiting, all ranks", SHIM_DETAIL},
                function.unknown_ns);
  }
}

void add_wait_kinds(const shim::Report& report, const Job& job, uint32_t flags) {
  const Waits waits = job.waited();
  const int64_t run_ns = std::max<int64_t>(job.spread_by(&Rank::elapsed_ns).mean_ns, 1);
  std::vector<size_t> kinds;
  for (size_t kind = 0; kind < waits.size(); ++kind) {
    if (waits[kind] > std::ranges::max(waits) / 100) {
      kinds.push_back(kind);
    }
  }
  report.table({"wait_kinds", "What the ranks waited for", flags}, kinds, [&](size_t kind) {
    const JobFunction& function =
        std::ranges::max_element(job.functions, {}, [kind](const auto& each) {
          return each.second.waited[kind];
        })->second;
    const auto most_on = [&](Waits Rank::*figure) {
      const Spread spread = job.spread_by([&](const Rank& rank) { return (rank.*figure)[kind]; });
      return fmt::format("rank {} ({})", spread.max_rank, show_percent(spread.max_ns, waits[kind]));
    };
    report.name({"kind", "waiting for"}, kWaitNames[kind].label);
    report.text("most_in", fmt::format("{} ({})", function.name->name,
                                       show_percent(function.waited[kind], waits[kind])));
    report.time({"total_ns", "all ranks", SHIM_WEIGHS}, waits[kind]);
    report.ratio({"run_share", "of the run"}, static_cast<double>(waits[kind]) /
                                                  static_cast<double>(job.ranks.size()) /
                                                  static_cast<double>(run_ns));
    report.text("most_by", most_on(&Rank::waited));
    report.text("most_for", most_on(&Rank::caused));
  });
}

void add_pair(const shim::Report& report, RankPair pair, const Traffic& traffic) {
  report.id({"from", SHIM_QUALIFIES}, pair.first);
  report.id({"to", SHIM_QUALIFIES}, pair.second);
  report.count({"messages", SHIM_COUNTS}, traffic.messages);
  report.bytes({"bytes", SHIM_WEIGHS}, traffic.bytes);
}

// A matrix of the heaviest pairs alone would look as if the other ranks were silent.
void add_pair_blocks(const shim::Report& report, const Job& job) {
  const auto ranks = static_cast<int32_t>((job.size - 1) / 32 + 1);
  std::map<RankPair, Traffic> blocks;
  for (const auto& [pair, traffic] : job.traffic) {
    Traffic& block = blocks[{pair.first / ranks, pair.second / ranks}];
    block.messages += traffic.messages;
    block.bytes += traffic.bytes;
  }
  const std::string title = fmt::format("all pairs, in blocks of {} ranks", ranks);
  report.add("ranks_in_block", ranks);
  report.table({"pair_blocks", title.c_str(), SHIM_MATRIX | SHIM_DETAIL}, blocks,
               [&](const auto& block) { add_pair(report, block.first, block.second); });
}

void add_pairs(const shim::Report& report, const Job& job) {
  // A thousand ranks can make a million pairs, and the JSON is built in memory.
  constexpr size_t kMostPairs = 20'000;
  const auto pairs = job.heaviest_pairs(report.wants_all_rows() ? SIZE_MAX : kMostPairs);
  report.table({"pairs", "bytes sent point to point", SHIM_MATRIX | SHIM_SORTED | SHIM_EXTRA},
               pairs, [&](const auto& pair) { add_pair(report, pair.first, pair.second); });
  if (job.complete_collectives + job.incomplete_collectives != 0) {
    report.note(
        "bytes between ranks are point-to-point only, without broadcasts and other collectives",
        SHIM_DETAIL);
  }
  if (pairs.size() < job.traffic.size()) {
    report.note(fmt::format("only the heaviest {} of {} pairs are kept, unless --all is given",
                            show_count(pairs.size()), show_count(job.traffic.size())),
                SHIM_EXTRA);
    add_pair_blocks(report, job);
  }
}

}  // namespace

void add_waits(const shim::Report& report, const char* key, const shim::Key& total,
               const Waits& waits) {
  report.object(key, [&] {
    report.time(total, sum_of(waits));
    for (size_t kind = 0; kind < waits.size(); ++kind) {
      report.add((std::string(kWaitNames[kind].key) + "_ns").c_str(), waits[kind]);
    }
  });
}

void add_tables(const shim::Report& report, const Job& job, const std::string& sort,
                uint32_t flags) {
  flags |= SHIM_UNCOMPARED;
  const bool is_timed = job.is_timed();
  report.table({"ranks", "Ranks", SHIM_ORDERED | flags}, job.ranks,
               [&](const Rank& rank) { add_rank(report, rank, is_timed); });
  if (is_timed) {
    add_wait_kinds(report, job, flags);
  }
  report.table({"functions", "Time on a rank, by function", SHIM_SORTED | SHIM_PER_WORKER | flags,
                "mpi_functions"},
               job.sorted_functions(sort),
               [&](const JobFunction* function) { add_function(report, job, *function); });
  if (is_timed) {
    job.volumes.add_tables(report, job.ranks.size(), flags);
    add_pairs(report, job);
  }
}

}  // namespace trace_analyzer
