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
  if (job.copy) {
    queue.device.choose_engines(*job.copy);
  }
  if (!play_steps(queue, job, ready_ns)) {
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

bool Simulator::play_steps(Queue& queue, const Job& job, int64_t ready_ns) {
  if (queue.ends_ns.empty()) {
    queue.start_ns = INT64_MAX;
  }
  while (queue.ends_ns.size() < (job.copy ? 1 : job.recipe->steps.size())) {
    const auto step = static_cast<uint32_t>(queue.ends_ns.size());
    const Work& work = job.copy ? *job.copy : job.recipe->steps[step].work;
    int64_t step_ready_ns = job.copy ? ready_ns
                                     : ready_time(job.recipe->steps[step], queue.device.chip(),
                                                  ready_ns, queue.ends_ns);
    if (work.ranks > 1 && !meet(queue, work, step_ready_ns)) {
      return false;
    }
    const Played& played = queue.device.play(work, step_ready_ns);
    queue.start_ns = std::min(queue.start_ns, played.start_ns);
    queue.ends_ns.push_back(played.end_ns);
    if (job.audience != nullptr) {
      job.audience->played(step, work, played);
    }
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
