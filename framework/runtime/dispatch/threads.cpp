#include "runtime/dispatch/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <shim/support/libc.hpp>
#include <shim/support/memory.hpp>
#include <utility>

#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/other_threads.hpp"
#include "runtime/dispatch/walk.hpp"

namespace shim {

__thread ThreadLocal current;

namespace {

// For each plugin that waits. Pages that are not used cost only addresses.
constexpr size_t kLateStateBytes = 128 << 10;
constexpr size_t kLateStates = 32;

void* allocate_for(shim_call* call, size_t bytes) {
  Frame& frame = *reinterpret_cast<Frame*>(call);
  CallMemory& memory = frame.thread->memory;
  if ((call->flags & kHasMemory) == 0) {
    frame.memory_mark = memory.mark();
    call->flags |= kHasMemory;
  }
  return memory.allocate(bytes);
}

}  // namespace

void prepare_frame(Frame& frame, Thread& thread, char* thread_memory) {
  frame.call.size = sizeof(shim_call);
  frame.call.depth = thread.top == &thread.base ? 0 : thread.top->call.depth + 1;
  frame.call.thread_memory = thread_memory;
  frame.call.proceed = proceed;
  frame.call.allocate = allocate_for;
  frame.outer = thread.top;
  frame.thread = &thread;
}

Threads::Threads(capture::Recorder& recorder) : recorder_(recorder) {
  pthread_key_create(&key_, [](void* data) {
    auto& threads = *static_cast<Threads*>(data);
    threads.end_current();
    if (is_between_sessions) {
      const QuietLock lock(threads.recorder_.mutex());
      if (current.thread != nullptr) {
        current.thread->user = nullptr;  // this memory is about to go
      }
    }
    ++current.destructor_rounds;
    pthread_setspecific(threads.key_, data);  // to learn of the last round
  });
}

Threads::~Threads() {
  if (has_key_) {
    pthread_key_delete(key_);
  }
}

void Threads::give_to_current(Thread& thread) {
  thread.error_number = &errno;
  thread.user_id = libc::gettid();
  thread.user = &current;
  current.thread = &thread;
}

void Threads::fix_layout(size_t longest_chain, size_t waiting_plugins) {
  frame_bytes_ = sizeof(Frame) + longest_chain * sizeof(shim_slot);
  state_room_ = state_bytes_ + waiting_plugins * kLateStateBytes;
  states_.reserve(states_.size() + waiting_plugins * kLateStates);
  first_state_ = states_.data();
  publish_states();
}

uint32_t Threads::add_state(Instance& instance, const shim_thread_state& state) {
  const size_t bytes = (size_t{state.byte_size} + 15) / 16 * 16;
  if (state_room_ != SIZE_MAX &&
      (bytes > state_room_ - state_bytes_ || states_.size() == states_.capacity())) {
    instance.fail(format("with 'only_with_apis' it may have {} thread states, of {} KiB together",
                         kLateStates, kLateStateBytes >> 10));
    return 0;
  }
  states_.push_back({&instance, state, static_cast<uint32_t>(state_bytes_)});
  const QuietLock lock(recorder_.mutex());
  state_bytes_ += bytes;
  return states_.back().offset;
}

bool Threads::may_lack_states(const Instance& instance) {
  const QuietLock lock(recorder_.mutex());
  return made_count_ != 0 && std::ranges::any_of(states_, [&instance](const State& state) {
           return state.instance == &instance &&
                  (state.callbacks.start != nullptr || state.callbacks.end != nullptr);
         });
}

void Threads::start_new_states(Thread& thread) const {
  if (thread.started_states == ready_states_) {
    return;
  }
  const Undisturbed undisturbed;
  const capture::RunningHook outside = *thread.running;
  capture::fiber_number = current.has_fibers ? thread.fiber_number : 0;
  while (thread.started_states < ready_states_) {
    const State& state = first_state_[thread.started_states++];
    if (state.callbacks.start != nullptr && !state.instance->has_failed()) {
      *thread.running = {static_cast<uint16_t>(state.instance->index() + 1), outside.exits_owed};
      state.callbacks.start(state.callbacks.data, memory_of(thread) + state.offset);
    }
  }
  capture::fiber_number = 0;
  *thread.running = outside;
}

Thread* Threads::take_from_pool() {
  const QuietLock lock(recorder_.mutex());
  if (pool_ != nullptr) {
    std::memset(memory_of(*pool_), 0, state_bytes_);
    return std::exchange(pool_, pool_->next_free);
  }
  void* memory = map_unlocked(thread_bytes());
  if (memory == nullptr) {
    return nullptr;
  }
  auto* thread = static_cast<Thread*>(memory);
  constexpr uint32_t kFiberNumbers = (1U << (31 - capture::kThreadIdBits)) - 1;
  thread->fiber_number = 1 + made_count_++ % kFiberNumbers;
  thread->home = this;
  thread->next_made = std::exchange(last_made_, thread);
  thread->top = &thread->base;
  thread->base.token = UINTPTR_MAX;
  add_frame(*thread);
  thread->gate_after_hooks = kGateOpen;
  capture::ThreadStatus* recorded = recorder_.add_thread_status();
  thread->status = recorded != nullptr ? recorded : &thread->unrecorded_status;
  thread->running = &thread->status->running;
  return thread;
}

bool Threads::start_current(bool opens_capture) {
  const HostScope scope;
  if (const int failure = opens_capture ? recorder_.ensure_open() : 0; failure != 0) {
    print_message("cannot create a capture, so this process is not recorded",
                  libc::error_text(failure));
  }
  Thread* thread = take_from_pool();
  if (thread == nullptr) {
    return false;
  }
  give_to_current(*thread);
  thread->status->thread_id = static_cast<uint32_t>(thread->user_id);
  pthread_setspecific(key_, this);
  *thread->running = {};
  start_new_states(*thread);
  return true;
}

void Threads::end_states(Thread& thread) {
  while (thread.started_states != 0) {
    const State& state = first_state_[--thread.started_states];
    if (state.callbacks.end != nullptr && !state.instance->has_failed()) {
      state.callbacks.end(state.callbacks.data, memory_of(thread) + state.offset);
    }
  }
}

void Threads::end_current() {
  Thread* thread = current.thread;
  if (thread == nullptr || !is_own_process()) {
    return;
  }
  const Undisturbed undisturbed;
  set_gate(kGateHeld);
  abandon_frames_above(*thread, thread->base);
  end_states(*thread);
  // A call from a later destructor starts the thread afresh.
  current.thread = nullptr;
  set_gate(kGateCold);
  const QuietLock lock(recorder_.mutex());
  thread->user = nullptr;
  thread->next_free = std::exchange(pool_, thread);
}

Thread* Threads::park_current() {
  Thread* thread = current.thread;
  if (thread == nullptr || thread->top == &thread->base || current.gate > kGateOpen ||
      !is_own_process()) {
    return nullptr;
  }
  set_gate(kGateHeld);
  current.thread = nullptr;
  thread->user = nullptr;
  thread->user_id = 0;
  current.has_fibers = true;
  set_gate(kGateCold);
  return thread;
}

void Threads::resume(Thread& parked) {
  const Undisturbed undisturbed;
  if (parked.home != this || !has_key_) {
    return;  // it is an earlier attach's
  }
  end_current();
  give_to_current(parked);
  pthread_setspecific(key_, this);
  set_gate(kGateOpen);
}

Frame* Threads::add_frame(Thread& thread) const {
  Frame* outer = thread.top;
  const uint32_t depth = outer == &thread.base ? 0 : outer->call.depth + 1;
  if (depth == most_depth_) {
    return nullptr;
  }
  void* memory = reinterpret_cast<char*>(outer) + frame_bytes_;
  if (depth % kBlockFrames == 0) {
    const int error_number = errno;
    memory = depth == 0 ? thread.outermost() : map_unlocked(block_bytes());
    errno = error_number;
  }
  if (memory == nullptr) {
    return nullptr;
  }
  auto* frame = static_cast<Frame*>(memory);
  prepare_frame(*frame, thread, memory_of(thread));
  return outer->inner = frame;
}

bool Threads::is_within_wrap() {
  const Thread* thread = current.thread;
  for (const Frame* frame = thread != nullptr ? thread->top : nullptr;
       frame != nullptr && frame != &thread->base; frame = frame->outer) {
    if (frame->chain->has_wraps) {
      return true;
    }
  }
  return false;
}

void Threads::restart_after_fork() {
  // The old states point into the parent's capture, and calls open at the fork are the parent's.
  pool_ = last_made_ = nullptr;
  if (Thread* old = std::exchange(current.thread, nullptr)) {
    static capture::RunningHook unrecorded;
    old->running = &unrecorded;
    old->gate_after_hooks = kGateCold;
  }
}

bool Threads::take_back() {
  constexpr int kMostPauses = 50'000;
  // One whose first call came after its destructors has ended unnoticed.
  const auto is_in_use = [](const Thread& thread) {
    return thread.user != nullptr && libc::tgkill(getpid(), thread.user_id, 0) == 0 &&
           thread.user->thread == &thread;
  };
  int pauses = 0;
  for (Thread* thread = last_made_; thread != nullptr && pauses < kMostPauses;) {
    std::unique_lock lock(recorder_.mutex());
    if (is_in_use(*thread)) {
      ThreadLocal& user = *thread->user;
      if (&user != &current && __atomic_load_n(&user.gate, __ATOMIC_ACQUIRE) > kGateOpen) {
        lock.unlock();
        pause_briefly();
        ++pauses;
        continue;
      }
      uintptr_t open = kGateOpen;
      __atomic_store_n(&user.thread, nullptr, __ATOMIC_SEQ_CST);
      __atomic_compare_exchange_n(&user.gate, &open, kGateCold, false, __ATOMIC_SEQ_CST,
                                  __ATOMIC_SEQ_CST);
    }
    thread->user = nullptr;
    thread = thread->next_made;
  }
  if (pauses < kMostPauses && std::exchange(has_key_, false)) {
    pthread_key_delete(key_);
  }
  return pauses < kMostPauses;
}

bool Threads::are_needed() const {
  for (const Thread* thread = last_made_; thread != nullptr; thread = thread->next_made) {
    for (const Frame* frame = thread->top; frame != &thread->base; frame = frame->outer) {
      if (thread->user_id == 0 || (frame->chain->has_wraps && frame->walk != nullptr)) {
        return true;
      }
    }
  }
  return false;
}

void Threads::release() {
  pool_ = nullptr;
  while (last_made_ != nullptr) {
    Thread& thread = *std::exchange(last_made_, last_made_->next_made);
    end_states(thread);
    thread.memory.unmap();
    thread.memory_aside.unmap();
    std::vector<Frame*> blocks;
    for (Frame* frame = thread.outermost()->inner; frame != nullptr; frame = frame->inner) {
      if (frame->call.depth % kBlockFrames == 0) {
        blocks.push_back(frame);
      }
    }
    for (Frame* block : blocks) {
      munmap(block, block_bytes());
    }
    munmap(&thread, thread_bytes());
  }
}

}  // namespace shim
