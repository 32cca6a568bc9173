#include "mpi/report.hpp"

#include <fmt/core.h>
#include <shim/report.h>

#include "mpi/balance.hpp"
#include "mpi/blocked.hpp"
#include "mpi/tables.hpp"
#include "sections.hpp"
#include "tools/rows.hpp"

namespace trace_analyzer {
namespace {

std::string program_of(const Job& job) {
  const std::string_view command = job.ranks.front().process->command;
  return shortened(shim::file_name_of(command.substr(0, command.find(' '))));
}

void note_heading(const shim::Report& report, Jobs jobs, size_t index, uint32_t flags) {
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
  report.note(line, flags);
}

std::string tell_loss(const Job& job, const Straggler& straggler) {
  const std::string lost = show_duration(straggler.lost_ns);
  if (straggler.nearly_as_slow != 0) {
    return fmt::format("  the others lost {} in all, waiting for it and {} nearly as slow", lost,
                       count_of(straggler.nearly_as_slow, "rank that is", "ranks that are"));
  }
  const int64_t others = std::ssize(job.ranks) - 1;
  return others == 1 ? fmt::format("  the other rank lost {} waiting for it", lost)
                     : fmt::format("  the other {} lost {} waiting for it, {} each on average",
                                   show_count(job.ranks.size() - 1), lost,
                                   show_duration(straggler.lost_ns / others));
}

// Ranks may take turns at being late, or wait only within a group.
void note_longest_wait(const shim::Report& report, const Job& job, uint32_t flags) {
  constexpr int64_t kLeastNs = 10'000'000;
  const Rank& waiter = *std::ranges::max_element(
      job.ranks, {}, [](const Rank& rank) { return sum_of(rank.waited); });
  const int64_t waited_ns = sum_of(waiter.waited);
  if (waited_ns < std::max(job.elapsed_ns() / 5, kLeastNs)) {
    return;
  }
  const auto share_of = [&waiter](const Rank& rank) { return rank.caused_to(waiter); };
  const Rank& awaited = *std::ranges::max_element(job.ranks, {}, share_of);
  report.note(
      fmt::format("  rank {} waited {}, {:.0f}% of it for rank {}", waiter.number(),
                  show_duration(waited_ns),
                  100 * static_cast<double>(share_of(awaited)) / static_cast<double>(waited_ns),
                  awaited.number()),
      flags);
}

void note_verdict(const shim::Report& report, const Job& job, uint32_t flags) {
  const auto note = [&](const std::string& text) { report.note(text, flags); };
  if (!job.is_timed()) {
    note("  totals give no elapsed time, balance, waits or bytes; those need a full trace");
    return;
  }
  const std::optional<Balance> balance = balance_of(job);
  const int64_t unknown_ns = job.unknown_wait_ns();
  const bool is_much_unknown = unknown_ns / std::ssize(job.ranks) > job.elapsed_ns() / 20;
  if (balance && balance->straggler) {
    const Straggler& straggler = *balance->straggler;
    note(fmt::format("  straggler: rank {}, with {} outside MPI; the next has {} (rank {})",
                     straggler.rank->number(), show_duration(straggler.rank->outside_ns()),
                     show_duration(straggler.next->outside_ns()), straggler.next->number()));
    note(tell_loss(job, straggler));
  } else if (balance && balance->possible_straggler != nullptr) {
    note(fmt::format("  straggler unknown: it may be rank {}, with {} outside MPI",
                     balance->possible_straggler->number(),
                     show_duration(balance->possible_straggler->outside_ns())));
  } else if (job.is_cut_off()) {
    note("  the time in its unfinished calls is unknown, so there is no balance or straggler");
  } else if (job.ranks.size() > 1) {
    const bool is_whole = job.ranks.size() == job.size && job.unmatched_receives == 0 &&
                          job.incomplete_collectives == 0 &&
                          std::ranges::all_of(job.ranks, &Rank::has_finalized);
    note(is_much_unknown ? "  straggler unknown: no rank's work stands out"
         : is_whole      ? "  no straggler"
                         : "  no straggler in what was recorded");
  }
  if (balance && !balance->straggler) {
    note_longest_wait(report, job, flags);
  }
  if (is_much_unknown || (balance && balance->possible_straggler != nullptr && unknown_ns != 0)) {
    const auto most = std::ranges::max_element(
        job.functions, {}, [](const auto& each) { return each.second.unknown_ns; });
    note(fmt::format("  unknown whether the ranks waited for {} more in all, most of it at {}",
                     show_duration(unknown_ns), most->second.name->name));
  }
  if (std::ranges::any_of(job.ranks, [](const Rank& rank) { return rank.threads > 1; })) {
    note("  several threads call MPI: time in MPI is the busiest's, and waits are of all");
  }
}

void note_heaviest_pair(const shim::Report& report, const Job& job, uint32_t flags) {
  Traffic all;
  for (const auto& [pair, traffic] : job.traffic) {
    all.messages += traffic.messages;
    all.bytes += traffic.bytes;
  }
  for (const auto& [pair, traffic] : job.heaviest_pairs(1)) {
    report.note(fmt::format("  {} sent in {}; the most, {}, from rank {} to {}",
                            show_bytes(all.bytes), count_of(all.messages, "message", "messages"),
                            show_bytes(traffic.bytes), pair.first, pair.second),
                flags);
  }
}

void add_spread(const shim::Report& report, const Spread& spread, const shim::Key& mean,
                const shim::Key* max = nullptr) {
  report.add("min_ns", spread.min_ns);
  report.add("min_rank", spread.min_rank);
  report.time(mean, spread.mean_ns);
  max != nullptr ? report.time(*max, spread.max_ns) : report.add("max_ns", spread.max_ns);
  report.add("max_rank", spread.max_rank);
}

void add_balance(const shim::Report& report, const Balance& balance) {
  report.ratio({"load_balance", nullptr, SHIM_DETAIL, "mpi_load_balance"}, balance.load_balance);
  report.ratio({"communication_efficiency", SHIM_DETAIL}, balance.communication_efficiency);
  if (const std::optional<Straggler>& straggler = balance.straggler) {
    report.object("straggler", [&report, found = *straggler] {
      report.add("rank", found.rank->number());
      report.add("lost_ns", found.lost_ns);
      if (found.nearly_as_slow != 0) {
        report.add("nearly_as_slow", found.nearly_as_slow);
      }
    });
  } else if (balance.possible_straggler != nullptr) {
    report.object("possible_straggler",
                  [&] { report.add("rank", balance.possible_straggler->number()); });
  }
}

void add_figures(const shim::Report& report, const Job& job) {
  report.add("command", job.ranks.front().process->command);
  report.count({"rank_count", "ranks", SHIM_DETAIL | SHIM_WORKERS}, job.size);
  report.add("timed", job.is_timed());
  add_rows(report, "absent_ranks", job.absent_ranks(), [&](const RankPair& run) {
    report.add("first", run.first);
    report.add("last", run.second);
  });
  constexpr uint32_t kOfOneRank = SHIM_DETAIL | SHIM_PER_WORKER;
  const shim::Key mean{"mean_ns", "in MPI, mean of ranks", kOfOneRank, "mpi_mean_ns"};
  report.object("in_mpi", [&] { add_spread(report, job.spread_by(&Rank::mpi_ns), mean); });
  if (!job.is_timed()) {
    return;
  }
  report.object("outside_mpi", [&] {
    const shim::Key max{"max_ns", "outside MPI, slowest rank", kOfOneRank};
    add_spread(report, job.spread_by(&Rank::outside_ns),
               {"mean_ns", "outside MPI, mean of ranks", kOfOneRank}, &max);
  });
  report.time({"elapsed_ns", SHIM_DETAIL | flag_if(!job.is_cut_off(), SHIM_SCALED)},
              job.elapsed_ns());
  add_waits(report, "waits", {"total_ns", "waiting, all ranks", SHIM_DETAIL, "mpi_waits_ns"},
            job.waited());
  report.time({"unknown_wait_ns", "perhaps waiting, all ranks", SHIM_DETAIL},
              job.unknown_wait_ns());
  if (const std::optional<Balance> balance = balance_of(job)) {
    add_balance(report, *balance);
  }
  report.add("matched_messages", job.matched_messages);
  report.add("unmatched_sends", job.unmatched_sends);
  report.add("unmatched_receives", job.unmatched_receives);
  report.add("backward_messages", job.backward_messages);
  report.add("complete_collectives", job.complete_collectives);
  report.add("incomplete_collectives", job.incomplete_collectives);
  report.add("pair_count", job.traffic.size());
}

// `flags` keep a job out of the summary.
void add_job(const shim::Report& report, Jobs jobs, size_t index, const std::string& sort,
             uint32_t flags) {
  const Job& job = *jobs[index];
  constexpr size_t kMostInSummary = 5;
  note_heading(report, jobs, index, index < kMostInSummary ? 0 : flags);
  note_verdict(report, job, flags);
  note_heaviest_pair(report, job, flags);
  job.volumes.note(report, flags);
  add_figures(report, job);
  report_blocked(report, job, flags);
  add_tables(report, job, sort, flags);
  if (flags == 0 && jobs.size() > 1) {
    report.note("That is the longest job; 'shim_ctl report --all' has the tables of each.");
  }
}

}  // namespace

void report_mpi(const shim::Report& report, Jobs jobs, const std::string& sort) {
  const std::vector<std::string> warnings = mpi_warnings(jobs);
  for (const std::string& warning : warnings) {
    report.warn(warning);
  }
  if (jobs.empty() || !report.wants(section::kMpi)) {
    return;
  }
  const Job* longest = *std::ranges::max_element(jobs, {}, [](const Job* job) {
    return job->is_timed() ? job->elapsed_ns() : job->spread_by(&Rank::mpi_ns).max_ns;
  });
  report.object("mpi", [&] {
    add_list(report, "warnings", warnings);
    size_t index = 0;
    add_rows(report, "jobs", jobs, [&](const Job* job) {
      const std::string title = jobs.size() == 1 ? "MPI" : fmt::format("MPI job {}", index + 1);
      report.section(
          section::with(section::kMpi, flag_if(job != longest, SHIM_UNCOMPARED), title.c_str()),
          [&] { add_job(report, jobs, index, sort, flag_if(job != longest, SHIM_EXTRA)); });
      ++index;
    });
  });
}

}  // namespace trace_analyzer
