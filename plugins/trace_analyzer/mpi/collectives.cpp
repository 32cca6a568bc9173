#include "mpi/collectives.hpp"

#include <fmt/core.h>
#include <shim/windows.h>

#include "device/work.hpp"
#include "mpi/balance.hpp"
#include "mpi/membership.hpp"
#include "tools/last_call.hpp"
#include "tools/merging.hpp"
#include "tools/range_names.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr Interval kNoExtent{INT64_MAX, INT64_MIN};

void widen(Interval& extent, Interval time) {
  extent = {std::min(extent.start_ns, time.start_ns), std::max(extent.end_ns, time.end_ns)};
}

// Calls `visit` with each run of neighbours that have equal keys.
template <class Item, class Key, class Visit>
void for_each_equal(std::vector<Item>& items, Key key, Visit visit) {
  for (auto first = items.begin(); first != items.end();) {
    const auto last = std::find_if(first, items.end(),
                                   [&](const Item& item) { return item.*key != *first.*key; });
    visit(std::span<Item>(first, last));
    first = last;
  }
}

}  // namespace

CollectiveAnalysis::CollectiveAnalysis(const Setup& setup)
    : may_be_job_(!setup.run().info().has_holes && count_ranks(setup.run().info()) > 1) {}

void CollectiveAnalysis::add_of_rank(const shim_event& event) {
  const bool is_transfer = event.type == SHIM_EVENT_SPAN && event.kind == SHIM_KIND_COMMUNICATION;
  if (has_trait(*event.name, SHIM_TRAIT_JOB) ||
      (event.type != SHIM_EVENT_CALL && !is_transfer && !shim::is_device_work(event))) {
    return;
  }
  const uint32_t process = event.track->process->index;
  const Interval time = time_of(event.start_ns, event.duration_ns);
  extents_.resize(std::max<size_t>(extents_.size(), process + 1), kNoExtent);
  const shim_repeat last = last_call_of(event);
  widen(extents_[process], {time.start_ns, time_of(last.start_ns, last.duration_ns).end_ns});
  const shim_attribute* id = event.kind == SHIM_KIND_COMMUNICATION
                                 ? shim::find_attribute(event, SHIM_KEY_COLLECTIVE_ID)
                                 : nullptr;
  if (id != nullptr) {
    parts_.push_back({time, id->number, shim::number_attribute(event, SHIM_KEY_COLLECTIVE_MEMBERS),
                      shim::number_attribute(event, SHIM_KEY_COLLECTIVE_PATTERN), event.name,
                      event.track});
  }
}

void CollectiveAnalysis::merge(CollectiveAnalysis&& other) {
  extents_.resize(std::max(extents_.size(), other.extents_.size()), kNoExtent);
  for (size_t process = 0; process < other.extents_.size(); ++process) {
    widen(extents_[process], other.extents_[process]);
  }
  append(parts_, other.parts_);
}

// Profilers start and stop at moments of their own, so all ranks are measured over one stretch.
void CollectiveAnalysis::find_ranks(const shim_run& run) {
  std::map<std::pair<int32_t, uint32_t>, const shim_process*> processes;
  Interval stretch = kNoExtent;
  Interval common{INT64_MIN, INT64_MAX};
  for (const Part& part : parts_) {
    const shim_process& process = *part.track->process;
    processes[{process.rank, process.index}] = &process;
    widen(stretch, part.time);
    common = {std::max(common.start_ns, extents_[process.index].start_ns),
              std::min(common.end_ns, extents_[process.index].end_ns)};
  }
  widen(stretch, common);
  job_.size = count_ranks(run);
  job_.is_filtered = shim_is_partial(&run);
  std::vector<uint32_t> places(extents_.size());
  for (const auto& [key, process] : processes) {
    places[process->index] = static_cast<uint32_t>(job_.ranks.size());
    Rank& rank = job_.ranks.emplace_back(Rank{process, &job_});
    rank.first_seen_ns = stretch.start_ns;
    rank.last_seen_ns = stretch.end_ns;
  }
  for (Part& part : parts_) {
    part.rank = places[part.track->process->index];
  }
}

// The parts are in order of their starts. The root is not known, so where there is one, a rank is
// taken to have waited for the last that came before it left.
void CollectiveAnalysis::match(std::span<Part> parts) {
  if (parts.front().id == 0) {
    job_.incomplete_collectives += parts.size();
    return;
  }
  knows_waits_ = knows_waits_ || parts.size() > 1;
  const bool is_complete = std::ssize(parts) == parts.front().members;
  ++(is_complete ? job_.complete_collectives : job_.incomplete_collectives);
  for (Part& part : parts) {
    const auto later = std::ranges::partition_point(parts, [&part](const Part& other) {
      return part.pattern == SHIM_PATTERN_ALL_TO_ALL || other.time.start_ns <= part.time.end_ns;
    });
    const Part& awaited = *std::prev(later);
    part.awaited = awaited.rank;
    part.released_ns = std::min(awaited.time.start_ns, part.time.end_ns);
    part.is_complete = is_complete;
  }
}

// One rank's, in order of their starts. What runs at once counts once.
void CollectiveAnalysis::count(std::span<const Part> parts) {
  const uint32_t place = parts.front().rank;
  Rank& rank = job_.ranks[place];
  Coverage all;
  Coverage known;
  Coverage waiting;
  for (const Part& part : parts) {
    const Interval wait{part.time.start_ns, std::max(part.released_ns, part.time.start_ns)};
    const int64_t before_ns = waiting.length_ns();
    all.add(part.time);
    known.add(part.is_complete ? part.time : wait);
    waiting.add(wait);
    const int64_t added_ns = waiting.length_ns() - before_ns;
    const WaitKind kind = part.pattern == SHIM_PATTERN_FROM_ROOT ? kLateBroadcast
                          : part.pattern == SHIM_PATTERN_TO_ROOT ? kEarlyReduce
                                                                 : kAllToAll;
    JobFunction& function = job_.functions[part.name];
    function.name = part.name;
    function.ns_by_rank.resize(job_.ranks.size());
    ++function.calls;
    add_capped(function.ns_by_rank[place], part.time.length_ns());
    add_capped(function.self_ns, part.time.length_ns());
    add_capped(function.waited[kind], wait.length_ns());
    job_.ranks[part.awaited].hold_up(rank, kind, added_ns);
  }
  rank.mpi_ns = all.length_ns();
  transfer_ns_.push_back(known.length_ns() - waiting.length_ns());
}

void CollectiveAnalysis::finish(Results& results) {
  if (parts_.empty() || results.has_jobs) {
    return;
  }
  find_ranks(results.run.info());
  std::ranges::stable_sort(parts_, {}, [](const Part& part) {
    return std::tuple(part.id, part.time.start_ns, part.rank);
  });
  for_each_equal(parts_, &Part::id, [this](std::span<Part> parts) { match(parts); });
  std::ranges::stable_sort(
      parts_, {}, [](const Part& part) { return std::pair(part.rank, part.time.start_ns); });
  for_each_equal(parts_, &Part::rank, [this](std::span<Part> parts) { count(parts); });
  advise(results.advice);
}

void CollectiveAnalysis::advise(Advice& advice) const {
  const std::optional<Balance> balance = balance_of(job_);
  if (!balance || !balance->straggler) {
    return;
  }
  const Straggler& straggler = *balance->straggler;
  const int64_t mean_ns = job_.spread_by(&Rank::outside_ns).mean_ns;
  // With even shares, every rank would work as long as the mean.
  advice.add({"load-imbalance",
              "One rank holds up the others",
              std::min(straggler.rank->outside_ns() - mean_ns, straggler.lost_ns),
              "Share that rank's work out, or look at its input, its device and its host.",
              {fmt::format("rank {} spends {} outside collectives, and the mean rank {}; the "
                           "others wait {} in all",
                           straggler.rank->number(), show_duration(straggler.rank->outside_ns()),
                           show_duration(mean_ns), show_duration(straggler.lost_ns))}});
  for (const Part& part : parts_) {
    if ((part.track->flags & SHIM_TRACK_DEVICE) != 0 && part.released_ns > part.time.start_ns) {
      advice.waits_for_ranks[{part.track->process, part.track->device}].add(
          {part.time.start_ns, part.released_ns});
    }
  }
}

}  // namespace trace_analyzer
