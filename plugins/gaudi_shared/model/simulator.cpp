#include "model/simulator.hpp"

#include <algorithm>

namespace gaudi {

void Simulator::add_device(uint32_t device, const Chip& chip) { queues_.try_emplace(device, chip); }

void Simulator::launch(uint32_t device, const Moment& stream, int64_t now_ns,
                       std::shared_ptr<const Recipe> recipe, std::unique_ptr<Audience> audience) {
  submit(device, {stream, now_ns, std::move(recipe), std::nullopt, nullptr, std::move(audience)});
}

void Simulator::copy(uint32_t device, const Moment& stream, int64_t now_ns, Copy kind,
                     uint64_t bytes, std::unique_ptr<Audience> audience) {
  submit(device, {stream, now_ns, nullptr, copy_work(kind, bytes, queues_.at(device).device.chip()),
                  nullptr, std::move(audience)});
}

void Simulator::order(uint32_t device, const Moment& earlier, const Moment& later, int64_t now_ns) {
  submit(device, {later, now_ns, nullptr, std::nullopt, earlier, nullptr});
}

void Simulator::submit(uint32_t device, Job job) {
  queues_.at(device).jobs.push_back(std::move(job));
  advance();
}

bool Simulator::is_waiting(uint32_t device, const Moment& moment) const {
  return std::ranges::any_of(queues_.at(device).jobs, [&moment](const Job& job) {
    return moment == nullptr || job.stream == moment;
  });
}

void Simulator::stop_waiting(uint32_t device) {
  for (Queue& queue = queues_.at(device); queue.meeting; advance()) {
    queue.meeting->is_complete = true;
  }
}

bool Simulator::is_idle(int64_t now_ns) const {
  return std::ranges::all_of(queues_, [now_ns](const auto& entry) {
    return entry.second.jobs.empty() && entry.second.busy_until_ns <= now_ns;
  });
}

int64_t Simulator::horizon(int64_t now_ns) const {
  for (const auto& [device, queue] : queues_) {
    now_ns = queue.jobs.empty() ? now_ns : std::min(now_ns, queue.jobs.front().submitted_ns);
  }
  return now_ns;
}

void Simulator::advance() {
  const auto may_go_on = [](const auto& entry) {
    const Queue& queue = entry.second;
    return !queue.jobs.empty() && (!queue.meeting || queue.meeting->is_complete);
  };
  for (auto next = queues_.end();
       (next = std::ranges::find_if(queues_, may_go_on)) != queues_.end();) {
    if (Queue& queue = next->second; play(queue, queue.jobs.front())) {
      queue.jobs.pop_front();
    }
  }
}

// Returns false if the job has to wait for other ranks.
bool Simulator::play(Queue& queue, Job& job) {
  if (job.earlier != nullptr) {
    *job.stream = std::max(*job.stream, *job.earlier);
    return true;
  }
  const Chip& chip = queue.device.chip();
  // A recipe's SRAM addresses are fixed, so those that have any take turns.
  const bool holds_sram = job.recipe != nullptr && job.recipe->sram_bytes > 0;
  const int64_t ready_ns =
      std::max(job.submitted_ns + chip.submit_ns,
               std::max(*job.stream, holds_sram ? queue.sram_free_ns : *job.stream) + chip.sync_ns);
  queue.device.forget_before(job.submitted_ns);
  if (queue.ends_ns.empty()) {
    queue.start_ns = INT64_MAX;
  }
  if (job.copy) {
    play_copy(queue, job, ready_ns);
  } else if (!play_steps(queue, job, ready_ns)) {
    return false;
  }
  const int64_t end_ns = queue.ends_ns.empty() ? ready_ns : std::ranges::max(queue.ends_ns);
  if (job.audience != nullptr) {
    job.audience->ended(std::min(queue.start_ns, end_ns), end_ns);
  }
  *job.stream = end_ns;
  queue.sram_free_ns = holds_sram ? end_ns : queue.sram_free_ns;
  queue.busy_until_ns = std::max(queue.busy_until_ns, end_ns);
  queue.ends_ns.clear();
  return true;
}

inline void Simulator::note(Queue& queue, const Job& job, const Work& work, const Played& played) {
  if (job.audience != nullptr) {
    job.audience->played(static_cast<uint32_t>(queue.ends_ns.size()), work, played);
  }
  queue.start_ns = std::min(queue.start_ns, played.start_ns);
  queue.ends_ns.push_back(played.end_ns);
}

void Simulator::play_copy(Queue& queue, Job& job, int64_t ready_ns) {
  queue.device.choose_engines(*job.copy);
  std::vector<Busy> parts;
  const Load load(*job.copy, queue.device.chip(), parts);
  note(queue, job, *job.copy, queue.device.play(load, parts, ready_ns));
}

bool Simulator::play_steps(Queue& queue, const Job& job, int64_t ready_ns) {
  const Recipe& recipe = *job.recipe;
  const int64_t sync_ns = queue.device.chip().sync_ns;
  size_t step = queue.ends_ns.size();
  for (uint32_t wait = step != 0 ? recipe.cues[step - 1].waits_end : 0; step < recipe.cues.size();
       ++step) {
    const Cue& cue = recipe.cues[step];
    const Work& work = recipe.steps[step].work;
    int64_t step_ready_ns = ready_ns;
    for (; wait < cue.waits_end; ++wait) {
      step_ready_ns = std::max(step_ready_ns, queue.ends_ns[recipe.waits[wait]] + sync_ns);
    }
    if (cue.meets_ranks && !meet(queue, work, step_ready_ns)) {
      return false;
    }
    note(queue, job, work, queue.device.play(cue.load, recipe.parts, step_ready_ns));
  }
  return true;
}

bool Simulator::meet(Queue& queue, const Work& work, int64_t& ready_ns) {
  if (!queue.meeting) {
    queue.meeting = {work.group, queue.device.earliest_start(work, ready_ns), false};
    std::vector<Meeting*> present;
    int64_t latest_ns = INT64_MIN;
    for (auto& [device, other] : queues_) {
      if (other.meeting && !other.meeting->is_complete && other.meeting->group == work.group) {
        present.push_back(&*other.meeting);
        latest_ns = std::max(latest_ns, other.meeting->ready_ns);
      }
    }
    if (present.size() < work.ranks) {
      return false;
    }
    for (Meeting* meeting : present) {
      *meeting = {work.group, latest_ns, true};
    }
  }
  ready_ns = queue.meeting->ready_ns;
  queue.meeting.reset();
  return true;
}

}  // namespace gaudi
