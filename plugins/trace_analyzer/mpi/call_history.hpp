// Ties a thread's MPI calls to the earlier ones that belong with them: postings, probes and polls.
#pragma once

#include <shim/traits.h>

#include "mpi/waits.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {

inline bool is_poll(const shim_event& event) {
  return event.kind == SHIM_KIND_SYNC && (event.name->traits & SHIM_TRAIT_NON_BLOCKING) != 0;
}

class CallHistory {
 public:
  // The serial number before the call's is free for its polls.
  void add(const MpiCall& call, const shim_event& event, WaitFinder& waits);

  // For a call on a file: the time of the tests before it, if it is the one that succeeds.
  int64_t take_polls_of_file(const shim_event& event, const JobFunction& function);

  // After the thread's last call. Doing it again does nothing.
  void end();

 private:
  // For tests that have found nothing, and took `ns` in all. Those of a stretch come by function.
  void add_polls(const MpiCall& span, int64_t ns) {
    if (!polls_) {
      polls_ = span;
    }
    if (span.end_ns >= polls_->end_ns) {
      polls_->end_ns = span.end_ns;
      polls_->function = span.function;
    }
    add_capped(polls_ns_, ns);
  }

  void add_silent(const MpiCall& call, const shim_event& event);
  void add_message(const MpiCall& call, shim_message message, WaitFinder& waits);
  void hand_over_polls(const MpiCall& call, const shim_event& event, WaitFinder& waits);
  void drop_polls();

  Rank* rank_ = nullptr;
  std::optional<MpiCall> probe_;  // the latest, if it did not say what it found
  std::optional<MpiCall> polls_;  // from the first to the last that have found nothing
  int64_t polls_ns_ = 0;          // within them
  std::vector<Awaited> awaited_;  // by the latest call
};

}  // namespace trace_analyzer
