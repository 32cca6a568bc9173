// Gathers a thread's plain calls by function, for analyses that do not mind their order.
#pragma once

#include <deque>
#include <vector>

#include "host/times.hpp"

namespace trace_analyzer {

// Finished and outermost, with no children and no details.
inline bool is_plain_call(const shim_event& event) {
  return is_finished_call(event) && event.self_ns == event.duration_ns &&
         (event.caller_count | event.attribute_count | event.message_count | event.repeat_count) ==
             0;
}

// `take` gets a call whose repeats are the rest of a batch.
class Batches {
 public:
  template <class Take>
  [[gnu::always_inline]] void add(const shim_event& call, Take take) {
    const uint32_t index = call.name->index;
    if (call.track != track_ || index >= name_limit_) {
      enter(call.track->process, take);
      flush(take);
      track_ = call.track;
      name_limit_ = std::max(name_limit_, index + 1);
      by_name_.resize(std::max<size_t>(by_name_.size(), name_limit_));
    }
    Batch& batch = by_name_[index] != nullptr ? *by_name_[index] : begin(call, take);
    batch.calls.push_back({call.start_ns, call.duration_ns});
    if (batch.calls.size() == kMostCalls) {
      pass_on(batch, take);
    }
  }

  // Passes on what is left of another process, so that each is batched as if it were alone.
  template <class Take>
  void enter(const shim_process* process, Take take) {
    if (process != process_) {
      flush(take);
      process_ = process;
      name_limit_ = 0;
    }
  }

  // Before calls that are not batched, which must not overtake those of another track.
  template <class Take>
  void turn_to(const shim_track* track, Take take) {
    enter(track->process, take);
    if (track != track_) {
      flush(take);
    }
  }

 private:
  static constexpr size_t kMostBatches = 4096;
  static constexpr size_t kMostCalls = 256;

  struct Batch {
    const shim_name* name = nullptr;
    uint16_t kind = 0;
    std::vector<shim_repeat> calls;
  };

  template <class Take>
  [[gnu::noinline]] Batch& begin(const shim_event& call, Take take) {
    if (begun_ == kMostBatches) {
      flush(take);
    }
    Batch& batch = begun_ == batches_.size() ? batches_.emplace_back() : batches_[begun_];
    ++begun_;
    batch.name = call.name;
    batch.kind = call.kind;
    return *(by_name_[call.name->index] = &batch);
  }

  template <class Take>
  [[gnu::noinline]] void flush(Take take) {
    for (size_t index = 0; index < begun_; ++index) {
      pass_on(batches_[index], take);
      by_name_[batches_[index].name->index] = nullptr;
    }
    begun_ = 0;
  }

  template <class Take>
  [[gnu::noinline]] void pass_on(Batch& batch, Take take) const {
    if (batch.calls.empty()) {
      return;
    }
    shim_event first{};
    first.type = SHIM_EVENT_CALL;
    first.kind = batch.kind;
    first.name = batch.name;
    first.track = track_;
    first.start_ns = batch.calls.front().start_ns;
    first.self_ns = first.duration_ns = batch.calls.front().duration_ns;
    first.repeats = batch.calls.data() + 1;
    first.repeat_count = batch.calls.size() - 1;
    take(first);
    batch.calls.clear();
  }

  const shim_track* track_ = nullptr;
  const shim_process* process_ = nullptr;
  uint32_t name_limit_ = 0;  // above the indexes that the process has had
  std::vector<Batch*> by_name_;
  std::deque<Batch> batches_;  // used again after each flush
  size_t begun_ = 0;
};

}  // namespace trace_analyzer
