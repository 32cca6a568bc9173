#include "openmp/teams.hpp"

#include <cstring>
#include <utility>

#include "tools/sums.hpp"

namespace trace_analyzer::openmp {
namespace {

constexpr int kRegionBits = 40;

uint32_t process_of(uint64_t region) { return static_cast<uint32_t>(region >> kRegionBits); }

bool is(const shim_caller& caller, Construct construct) {
  return std::strcmp(caller.name->name, kFunctionNames[construct]) == 0;
}

// Null if recording began within it.
const shim_caller* implicit_task_of(const shim_event& event) {
  const std::span callers = shim::callers_of(event);
  const auto found = std::find_if(callers.rbegin(), callers.rend(), [](const shim_caller& caller) {
    return is(caller, kImplicitTask);
  });
  return found != callers.rend() ? &*found : nullptr;
}

bool runs_in_closing_barrier(const shim_event& task) {
  return task.caller_count == 0 || is(shim::callers_of(task).back(), kJoin);
}

int64_t at_least_zero(int64_t time_ns) { return std::max<int64_t>(time_ns, 0); }

}  // namespace

const Place*& Teams::place_of(uint64_t region) {
  constexpr size_t kBlock = std::tuple_size_v<decltype(region_places_)::mapped_type>;
  return region_places_[region / kBlock][region % kBlock];
}

Teams::Membership& Teams::membership_of(const shim_event& event, uint64_t region) {
  std::vector<Membership>& open = open_[event.track->index];
  if (const auto known = std::ranges::find(open, region, &Membership::key); known != open.end()) {
    return *known;
  }
  // One whose end was lost must not stay for ever.
  constexpr size_t kDeepest = 64;
  std::erase_if(open, [this, is_full = open.size() == kDeepest](const Membership& member) {
    const bool is_over =
        is_full || member.state == Membership::kArrived || member.late_tasks_ns != 0;
    if (is_over) {
      memberships_.add(member);
    }
    return is_over;
  });
  Membership& member = open.emplace_back();
  member.key = member.stretch.region = region;
  member.track = event.track->index;
  return member;
}

void Teams::add_region(const shim_event& event, uint64_t region, const Place* place) {
  Membership whole;
  whole.key = region;
  whole.state =
      implicit_task_of(event) == nullptr ? Membership::kOutermostRegion : Membership::kRegion;
  Supply& supply = supplies_[process_of(region)];
  supply.cpus = std::clamp<int64_t>(shim::number_attribute(event, "cpus"), supply.cpus, INT32_MAX);
  supply.process = event.track->process;
  whole.start_ns = event.start_ns;
  whole.end_ns = event.start_ns + event.duration_ns;
  memberships_.add(whole);
  place_of(region) = place;
}

// Waits have been taken off the stretch's work already.
void Teams::pass_barrier(const shim_event& barrier, const Place* place, Membership& member) {
  const shim_caller* task = implicit_task_of(barrier);
  if (task == nullptr) {
    return;
  }
  constexpr uint64_t kSpreader = 0xD6E8FEB86659FD93;
  Share share = std::exchange(member.stretch, {.region = member.key});
  const int64_t from_ns = member.barriers == 0 ? task->start_ns : member.end_ns;
  member.end_ns = barrier.start_ns + barrier.duration_ns;
  share.key = member.key * kSpreader + member.barriers++;
  share.thread = static_cast<uint32_t>(shim::number_attribute(barrier, "thread"));
  share.work_ns = at_least_zero(share.work_ns + member.end_ns - from_ns - barrier.self_ns);
  share.wait_ns = barrier.self_ns;
  share.barrier = place;
  member.times.add({.work_ns = share.work_ns, .barrier_wait_ns = share.wait_ns});
  shares_.add(share);
}

void Teams::add(const shim_event& event, Construct construct, const Place* place) {
  const auto id = static_cast<uint64_t>(shim::number_attribute(event, "region"));
  if (id == 0 || id >> kRegionBits != 0 || construct == kJoin) {
    return;
  }
  const uint64_t region = uint64_t{event.track->process->index} << kRegionBits | id;
  if (construct == kParallel) {
    add_region(event, region, place);
    return;
  }
  Membership& member = membership_of(event, region);
  Share& stretch = member.stretch;
  if (construct == kImplicitTask) {
    const int64_t from_ns = member.barriers == 0 ? event.start_ns : member.end_ns;
    member.state = Membership::kArrived;
    member.start_ns = event.start_ns;
    member.end_ns = event.start_ns + event.duration_ns;
    stretch.thread = static_cast<uint32_t>(shim::number_attribute(event, "thread"));
    add_to(stretch.work_ns, member.end_ns - from_ns);
  } else if (construct == kBarrier) {
    pass_barrier(event, place, member);
  } else if (is_wait(construct)) {
    add_capped(is_lock_wait(construct) ? member.times.lock_wait_ns : member.times.task_wait_ns,
               event.self_ns);
    add_to(stretch.work_ns, -event.self_ns);
  } else if (construct == kTask) {
    add_capped(member.late_tasks_ns, runs_in_closing_barrier(event) ? event.duration_ns : 0);
  } else if (event.duration_ns > stretch.construct_ns) {
    stretch.construct = construct;
    stretch.place = place;
    stretch.construct_ns = event.duration_ns;
  }
}

// The stretch is put down to what took most of the slowest thread's time: a construct, or else
// whatever lies before the barrier.
void Teams::compare(std::span<const Share> shares, Profile& profile) {
  const Share& slowest = *std::ranges::max_element(shares, {}, &Share::work_ns);
  const Place* region = place_of(slowest.region);
  if (region == nullptr) {
    return;
  }
  int64_t work_ns = 0;
  int64_t wait_ns = 0;
  for (const Share& share : shares) {
    add_capped(work_ns, share.work_ns);
    add_capped(wait_ns, share.wait_ns);
  }
  const int64_t imbalance_ns = slowest.work_ns - work_ns / std::ssize(shares);
  // However the work is shared, the CPUs have to get through all of it.
  Supply& supply = supplies_[process_of(slowest.region)];
  const bool is_crowded = supply.cpus != 0 && std::ssize(shares) > supply.cpus;
  const int64_t least_ns = work_ns / (is_crowded ? supply.cpus : std::ssize(shares));
  if (is_crowded) {
    add_capped(supply.alone_ns, at_least_zero(slowest.work_ns - (work_ns - slowest.work_ns)));
  }
  ConstructRow& row = slowest.place != nullptr && slowest.construct_ns >= slowest.work_ns / 2
                          ? profile.construct_at(slowest.place, slowest.construct)
                      : slowest.barrier != nullptr ? profile.construct_at(slowest.barrier, kBarrier)
                                                   : profile.construct_at(region, kParallel);
  if (row.construct == kBarrier) {
    row.calls += shares.size();
    add_capped(row.total_ns, work_ns + wait_ns);
  }
  row.processes.insert(process_of(slowest.region));
  add_capped(row.balance.slowest_ns, slowest.work_ns);
  add_capped(row.balance.imbalance_ns, imbalance_ns);
  add_capped(row.balance.savable_ns, at_least_zero(slowest.work_ns - least_ns));
  add_capped(row.balance.wait_ns, wait_ns);
  add_capped(row.balance.imbalance_by_slowest_thread[slowest.thread], imbalance_ns);
  RegionRow& whole = profile.region_at(region);
  ++whole.stretches;
  add_capped(whole.imbalance_ns, imbalance_ns);
  add_capped(whole.queued_ns, at_least_zero(least_ns - slowest.work_ns));
}

void Teams::close_region(std::span<Membership> parts, Profile& profile) {
  std::ranges::sort(parts, {}, &Membership::state);
  const std::span rests = parts.first(
      static_cast<size_t>(std::ranges::count(parts, Membership::kInside, &Membership::state)));
  const Membership& whole = parts.back();
  if (whole.state < Membership::kRegion) {
    return;
  }
  ThreadTimes times;
  std::vector<Share> shares;
  for (Membership& member : parts) {
    if (member.state != Membership::kArrived) {
      continue;
    }
    // A region within a late task leaves the tasks after it in a part of their own.
    for (const Membership& rest : rests) {
      if (rest.track == member.track) {
        add_capped(member.late_tasks_ns, rest.late_tasks_ns);
        add_to(member.stretch.work_ns, rest.stretch.work_ns);
        member.times.add(rest.times);
      }
    }
    Share& last = shares.emplace_back(member.stretch);
    last.work_ns = at_least_zero(last.work_ns + member.late_tasks_ns);
    last.wait_ns = at_least_zero(whole.end_ns - member.end_ns - member.late_tasks_ns);
    times.add(member.times);
    times.add({.work_ns = last.work_ns,
               .barrier_wait_ns = last.wait_ns,
               .startup_ns = at_least_zero(member.start_ns - whole.start_ns)});
  }
  if (shares.empty()) {
    return;
  }
  compare(shares, profile);
  const auto threads = static_cast<uint32_t>(shares.size());
  const int64_t time_ns = whole.end_ns - whole.start_ns;
  const auto count = [&](RegionRow& row) {
    ++row.runs;
    row.threads = std::max(row.threads, threads);
    row.times.add(times);
    row.processes.insert(process_of(whole.key));
    add_capped(row.total_ns, time_ns);
    add_capped(row.overhead_ns, (times.barrier_wait_ns + times.startup_ns) / threads);
  };
  count(profile.region_at(place_of(whole.key)));
  if (whole.state == Membership::kOutermostRegion) {
    count(profile.outermost);
    if (Supply& supply = supplies_[process_of(whole.key)];
        supply.cpus != 0 && threads > supply.cpus) {
      add_capped(supply.crowded_ns, time_ns);
      add_capped(supply.crowding_ns, time_ns / threads * (threads - supply.cpus));
      profile.outermost.crowd(threads, static_cast<uint32_t>(supply.cpus));
    }
  }
}

// More CPUs help neither threads that sleep nor one that works alone.
int64_t Teams::Supply::stake_ns() const {
  if (crowding_ns <= 0) {
    return 0;
  }
  const int64_t cpu_ns = process != nullptr ? process->cpu_ns : -1;
  const double busy_share = cpu_ns < 0 ? 1
                                       : static_cast<double>(cpu_ns) / static_cast<double>(cpus) /
                                             static_cast<double>(crowded_ns);
  return std::min(busy_share < 1
                      ? static_cast<int64_t>(busy_share * static_cast<double>(crowding_ns))
                      : crowding_ns,
                  at_least_zero(crowded_ns - alone_ns));
}

void Teams::finish(Profile& profile) {
  for (const auto& [track, open] : open_) {
    for (const Membership& member : open) {
      memberships_.add(member);
    }
  }
  shares_.drain([&](std::span<Share> shares) { compare(shares, profile); });
  memberships_.drain([&](std::span<Membership> parts) { close_region(parts, profile); });
  for (const auto& [process, supply] : supplies_) {
    add_capped(profile.outermost.crowding_ns, supply.stake_ns());
  }
}

}  // namespace trace_analyzer::openmp
