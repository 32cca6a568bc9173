#include "capture/reader/side_by_side.hpp"

#include <numeric>
#include <queue>

#include "base/progress.hpp"

namespace shim {
namespace {

void read_undivided(EventSource& source, const RunFacts& facts, const Dealing& dealing,
                    const std::function<EventVisitor(size_t)>& visitor_of) {
  using Visitors = std::vector<EventVisitor>;
  Visitors by_process(facts.tables.processes().size(),
                      {[](void* /*data*/, const shim_event* /*event*/) { return true; }, nullptr});
  bool takes_repeats = true;
  for (size_t share = 0; share < dealing.shares.size(); ++share) {
    const EventVisitor visit = visitor_of(share);
    if (dealing.shares[share].size() == by_process.size()) {
      source.read(visit);
      return;
    }
    takes_repeats = takes_repeats && visit.takes_repeats;
    for (const uint32_t process : dealing.shares[share]) {
      by_process[process] = visit;
    }
  }
  source.read({[](void* data, const shim_event* event) {
                 return (*static_cast<Visitors*>(data))[event->track->process->index](*event);
               },
               &by_process, takes_repeats});
}

// Ranks mostly send to their neighbours, and a message with both ends in one share needs no
// merging. False unless there are ranks, so many and so even that they deal out well in order.
bool deal_by_rank(const RunFacts& facts, std::span<const uint64_t> weights,
                  std::vector<uint32_t> processes, Dealing& dealing) {
  constexpr uint64_t kLeastInShare = 16;
  const auto rank_of = [&facts](uint32_t process) {
    return facts.tables.processes()[process].rank;
  };
  std::ranges::stable_sort(processes, {}, rank_of);
  std::vector<uint64_t> in_order;
  for (const uint32_t process : processes) {
    if (weights[process] * kLeastInShare * dealing.shares.size() > dealing.weight) {
      return false;
    }
    in_order.push_back(weights[process]);
  }
  if (processes.empty() || rank_of(processes.back()) < 0) {
    return false;
  }
  const std::vector<size_t> starts = share_out(in_order, dealing.shares.size());
  for (size_t index = 0; index < dealing.shares.size(); ++index) {
    const std::span share =
        std::span(processes).subspan(starts[index], starts[index + 1] - starts[index]);
    dealing.shares[index].assign(share.begin(), share.end());
  }
  return true;
}

}  // namespace

Dealing::Dealing(const EventSource& source, const RunFacts& facts, Cores cores,
                 std::optional<std::span<const uint32_t>> chosen) {
  std::vector<uint64_t> weights = source.weights();
  const bool is_divisible = !weights.empty();
  weights.resize(facts.tables.processes().size(), 1);
  std::vector<uint32_t> processes(weights.size());
  std::iota(processes.begin(), processes.end(), 0);
  if (chosen) {
    processes.assign(chosen->begin(), chosen->end());
  }
  for (const uint32_t process : processes) {
    weight += weights[process];
  }
  const size_t wanted = facts.needs_one_thread ? 1 : cores.threads_for(is_divisible ? weight : 0);
  threads = is_divisible ? wanted : 1;
  shares.resize(std::max<size_t>(std::min(wanted, processes.size()), 1));

  if (deal_by_rank(facts, weights, processes, *this)) {
    processes.clear();
  }
  // Or else the heaviest first, each to the share that has least.
  std::ranges::stable_sort(processes, std::greater(),
                           [&weights](uint32_t process) { return weights[process]; });
  using Load = std::pair<uint64_t, size_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (size_t share = 0; share < shares.size(); ++share) {
    loads.emplace(0, share);
  }
  for (const uint32_t process : processes) {
    const auto [load, share] = loads.top();
    loads.pop();
    shares[share].push_back(process);
    loads.emplace(load + weights[process], share);
  }
  for (std::vector<uint32_t>& share : shares) {
    std::ranges::sort(share);
  }
  std::ranges::sort(shares);
}

void read_side_by_side(EventSource& source, RunFacts& facts, const Dealing& dealing,
                       const std::function<EventVisitor(size_t)>& visitor_of,
                       const std::function<void(size_t)>& end_share) {
  const size_t earlier_warnings = facts.warnings.size();
  if (source.weights().empty()) {
    read_undivided(source, facts, dealing, visitor_of);
  } else {
    Progress progress("Reading the run", dealing.weight);
    Crew crew(dealing.threads);
    facts.tables.begin_side_by_side(dealing.shares.size() > 1);
    crew.run(dealing.shares.size(), [&](size_t share) {
      source.read_share({dealing.shares[share], crew, progress}, visitor_of(share));
      if (dealing.shares.size() > 1) {
        end_share(share);
      }
    });
    facts.tables.end_side_by_side();
    source.end_pass();
  }
  facts.sort_warnings(earlier_warnings);
}

}  // namespace shim
