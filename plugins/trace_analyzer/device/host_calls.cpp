#include "device/host_calls.hpp"

#include "host/times.hpp"
#include "tools/merging.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer::device {
namespace {

constexpr size_t kSyncRoomPerLaunch = 4;

// A job's waits and messages have nothing to do with devices.
bool is_between_ranks(const shim_event& event) {
  return event.message_count != 0 || has_trait(*event.name, SHIM_TRAIT_JOB);
}

}  // namespace

void HostCalls::add(const shim_event& event) {
  if (event.type != SHIM_EVENT_CALL && event.type != SHIM_EVENT_TOTALS) {
    return;
  }
  if (event.track->process != process_) {
    end_process();
    process_ = event.track->process;
  }
  if (event.type == SHIM_EVENT_CALL && is_range(*event.name) && backward_.may_wait(event)) {
    std::vector<shim_caller> callers(event.callers, event.callers + event.caller_count);
    callers.push_back({event.name, event.start_ns});
    backward_.add_range(event, range_run_of(event.track, callers));
  }
  if (event.message_count == 0 && has_trait(*event.name, SHIM_TRAIT_WAITS_FOR_DEVICE)) {
    add_sync(event);
  } else if (event.flow_count != 0 && !is_between_ranks(event)) {
    add_launch(event);
  } else if (event.type == SHIM_EVENT_CALL && event.self_ns >= kLongCallNs &&
             event.self_ns == event.duration_ns && longest_.admits(event.duration_ns)) {
    longest_.add({time_of(event.start_ns, event.duration_ns), event.name, event.track});
  }
}

void HostCalls::add_launch(const shim_event& event) {
  bool starts_flow = false;
  for (const shim_flow& flow : shim::flows_of(event)) {
    if (flow.name == nullptr) {
      flow_starts_.add(flow.id, static_cast<uint32_t>(calls_.size()));
      starts_flow = true;
    }
  }
  if (starts_flow) {
    backward_.add_launch(event, static_cast<uint32_t>(calls_.size()));
    calls_.emplace_back(describe(event)).range_run =
        range_run_of(event.track, shim::callers_of(event));
    syncs_.grow(kSyncRoomPerLaunch);
  }
}

void HostCalls::add_sync(const shim_event& event) {
  SyncTotals& totals = sync_totals_[event.name];
  totals.name = event.name;
  if (event.type == SHIM_EVENT_TOTALS) {
    totals.calls += shim::calls_in(event) - event.totals->unfinished_calls;
    add_capped(totals.total_ns, time_of(0, event.duration_ns).length_ns());
    totals.max_ns = std::max(totals.max_ns, event.totals->max_ns);
    return;
  }
  const auto count = [&](Interval time) {
    ++totals.calls;
    add_capped(totals.total_ns, time.length_ns());
    totals.max_ns = std::max(totals.max_ns, time.length_ns());
    if (syncs_.admits(time.length_ns())) {
      HostCall call = describe(event);
      call.time = time;
      call.is_sync = true;
      syncs_.add(call);
    }
  };
  count(time_of(event.start_ns, event.duration_ns));
  for (const shim_repeat& repeat : shim::repeats_of(event)) {
    count(time_of(repeat.start_ns, repeat.duration_ns));
  }
}

HostCall HostCalls::describe(const shim_event& event) {
  HostCall call{time_of(event.start_ns, event.duration_ns), event.name, event.track};
  if (event.caller_count != 0) {
    Place place{nullptr, nullptr};
    for (const shim_caller& caller : shim::callers_of(event)) {
      (is_range(*caller.name) ? place.range : place.caller) = series_.of(*caller.name).name;
    }
    const auto [entry, is_new] = places_by_names_.try_emplace(
        {place.range, place.caller}, static_cast<uint32_t>(places_.size()));
    if (is_new) {
      places_.push_back(place);
    }
    call.place = entry->second;
  }
  return call;
}

uint32_t HostCalls::range_run_of(const shim_track* thread, std::span<const shim_caller> callers) {
  std::vector<OpenRange>& open = open_ranges_[thread];
  size_t depth = 0;
  uint32_t run = kNone;
  for (const shim_caller& caller : callers) {
    if (!is_range(*caller.name)) {
      continue;
    }
    if (depth == open.size() || open[depth].range.name != caller.name ||
        open[depth].range.start_ns != caller.start_ns) {
      open.resize(depth);
      const char* name = series_.of(*caller.name).name;
      if (std::ranges::none_of(open, [&](const OpenRange& outer) {
            return series_.of(*outer.range.name).name == name;
          })) {
        range_runs_.push_back({name, run});
        run = static_cast<uint32_t>(range_runs_.size() - 1);
      }
      open.push_back({caller, run});
    }
    run = open[depth++].run;
  }
  return run;
}

void HostCalls::bound(size_t times_the_room) {
  for (const auto& [calls, room] :
       {std::pair(&other_syncs_, kSyncRoom), {&long_calls_, kLongCallRoom}}) {
    if (calls->size() > times_the_room * room) {
      keep_longest(*calls, room, [](const HostCall& call) {
        return std::pair(order_of(*call.thread), call.time.start_ns);
      });
    }
  }
}

void HostCalls::end_process() {
  for (const BackwardPasses::Loan& loan : backward_.take_loans()) {
    calls_[loan.launch].lent_run = loan.range_run;
  }
  const bool has_launched = !calls_.empty() && calls_.back().thread->process == process_;
  append(has_launched ? launchers_syncs_ : other_syncs_,
         std::exchange(syncs_, Longest<HostCall>(kSyncRoom)).take());
  append(long_calls_, std::exchange(longest_, Longest<HostCall>(kLongCallRoom)).take());
  bound(2);
}

void HostCalls::merge(HostCalls&& other) {
  end_process();
  other.end_process();
  const auto place_offset = static_cast<uint32_t>(places_.size());
  const auto shifted = [offset = static_cast<uint32_t>(range_runs_.size())](uint32_t run) {
    return run != kNone ? run + offset : kNone;
  };
  for (const Place& place : other.places_) {
    places_.push_back({series_.adopt(place.range, other.series_), place.caller});
  }
  for (const RangeRun& run : other.range_runs_) {
    range_runs_.push_back({series_.adopt(run.name, other.series_), shifted(run.parent)});
  }
  flow_starts_.merge(other.flow_starts_, static_cast<uint32_t>(calls_.size()));
  for (const auto calls : {&HostCalls::calls_, &HostCalls::launchers_syncs_,
                           &HostCalls::other_syncs_, &HostCalls::long_calls_}) {
    for (HostCall call : other.*calls) {
      call.place += place_offset;
      call.range_run = shifted(call.range_run);
      call.lent_run = shifted(call.lent_run);
      (this->*calls).push_back(call);
    }
  }
  merge_rows(sync_totals_, other.sync_totals_);
}

void SyncTotals::merge(const SyncTotals& other) {
  calls += other.calls;
  add_capped(total_ns, other.total_ns);
  max_ns = std::max(max_ns, other.max_ns);
}

FlowEnds HostCalls::finish() {
  end_process();
  bound(1);
  append(calls_, std::exchange(launchers_syncs_, {}));
  append(calls_, std::exchange(other_syncs_, {}));
  flow_starts_.renumber(rearrange(calls_, [](const HostCall& call) {
    return std::tuple(call.thread->process->index, call.time.end_ns, call.time.start_ns);
  }));
  std::unordered_map<const shim_track*, uint32_t> latest;
  for (uint32_t index = 0; index < calls_.size(); ++index) {
    HostCall& call = calls_[index];
    call.previous = std::exchange(latest.try_emplace(call.thread, kNone).first->second, index);
  }
  std::ranges::sort(long_calls_, {}, [](const HostCall& call) {
    return std::pair(call.thread->index, call.time.end_ns);
  });
  return std::move(flow_starts_);
}

std::vector<SyncTotals> HostCalls::sync_totals() const {
  std::vector<SyncTotals> rows;
  rows.reserve(sync_totals_.size());
  for (const auto& [name, totals] : sync_totals_) {
    rows.push_back(totals);
  }
  std::ranges::sort(rows, {}, [](const SyncTotals& row) {
    return std::pair(-row.total_ns, NameOrder::key_of(*row.name));
  });
  return rows;
}

std::span<const HostCall> HostCalls::long_calls(const shim_track* thread, Interval time) const {
  const auto first = std::ranges::partition_point(long_calls_, [&](const HostCall& call) {
    return std::pair(call.thread->index, call.time.end_ns) <=
           std::pair(thread->index, time.start_ns);
  });
  return {first, std::find_if(first, long_calls_.end(), [&](const HostCall& call) {
            return call.thread != thread || call.time.start_ns >= time.end_ns;
          })};
}

}  // namespace trace_analyzer::device
