// The short way for a function whose only hooks are plain; see <shim/plain.h>. Without facts it
// calls nothing, and leaves errno and the vector registers alone. Either half may be left to the
// hooks, so the frame is as they expect it.
#pragma once

#include <shim/plain.h>

#include "runtime/dispatch/open_calls.hpp"

namespace shim {

// A function has no facts, or only quiet ones, or a descriptor or a count too.
enum class Facts { kNone, kQuiet, kFormed };

template <Facts Kind>
constexpr int kTickBits = Kind == Facts::kFormed ? SHIM_FORM_TICK_BITS : SHIM_CALL_TICK_BITS;

SHIM_HOT shim_writer* plain_writer(const Frame& frame, const Chain& chain) {
  return *reinterpret_cast<shim_writer**>(frame.call.thread_memory + chain.writer_offset);
}

// What the end of a call needs. It is all kept from the beginning: after a system call the first
// load from each cache line is slow, so none should wait for another.
struct PlainCall {
  explicit operator bool() const { return frame != nullptr; }

  Thread* thread;
  Frame* frame;
  shim_writer* writer;
  const shim_plain_function* facts;
};

// Gives a call's facts its errno, which reading them must not change.
class FactScope {
 public:
  SHIM_HOT explicit FactScope(const PlainCall& call)
      : place_(*call.thread->error_number), value_(place_) {
    call.frame->call.error_number = value_;
  }
  FactScope(const FactScope&) = delete;
  FactScope& operator=(const FactScope&) = delete;
  SHIM_HOT ~FactScope() { place_ = value_; }

 private:
  int& place_;
  int value_;
};

// False if the hook must find the text.
SHIM_HOT bool read_text_id(const PlainCall& call, uint32_t& text_id) {
  const shim_plain_function& facts = *call.facts;
  if (SHIM_UNLIKELY(facts.descriptor == nullptr)) {
    return true;
  }
  const FactScope scope(call);
  const int64_t descriptor = facts.descriptor(&call.frame->call);
  if (SHIM_UNLIKELY(static_cast<uint64_t>(descriptor) >= facts.descriptor_count)) {
    return descriptor < 0;
  }
  text_id = __atomic_load_n(&facts.texts[descriptor], __ATOMIC_RELAXED) - 1;
  return text_id < UINT32_MAX - 1;
}

// Most functions have one quiet fact at most, which is their error.
[[gnu::noinline]] inline bool are_others_quiet(const shim_plain_function& facts,
                                               const shim_call& call) {
  return std::ranges::none_of(std::span(facts.quiet).subspan(1), [&call](shim_fact_reader read) {
    return read != nullptr && read(&call) != 0;
  });
}

// False if the call is unusual. `field` becomes one more than its count, if it has one.
template <Facts Kind>
SHIM_HOT bool read_outcome(const PlainCall& call, uint64_t& field) {
  const shim_plain_function& facts = *call.facts;
  const Frame& frame = *call.frame;
  const FactScope scope(call);
  if (Kind == Facts::kFormed && !SHIM_UNLIKELY(facts.count == nullptr)) {
    field = static_cast<uint64_t>(facts.count(&frame.call)) + 1;
    if (SHIM_UNLIKELY(field - 1 >= (1U << SHIM_FORM_COUNT_BITS) - 1)) {
      return false;
    }
  }
  if ((Kind == Facts::kQuiet || !SHIM_UNLIKELY(facts.quiet[0] == nullptr)) &&
      SHIM_UNLIKELY(facts.quiet[0](&frame.call) != 0)) {
    return false;
  }
  return !SHIM_UNLIKELY(facts.quiet[1] != nullptr) || are_others_quiet(facts, frame.call);
}

// Empty if the call must take the usual way. Only facts need `args` and `result`.
template <Facts Kind = Facts::kNone>
SHIM_HOT PlainCall begin_plain_call(const Chain& chain, uintptr_t place, const void* key,
                                    void* args = nullptr, void* result = nullptr) {
  if (SHIM_UNLIKELY(!is_gate_open() || current.untimed_calls <= 0)) {
    return {};
  }
  set_gate(place);
  Thread& thread = *current.thread;
  const Frame& outer = *thread.top;
  // As in push_frame. The program's own functions have no facts, and are seldom outermost.
  Frame* frame = thread.outermost();
  if (Kind == Facts::kNone || SHIM_UNLIKELY(&outer != &thread.base)) {
    frame = outer.inner;
    if (SHIM_UNLIKELY(frame == nullptr || (outer.function_id == chain.function_id &&
                                           outer.call.function->api != chain.function->api))) {
      set_gate(kGateOpen);
      return {};
    }
  }
  frame->call.function = chain.function;
  frame->call.flags = 0;
  if constexpr (Kind != Facts::kNone) {
    frame->call.args = args;
    frame->call.result = result;
  }
  shim_writer* writer = plain_writer(*frame, chain);
  const PlainCall call{&thread, frame, writer, chain.facts};
  uint32_t text_id = 0;
  if (Kind == Facts::kFormed && SHIM_UNLIKELY(!read_text_id(call, text_id))) {
    set_gate(kGateOpen);
    return {};
  }
  if (SHIM_UNLIKELY(writer->next + SHIM_CALL_ROOM > writer->end)) {
    set_gate(kGateOpen);
    return {};
  }
  uint32_t code = chain.function_id;
  if constexpr (Kind == Facts::kFormed) {
    const shim_plain_function& facts = *call.facts;
    code = shim_form_code(
        writer, reinterpret_cast<shim_forms*>(frame->call.thread_memory + facts.forms_offset),
        {code, text_id, facts.text_key, facts.count_key});
  }
  const uint64_t position = writer->next;
  const uint64_t now = shim_read_counter();
  const uint64_t gap = now - writer->last_ticks;
  if (SHIM_UNLIKELY(gap >> kTickBits<Kind> != 0)) {
    set_gate(kGateOpen);
    return {};
  }
  --current.untimed_calls;
  frame->chain = &chain;
  frame->exits_owed = 1;
  frame->function_id = chain.function_id;
  frame->token = place;
  frame->key = key;
  *frame->slots() = {{position, now}};
  // First the frame, so that a signal handler which jumps out leaves no call open in the capture.
  std::atomic_signal_fence(std::memory_order_release);
  thread.top = frame;
  std::atomic_signal_fence(std::memory_order_release);
  *shim_word_at(writer, position) = code | gap << 16;
  writer->last_ticks = now;
  shim_advance(writer, position + 1);
  set_gate(kGateOpen);
  return call;
}

// Ends the thread's innermost call. False if its hook must. With facts, it must have begun above.
template <Facts Kind>
SHIM_HOT bool end_plain_call(const PlainCall& call) {
  Frame& frame = *call.frame;
  const shim_writer* writer = call.writer;
  if (SHIM_UNLIKELY(current.gate != kGateOpen || owner.pid == 0)) {
    return false;
  }
  set_gate(frame.token);
  const auto [position, start] = frame.slots()->words;
  const uint64_t duration = shim_read_counter() - start;
  uint64_t count_field = 0;
  if (SHIM_UNLIKELY(position < writer->first || duration >= (1U << kTickBits<Kind>)-1) ||
      (Kind != Facts::kNone && SHIM_UNLIKELY(!read_outcome<Kind>(call, count_field))) ||
      SHIM_UNLIKELY(frame.call.flags != 0)) {
    set_gate(kGateOpen);
    return false;
  }
  *shim_word_at(writer, position) |=
      (duration + 1) << (16 + kTickBits<Kind>) | count_field << (64 - SHIM_FORM_COUNT_BITS);
  std::atomic_signal_fence(std::memory_order_release);
  call.thread->top = frame.outer;
  set_gate(kGateOpen);
  return true;
}

// The same where its chain has no facts.
SHIM_HOT bool end_plain_call() {
  if (SHIM_UNLIKELY(current.gate != kGateOpen || owner.pid == 0)) {
    return false;
  }
  Thread& thread = *current.thread;
  Frame& frame = *thread.top;
  return end_plain_call<Facts::kNone>(
      {&thread, &frame, plain_writer(frame, *frame.chain), nullptr});
}

// The same for the split call with that key. False also if that is not the innermost, or not plain.
SHIM_HOT bool end_plain_call(const void* key) {
  const Thread* thread = current.thread;
  return !SHIM_UNLIKELY(thread == nullptr || thread->top->key != key ||
                        !thread->top->chain->is_plain) &&
         end_plain_call();
}

}  // namespace shim
