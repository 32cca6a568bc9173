// Gathers a thread's plain calls by function, for analyses that do not mind their order.
#pragma once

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
    if (call.track != track_ || call.name->index >= by_name_.size()) {
      flush(take);
      track_ = call.track;
      by_name_.resize(std::max<size_t>(by_name_.size(), call.name->index + 1));
    }
    Batch& batch = by_name_[call.name->index];
    if (batch.name == nullptr) {
      batch.name = call.name;
      batch.kind = call.kind;
      begun_.push_back(call.name->index);
    }
    batch.calls.push_back({call.start_ns, call.duration_ns});
    if (batch.calls.size() == kMostCalls) {
      pass_on(batch, take);
    }
  }

  template <class Take>
  [[gnu::noinline]] void flush(Take take) {
    for (const uint32_t index : begun_) {
      pass_on(by_name_[index], take);
      by_name_[index].name = nullptr;
    }
    begun_.clear();
  }

 private:
  static constexpr size_t kMostCalls = 256;

  struct Batch {
    const shim_name* name = nullptr;
    uint16_t kind = 0;
    std::vector<shim_repeat> calls;
  };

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
  std::vector<Batch> by_name_;
  std::vector<uint32_t> begun_;
};

}  // namespace trace_analyzer
