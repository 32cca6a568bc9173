#include "mpi/job.hpp"

#include <algorithm>

#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

// Sums up the entries of each rank before the list grows. A map would be slow for the last rank of
// a collective, which holds up all others.
void make_room(std::vector<std::pair<int32_t, int64_t>>& entries) {
  if (entries.size() < entries.capacity()) {
    return;
  }
  std::sort(entries.begin(), entries.end());
  size_t kept = 0;
  for (const auto& entry : entries) {
    if (kept != 0 && entries[kept - 1].first == entry.first) {
      add_capped(entries[kept - 1].second, entry.second);
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
  entries.reserve(4 * kept);
}

}  // namespace

void JobFunction::merge(const JobFunction& other) {
  calls += other.calls;
  errors += other.errors;
  add_to(self_ns, other.self_ns);
  add_capped(unknown_ns, other.unknown_ns);
  for (size_t kind = 0; kind < waited.size(); ++kind) {
    add_capped(waited[kind], other.waited[kind]);
  }
  for (size_t index = 0; index < ns_by_rank.size(); ++index) {
    add_capped(ns_by_rank[index], other.ns_by_rank[index]);
  }
}

void Job::merge(Job& other) {
  merge_rows(functions, other.functions);
  for (auto& [name, function] : other.functions) {
    function.merged_into = &functions.at(name);
  }
  traffic.merge(other.traffic);  // only one rank counts each pair
  volumes.merge(std::move(other.volumes));
  for (const auto count :
       {&Job::matched_messages, &Job::unmatched_sends, &Job::unmatched_receives,
        &Job::backward_messages, &Job::complete_collectives, &Job::incomplete_collectives}) {
    this->*count += other.*count;
  }
  unreceived.merge(other.unreceived);
  unsent.merge(other.unsent);
  entered.merge(other.entered);
}

bool Job::has_rank(int32_t number) const {
  return ranks.size() == size ? static_cast<uint32_t>(number) < size
                              : std::ranges::binary_search(ranks, number, {}, &Rank::number);
}

void Rank::hold_up(Rank& waiter, WaitKind kind, int64_t ns) {
  if (ns != 0) {
    add_capped(waiter.waited[kind], ns);
    add_capped(caused[kind], ns);
    make_room(caused_by_waiter);
    caused_by_waiter.emplace_back(waiter.number(), ns);
  }
}

int64_t Rank::caused_to(const Rank& waiter) const {
  int64_t sum_ns = 0;
  for (const auto& [number, ns] : caused_by_waiter) {
    add_capped(sum_ns, number == waiter.number() ? ns : 0);
  }
  return sum_ns;
}

int64_t Rank::elapsed_ns() const {
  const Interval life{start_ns(), std::max(start_ns(), end_ns())};
  return job != nullptr && job->windows ? job->windows->overlap_ns(life) : life.length_ns();
}

bool Job::is_timed() const { return std::ranges::none_of(ranks, &Rank::has_totals); }

int64_t Job::elapsed_ns() const { return spread_by(&Rank::elapsed_ns).max_ns; }

Waits Job::waited() const {
  Waits sums{};
  for (const Rank& rank : ranks) {
    for (size_t kind = 0; kind < sums.size(); ++kind) {
      add_capped(sums[kind], rank.waited[kind]);
    }
  }
  return sums;
}

int64_t Job::unknown_wait_ns() const {
  int64_t sum = 0;
  for (const Rank& rank : ranks) {
    add_capped(sum, rank.unknown_wait_ns());
  }
  return sum;
}

std::vector<RankPair> Job::absent_ranks() const {
  std::vector<RankPair> runs;
  int64_t next = 0;
  const auto reach = [&](int64_t present) {
    if (present > next) {
      runs.emplace_back(next, std::min<int64_t>(present - 1, INT32_MAX));
    }
    next = present + 1;
  };
  for (const Rank& rank : ranks) {
    reach(rank.number());
  }
  reach(size);
  return runs;
}

Spread Job::spread_of(std::span<const int64_t> ns_by_rank) const {
  const auto least = std::ranges::min_element(ns_by_rank);
  const auto most = std::ranges::max_element(ns_by_rank);
  const auto rank_at = [&](auto place) {
    return ranks[static_cast<size_t>(place - ns_by_rank.begin())].number();
  };
  const double sum =
      std::accumulate(ns_by_rank.begin(), ns_by_rank.end(), 0.0,
                      [](double partial, int64_t ns) { return partial + static_cast<double>(ns); });
  // A rank with only totals has the largest number for its start, which no double holds.
  const double mean = sum / static_cast<double>(ranks.size());
  return {*least, mean < static_cast<double>(*most) ? static_cast<int64_t>(mean) : *most, *most,
          rank_at(least), rank_at(most)};
}

std::vector<const JobFunction*> Job::sorted_functions(const std::string& sort) const {
  const auto weight = [&](const JobFunction& function) -> int64_t {
    if (sort == "total" || sort == "max") {
      const Spread spread = spread_of(function.ns_by_rank);
      return sort == "total" ? spread.mean_ns : spread.max_ns;
    }
    if (sort == "calls") {
      return static_cast<int64_t>(function.calls);
    }
    return sort == "self" ? function.self_ns : 0;
  };
  std::multimap<std::pair<int64_t, std::string_view>, const JobFunction*> order;
  for (const auto& [name, function] : functions) {
    order.emplace(std::pair(~weight(function), function.name->name), &function);
  }
  std::vector<const JobFunction*> sorted;
  sorted.reserve(order.size());
  for (const auto& [place, function] : order) {
    sorted.push_back(function);
  }
  return sorted;
}

std::vector<std::pair<RankPair, Traffic>> Job::heaviest_pairs(size_t count) const {
  std::vector<std::pair<RankPair, Traffic>> pairs(std::min(count, traffic.size()));
  std::partial_sort_copy(traffic.begin(), traffic.end(), pairs.begin(), pairs.end(),
                         [](const auto& left, const auto& right) {
                           return left.second.bytes != right.second.bytes
                                      ? left.second.bytes > right.second.bytes
                                      : left.first < right.first;
                         });
  return pairs;
}

}  // namespace trace_analyzer
