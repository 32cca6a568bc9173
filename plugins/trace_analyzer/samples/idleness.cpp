#include "samples/idleness.hpp"

#include <shim/waits.h>

#include <algorithm>

#include "tools/sums.hpp"

namespace trace_analyzer::samples {
namespace {

// Waits that only another thread or process can end.
bool is_for_news(std::string_view cause) {
  return cause == SHIM_FOR_WAKE_UP || cause == SHIM_FOR_POLL || cause == SHIM_FOR_PIPE ||
         cause == SHIM_FOR_SIGNAL;
}

bool is_for_resource(std::string_view cause) {
  return cause == SHIM_FOR_LOCK || cause == SHIM_FOR_FILE || cause == SHIM_FOR_PAGE;
}

bool is_main_thread(const shim_track& track) { return track.thread_id == track.process->pid; }

}  // namespace

// `_exit` and `exec` leave no time to note that the main thread has woken.
bool never_woke(const ThreadTally& thread) {
  const shim_process& process = *thread.track->process;
  return thread.is_unfinished &&
         (!is_main_thread(*thread.track) || *process.exit_signal != '\0' || process.end_ns < 0);
}

Idleness::Idleness(const WaitTally& tally) : tally_(tally) {
  for (const auto& [track, thread] : tally.threads) {
    if (const shim_process& process = *thread.track->process; is_main_thread(*thread.track)) {
      int64_t& lives_ns = children_ns_[{process.host_name, process.parent_pid}];
      add_to(lives_ns, thread.cpu_ns);
      add_to(lives_ns, thread.off_ns);
    }
  }
  find_resting_places(tally);
  for (const WaitSpot& spot : resting_places_) {
    resting_paths_.insert(functions_of(spot.stack));
  }
}

// A helper ends its life where it waits for work: it is left there, or woken there to quit. But a
// wait during which another thread wants the helper's end holds that one up.
void Idleness::find_resting_places(const WaitTally& tally) {
  for (const auto& [track, thread] : tally.threads) {
    if (thread.is_helper && never_woke(thread) && !is_for_resource(thread.latest.cause)) {
      resting_places_.insert(thread.latest);
    }
    if (thread.is_helper && is_for_news(thread.final.cause)) {
      resting_places_.insert(thread.final);
    }
    // One that never got any work may do much else on its way out.
    for (const auto& [spot, sum] : thread.spots) {
      if (thread.is_helper && spot.cause == SHIM_FOR_WAKE_UP && sum.time_ns > thread.off_ns / 2 &&
          thread.cpu_ns < sum.time_ns / 100) {
        resting_places_.insert(spot);
      }
    }
  }
  for (const auto& [track, thread] : tally.threads) {
    for (const auto& [spot, sum] : thread.spots) {
      if (sum.joined_ns > thread.off_ns / 2) {
        resting_places_.erase(spot);
      }
    }
  }
}

bool Idleness::is_idle(const ThreadTally& thread, const WaitSpot& spot) const {
  if (spot.cause == SHIM_FOR_JOIN || (thread.is_helper && resting_places_.contains(spot))) {
    return true;
  }
  // Shells and launchers also wait for their children by a pipe, a poll or a signal.
  const shim_process& process = *thread.track->process;
  const bool only_supervises = is_main_thread(*thread.track) && is_for_news(spot.cause) &&
                               spot.cause != SHIM_FOR_WAKE_UP && thread.cpu_ns < thread.off_ns / 10;
  const auto children = children_ns_.find({process.host_name, process.pid});
  return (spot.cause == SHIM_FOR_CHILD || only_supervises) && children != children_ns_.end() &&
         children->second >= thread.spots.at(spot).time_ns / 2;
}

Idleness::Functions Idleness::functions_of(const shim_frame* stack) {
  Functions functions;
  for (; stack != nullptr; stack = stack->caller) {
    if (!stack->is_inlined) {
      functions.emplace_back(stack->function);
    }
  }
  std::ranges::reverse(functions);
  return functions;
}

bool Idleness::is_idle_spin(const shim_track& track, const shim_frame* stack) const {
  // A thread begins with two functions of libc's, and then its own.
  constexpr size_t kFewestFunctions = 3;
  const auto thread = tally_.threads.find(&track);
  if (thread == tally_.threads.end() || !thread->second.is_helper) {
    return false;
  }
  // The innermost may be what the loop calls, such as sched_yield.
  Functions path = functions_of(stack);
  if (path.size() < kFewestFunctions) {
    return false;
  }
  path.resize(std::max(path.size() - 1, kFewestFunctions));
  const auto rest = resting_paths_.lower_bound(path);
  return rest != resting_paths_.end() && std::ranges::mismatch(path, *rest).in1 == path.end();
}

}  // namespace trace_analyzer::samples
