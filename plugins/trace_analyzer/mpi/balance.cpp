#include "mpi/balance.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

constexpr int64_t kLeastLeadPercent = 10;     // over the median of the others, outside MPI
constexpr int64_t kLeastLossPercent = 5;      // of the elapsed time, for each of the others
constexpr int64_t kLeastLossNs = 10'000'000;  // less may be a time slice that the rank missed

bool leads(int64_t work_ns, int64_t other_ns) {
  return work_ns - other_ns >= other_ns / 100 * kLeastLeadPercent;
}

// The slowest ranks, and those that have spent a tenth of their spare time waiting for any of
// these. The rest, such as another communicator's members, are held up by something else.
std::unordered_set<const Rank*> find_tied(std::span<const Rank* const> ranks, size_t slow_count) {
  std::unordered_map<int32_t, std::pair<const Rank*, int64_t>>
      untied;  // with what each has still to wait
  for (const Rank* rank : ranks.subspan(slow_count)) {
    untied[rank->number()] = {rank, (ranks.front()->outside_ns() - rank->outside_ns()) / 10};
  }
  std::vector<const Rank*> tied(ranks.begin(), ranks.begin() + static_cast<ptrdiff_t>(slow_count));
  for (size_t index = 0; index < tied.size() && !untied.empty(); ++index) {
    for (const auto& [waiter, waited_ns] : tied[index]->caused_by_waiter) {
      if (const auto found = untied.find(waiter);
          found != untied.end() && (found->second.second -= waited_ns) <= 0) {
        tied.push_back(found->second.first);
        untied.erase(found);
      }
    }
  }
  return {tied.begin(), tied.end()};
}

// Waits spread: the neighbour of a slow rank is late for the next call, and may well be the one
// that most ranks wait for directly. So this goes by the work, and asks the waits to bear it out.
std::optional<Straggler> find_straggler(const Job& job, bool are_waits_known, auto work_ns,
                                        auto waited_ns) {
  std::vector<const Rank*> ranks;
  ranks.reserve(job.ranks.size());
  for (const Rank& rank : job.ranks) {
    ranks.push_back(&rank);
  }
  std::ranges::stable_sort(ranks, std::greater(), work_ns);
  const Rank* busiest = ranks.front();
  const std::span others = std::span(ranks).subspan(1);
  if (others.empty() || !leads(work_ns(busiest), work_ns(others[others.size() / 2]))) {
    return std::nullopt;
  }
  const auto nearly_as_slow = static_cast<size_t>(std::ranges::count_if(
      others, [&](const Rank* other) { return !leads(work_ns(busiest), work_ns(other)); }));
  const std::unordered_set<const Rank*> tied =
      find_tied(ranks, are_waits_known ? 1 + nearly_as_slow : ranks.size());
  int64_t lost_ns = 0;
  for (const Rank* other : others) {
    if (tied.contains(other)) {
      add_capped(lost_ns, std::clamp<int64_t>(waited_ns(other) - sum_of(busiest->waited), 0,
                                              work_ns(busiest) - work_ns(other)));
    }
  }
  if (lost_ns / std::ssize(others) <
      std::max(job.elapsed_ns() / 100 * kLeastLossPercent, kLeastLossNs)) {
    return std::nullopt;
  }
  return Straggler{busiest, others.front(), lost_ns, nearly_as_slow};
}

std::optional<Straggler> find_known_straggler(const Job& job) {
  return find_straggler(
      job, true, [](const Rank* rank) { return rank->outside_ns(); },
      [](const Rank* rank) { return sum_of(rank->waited); });
}

// As if all that may be waiting were. A rank that ends early may wait in MPI_Finalize.
const Rank* find_possible_straggler(const Job& job) {
  const int64_t elapsed_ns = job.elapsed_ns();
  const std::optional<Straggler> found = find_straggler(
      job, false, [](const Rank* rank) { return rank->outside_ns() - rank->unknown_outside_ns; },
      [elapsed_ns](const Rank* rank) {
        return sum_of(rank->waited) + rank->unknown_wait_ns() +
               (rank->has_finalized ? elapsed_ns - rank->elapsed_ns() : 0);
      });
  return found ? found->rank : nullptr;
}

}  // namespace

std::optional<Balance> balance_of(const Job& job) {
  const Spread outside = job.is_timed() ? job.spread_by(&Rank::outside_ns) : Spread();
  if (outside.max_ns == 0 || job.is_cut_off() || (job.ranks.size() == 1 && job.size > 1)) {
    return std::nullopt;
  }
  const auto most = static_cast<double>(outside.max_ns);
  const std::optional<Straggler> straggler = find_known_straggler(job);
  return Balance{static_cast<double>(outside.mean_ns) / most,
                 most / static_cast<double>(job.elapsed_ns()), straggler,
                 straggler ? nullptr : find_possible_straggler(job)};
}

}  // namespace trace_analyzer
