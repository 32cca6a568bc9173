#include "runtime/dispatch/walk.hpp"

#include <alloca.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "arch/frames.hpp"
#include "runtime/dispatch/call_attributes.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/steps.hpp"

namespace shim {
namespace {

constexpr uint32_t kFlagsOfPass = SHIM_CALL_ANSWERED | SHIM_CALL_UNFINISHED | SHIM_CALL_HAS_FLOW;

void* va_list_of(const shim_call& call) {
  for (const shim_field& param : std::span(call.function->params, call.function->param_count)) {
    if ((param.flags & SHIM_FIELD_VA_LIST) != 0) {
      return *static_cast<void**>(shim_arg(&call, &param));
    }
  }
  return nullptr;
}

}  // namespace

// What one wrap hook has done with its call, and what each of its passes begins with.
struct Passes {
  bool is_hook_running;
  uintptr_t pass_address;  // on the stack, of the pass that is running; or 0
  bool has_any;
  int error_number;
  uint32_t flags;
  uint32_t attribute_count;
  CallMemory::Mark memory_mark;
  void* list_address;  // of the call's va_list, which a pass uses up
  std::array<char, sizeof(va_list)> list;
};

class Walk {
 public:
  static void run(Frame& frame, bool is_timed, Borrower borrower) {
    const Chain& chain = *frame.chain;
    Walk walk(frame, borrower, static_cast<char*>(alloca(chain.kept_bytes + 1)),
              static_cast<Passes*>(alloca(chain.length * sizeof(Passes))));
    if (borrower != Borrower::kNone) {
      walk.detach();
      frame.memory_mark = walk.memory_.mark();
    } else if (is_timed) {
      current.untimed_calls = 0;
      walk.watch_.emplace();
    }
    walk.run_from(0);
    if (!walk.is_detached()) {
      pop_frame(walk.thread_, frame);
      if (walk.watch_) {
        walk.watch_->charge_as_sample();
      }
      walk.open_gate();
    } else if (frame.token == walk.token_) {
      frame.walk = nullptr;  // see Threads::are_needed
    }
  }

  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;

  // Nothing else knows of a detached call, so this also ends one that an exception leaves.
  ~Walk() {
    if (is_detached() && current.gate == kGateHeld) {
      if (borrower_ != Borrower::kNone) {
        memory_.release(frame_.memory_mark);
      }
      open_gate();
    }
  }

  bool may_proceed(uint32_t index) const { return passes_[index].is_hook_running; }

  void proceed(uint32_t index) {
    begin_pass(index);
    passes_[index].pass_address = arch::stack_pointer();
    const auto end = [this, index](Passes* /*passes*/) { end_pass(index); };
    const std::unique_ptr<Passes, decltype(end)> pass(passes_ + index, end);
    run_from(index + 1);
    pass->pass_address = 0;
  }

  void land_at(uintptr_t address) {
    const std::span all(passes_, chain_.length);
    const auto left = std::ranges::find_if(all, [address](const Passes& passes) {
      return passes.pass_address != 0 && passes.pass_address < address;
    });
    if (left != all.end()) {
      std::fill(left + 1, all.end(), Passes{});
      end_pass(static_cast<uint32_t>(left - all.begin()));
    }
  }

 private:
  Walk(Frame& frame, Borrower borrower, char* kept, Passes* passes)
      : frame_(frame), borrower_(borrower), kept_(kept), passes_(passes) {
    std::uninitialized_fill_n(passes, chain_.length, Passes{});
    frame.walk = this;
  }

  // From now on the call is in no stack of this process's calls, and only wrap hooks see it.
  void detach() {
    if (borrower_ == Borrower::kSignalHandler) {
      // Another handler's jump could not open the gate again.
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, &outside_signals_.emplace());
      outside_running_ = *thread_.running;
    }
    outside_gate_ = current.gate;
    set_gate(kGateHeld);
    watch_.reset();
  }
  bool is_detached() const { return outside_gate_.has_value(); }

  bool sees_call(const Link& link) const {
    return !is_detached() || (borrower_ == Borrower::kSignalHandler ? link.reenters : link.wraps);
  }

  void open_gate() {
    if (is_detached()) {
      *thread_.running = outside_running_;
      errno = frame_.call.error_number;
      release_gate(*outside_gate_);
      if (outside_signals_) {
        pthread_sigmask(SIG_SETMASK, &*outside_signals_, nullptr);
      }
    } else {
      return_to_program(thread_, frame_.call.error_number);
    }
  }

  bool is_open_in_thread() const {
    if (current.thread != &thread_ || !has_own_memory()) {
      return false;
    }
    const Frame* frame = thread_.top;
    while (frame != &thread_.base && frame != &frame_) {
      frame = frame->outer;
    }
    return frame->token == token_;
  }

  // The real function may have forked, or have left callbacks' calls open. It may also have
  // returned on another thread, so errno's address must not be remembered.
  [[gnu::noinline]] void close_gate() {
    frame_.call.error_number = errno;
    if (is_detached() || !is_open_in_thread()) {
      detach();
      return;
    }
    set_gate(token_);
    if (watch_) {
      watch_->resume();
    }
    if (thread_.top != &frame_) {
      abandon_frames_above(thread_, frame_);
    }
  }

  void call_real() {
    if (watch_) {
      watch_->pause();
    }
    open_gate();
    chain_.call_real(args_, result_);
    close_gate();
  }

  void run_exits_down_to(uint32_t first, char* kept) {
    // Counted down afterwards, so that a signal handler's jump finds no exit forgotten.
    for (; frame_.exits_owed > first; --frame_.exits_owed) {
      const uint32_t index = frame_.exits_owed - 1;
      if (sees_call(chain_.links()[index])) {
        exit_link(*thread_.running, frame_, chain_, index, kept);
      }
    }
  }

  void restore_arguments(const Link& link) {
    std::copy_n(kept_ + link.kept_offset, link.kept_bytes, static_cast<char*>(args_));
  }

  // Returns whether the call goes no further in.
  bool enter_wrap(uint32_t index) {
    const Link& link = chain_.links()[index];
    Passes& passes = passes_[index] = {};
    passes.is_hook_running = true;
    keep_arguments(link, args_, kept_);
    const bool is_answered = enter_link(*thread_.running, frame_, chain_, index);
    passes.is_hook_running = false;
    frame_.call.flags &= ~uint32_t{SHIM_CALL_UNFINISHED};
    const bool has_failed = __atomic_load_n(&link.enter, __ATOMIC_RELAXED) == no_hook;
    if (!passes.has_any && !has_failed) {
      frame_.call.flags |= SHIM_CALL_ANSWERED;
    } else if (!passes.has_any) {
      restore_arguments(link);  // it may have changed some and not the others
    }
    return passes.has_any || !has_failed || is_answered;
  }

  void run_from(uint32_t first) {
    bool is_over = false;
    uint32_t index = first;
    for (; index < chain_.length && !is_over; ++index) {
      const Link& link = chain_.links()[index];
      if (sees_call(link)) {
        is_over =
            link.wraps ? enter_wrap(index) : enter_link(*thread_.running, frame_, chain_, index);
      }
      keep_arguments(link, args_, kept_);
    }
    frame_.exits_owed = index;
    if (!is_over) {
      call_real();
    }
    run_exits_down_to(first, kept_);
  }

  void begin_pass(uint32_t index) {
    Passes& passes = passes_[index];
    shim_call& call = frame_.call;
    if (!std::exchange(passes.has_any, true)) {
      passes.error_number = call.error_number;
      passes.flags = call.flags & SHIM_CALL_HAS_FLOW;
      passes.attribute_count = is_detached() ? 0 : count_attributes(call);
      if ((passes.list_address = va_list_of(call)) != nullptr) {
        std::memcpy(passes.list.data(), passes.list_address, passes.list.size());
      }
    } else {
      call.error_number = passes.error_number;
      if (!is_detached()) {
        rewind_attributes(call, passes.attribute_count);
      }
      if (passes.list_address != nullptr) {
        std::memcpy(passes.list_address, passes.list.data(), passes.list.size());
      }
    }
    call.flags = (call.flags & ~kFlagsOfPass) | passes.flags;
    std::memset(result_, 0, call.function->result->byte_size);
    keep_arguments(chain_.links()[index], args_, kept_);
    passes.memory_mark = memory_.mark();
  }

  // Gives the call back to the wrap hook, however the pass has ended.
  void end_pass(uint32_t index) {
    const Link& link = chain_.links()[index];
    shim_call& call = frame_.call;
    if (std::exchange(passes_[index].pass_address, 0) != 0) {
      if (current.gate <= kGateOpen || current.gate == outside_gate_) {
        close_gate();
      } else if (thread_.running->instance != 0) {
        frame_.exits_owed = thread_.running->exits_owed;
      }
      call.args = call.result = nullptr;
      call.flags |= SHIM_CALL_UNFINISHED;
      run_exits_down_to(index + 1, nullptr);
    }
    call.args = args_;
    call.result = result_;
    restore_arguments(link);
    if ((call.flags & kHasMemory) != 0) {
      memory_.release(passes_[index].memory_mark);
    }
    *thread_.running = link.running_enter;
  }

  Frame& frame_;
  Borrower borrower_;
  char* kept_;
  Passes* passes_;  // one for each link
  Thread& thread_ = *frame_.thread;
  CallMemory& memory_ = borrower_ == Borrower::kNone ? thread_.memory : thread_.memory_aside;
  const Chain& chain_ = *frame_.chain;
  void* args_ = frame_.call.args;
  void* result_ = frame_.call.result;
  uintptr_t token_ = frame_.token;
  std::optional<Stopwatch> watch_;
  // What the real function and the caller find, once it is detached.
  std::optional<uintptr_t> outside_gate_;
  std::optional<sigset_t> outside_signals_;
  capture::RunningHook outside_running_{};
};

void walk_chain(Frame& frame, bool is_timed) { Walk::run(frame, is_timed, Borrower::kNone); }

void walk_aside(Borrower borrower, Thread& thread, const Chain& chain, void* args, void* result) {
  // Such a call sees only wrap hooks, and so not the starter of Chains::admit_late.
  const uintptr_t gate = hold_gate();
  thread.home->start_new_states(thread);
  release_gate(gate);
  Frame& frame = *new (alloca(sizeof(Frame) + chain.length * sizeof(shim_slot))) Frame{};
  prepare_frame(frame, thread, thread.outermost()->call.thread_memory);
  begin_call(frame, chain, args, result, errno, 0);
  frame.call.flags = kHasMemory;
  frame.call.allocate = [](shim_call* call, size_t bytes) {
    return reinterpret_cast<Frame*>(call)->thread->memory_aside.allocate(bytes);
  };
  Walk::run(frame, false, borrower);
}

void end_passes_below(Thread& thread, uintptr_t address) {
  const Frame* frame = thread.top;
  while (frame != &thread.base && frame->token >= kCallbackToken) {
    frame = frame->outer;
  }
  if (frame != &thread.base && frame->chain->has_wraps) {
    frame->walk->land_at(address);
  }
}

void proceed(shim_call* call, shim_slot* slot) {
  Frame& frame = *reinterpret_cast<Frame*>(call);
  const auto index = static_cast<size_t>(slot - frame.slots());
  const uint16_t running = frame.thread->running->instance;
  if (index < frame.chain->length && frame.chain->links()[index].wraps &&
      frame.walk->may_proceed(static_cast<uint32_t>(index))) {
    frame.walk->proceed(static_cast<uint32_t>(index));
  } else if (running != 0) {
    Runtime::get().instances().at(running - 1).fail("it called proceed outside a hook that wraps");
  }
}

}  // namespace shim
