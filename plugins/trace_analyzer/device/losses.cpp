#include "device/losses.hpp"

#include "device/holds.hpp"
#include "device/pauses.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer::device {
namespace {

struct Times {
  Coverage computing;
  Coverage communicating;
  // Of compute and communication, the work that hides a copy.
  Coverage either;
  IntervalSet cover;
  const IntervalSet* waits = nullptr;  // for other ranks
  int64_t computing_in_waits_ns = 0;
  std::vector<const Command*> commands;
};

// Below this, a copy's time is latency, which pinned memory has too.
constexpr int64_t kSmallCopyBytes = 65536;

// The best rate of the device's pinned copies, by direction.
class PinnedRates {
 public:
  explicit PinnedRates(const Times& times) {
    for (const Command* copy : times.commands) {
      if (copy->direction != nullptr && !copy->is_pageable && copy->bytes >= kSmallCopyBytes) {
        const double pace =
            static_cast<double>(copy->time.length_ns()) / static_cast<double>(copy->bytes);
        double& best = ns_per_byte_.try_emplace(copy->direction, pace).first->second;
        best = std::min(best, pace);
      }
    }
  }

  // 0 if nothing tells.
  int64_t least_ns(const Command& copy) const {
    const int64_t own_ns = copy.time.length_ns();
    if (copy.bytes >= 0 && copy.bytes < kSmallCopyBytes && own_ns <= kTinyKernelNs) {
      return own_ns;
    }
    const auto pace = ns_per_byte_.find(copy.direction);
    return pace == ns_per_byte_.end() || copy.bytes < 0
               ? 0
               : static_cast<int64_t>(std::min(pace->second * static_cast<double>(copy.bytes),
                                               static_cast<double>(own_ns)));
  }

 private:
  std::unordered_map<const char*, double> ns_per_byte_;
};

// Copies that overlap each other are exposed once.
void add_copies(const Scene& scene, const Times& times, Losses& losses) {
  const PinnedRates pinned(times);
  int64_t covered_ns = INT64_MIN;
  const Interval computing = times.computing.extent();
  for (const Command* copy : times.commands) {
    if (copy->kind != SHIM_KIND_COPY) {
      continue;
    }
    const bool is_amid_kernels =
        copy->time.start_ns >= computing.start_ns && copy->time.end_ns <= computing.end_ns;
    Loss* loss = nullptr;
    if (copy->is_pageable && !copy->is_blocking) {
      loss = &losses.pageable_copies;
    } else if (is_amid_kernels && (copy->is_blocking || copy->may_leave_device())) {
      loss = copy->is_blocking ? &losses.blocking_copies : &losses.other_copies;
    } else {
      continue;
    }
    const HostCall* call = scene.call_of(*copy);
    loss->blame(copy->name, *copy, call);
    add_capped(loss->bytes, std::max<int64_t>(copy->bytes, 0));
    add_capped(loss->work_ns, copy->time.length_ns());
    add_capped(loss->call_ns, call != nullptr ? call->time.length_ns() : 0);
    const Interval fresh{std::max(copy->time.start_ns, covered_ns), copy->time.end_ns};
    if (fresh.end_ns > fresh.start_ns) {
      const int64_t exposed_ns = fresh.length_ns() - times.cover.overlap_ns(fresh);
      loss->exposed_ns += exposed_ns;
      losses.pinned_ns +=
          loss == &losses.pageable_copies ? std::min(pinned.least_ns(*copy), exposed_ns) : 0;
      covered_ns = fresh.end_ns;
    }
  }
}

void add_span(const WorkSpan& span, Times& times) {
  if (span.kind == SHIM_KIND_COMPUTE && times.waits != nullptr) {
    const int64_t done_ns =
        times.computing.count() != 0 ? times.computing.extent().end_ns : INT64_MIN;
    times.computing_in_waits_ns += times.waits->overlap_ns(
        {std::max(span.time.start_ns, done_ns), std::max(span.time.end_ns, done_ns)});
  }
  if (span.kind == SHIM_KIND_COMPUTE || span.kind == SHIM_KIND_COMMUNICATION) {
    (span.kind == SHIM_KIND_COMPUTE ? times.computing : times.communicating).add(span.time);
    times.either.add(span.time);
    times.cover.add(span.time);
  }
}

}  // namespace

void Loss::blame(const char* name, const Command& command, const HostCall* call) {
  ++counts_by_name[name];
  if (count++ == 0) {
    first = &command;
    first_call = call;
  }
}

std::vector<Losses> find_losses(const Scene& scene, const Advice& advice) {
  std::vector<Times> times(scene.work.devices().size());
  for (size_t device = 0; device < times.size(); ++device) {
    const shim_track& track = *scene.work.devices()[device];
    const auto waits = advice.waits_for_ranks.find({track.process, track.device});
    times[device].waits = waits != advice.waits_for_ranks.end() ? &waits->second : nullptr;
  }
  for (const WorkSpan& span : scene.work.spans()) {
    add_span(span, times[scene.work.tasks()[span.task].device]);
  }
  std::vector<Losses> all(times.size());
  for (uint32_t index = 0; index < scene.commands.all().size(); ++index) {
    const Command& command = scene.commands[index];
    const uint32_t device = scene.commands.stream_of(command).device;
    times[device].commands.push_back(&command);
    if (command.kind == SHIM_KIND_COMMUNICATION ||
        std::ranges::count(scene.commands.parts_of(index), SHIM_KIND_COMMUNICATION, &Part::kind) !=
            0) {
      all[device].communication.blame(command.name, command, scene.call_of(command));
    }
  }
  std::unordered_map<uint32_t, Hold> holds = find_holds(scene);
  for (size_t device = 0; device < all.size(); ++device) {
    Losses& losses = all[device];
    Times& own = times[device];
    losses.device = scene.work.devices()[device];
    losses.compute_ns = own.computing.length_ns();
    losses.communication.work_ns = own.communicating.length_ns();
    if (own.waits != nullptr) {
      losses.waiting_ns = own.waits->length_ns() - own.computing_in_waits_ns;
    }
    losses.communication.exposed_ns =
        own.either.length_ns() - losses.compute_ns - losses.waiting_ns;
    add_copies(scene, own, losses);
    own.cover = {};  // its memory serves the pauses
    add_pauses(scene, own.commands, holds, losses);
  }
  return all;
}

}  // namespace trace_analyzer::device
