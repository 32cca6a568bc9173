#include "runtime/dispatch/borrowed_signal.hpp"

#include <shim/runtimes.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <shim/support/libc.hpp>
#include <utility>

#include "arch/signals.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/blind_spots.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/signal_loan.hpp"

namespace shim {
namespace {

using namespace signal_loan;

const shim_function* open_call() {
  const Thread* thread = current.thread;
  if (thread == nullptr) {
    return nullptr;
  }
  for (const Frame* frame = thread->top; frame != &thread->base; frame = frame->outer) {
    if (!shim_is_range(frame->call.function)) {
      // The program's own function is in the sample's stack.
      return (shim_traits_of(frame->call.function) & SHIM_TRAIT_FRAME) == 0 ? frame->call.function
                                                                            : nullptr;
    }
  }
  return nullptr;
}

// What falls due while the host blocks signals arrives as it unblocks them.
bool was_held_by_host(const WatchedThread& thread, const void* context) {
  constexpr uintptr_t kFunctionBytes = 256;
  return !thread.is_changing_mask &&
         arch::end_of_interrupted_system_call(*static_cast<const ucontext_t*>(context)) -
                 reinterpret_cast<uintptr_t>(&pthread_sigmask) <
             kFunctionBytes;
}

void interrupt(WatchedThread& thread, const siginfo_t* info, const void* context) {
  // A program that makes no call finds the edge of a window only here.
  if (is_behind_run() && current.gate <= kGateOpen && is_own_process()) {
    shim_call_on_stack(
        nullptr, [](void*) { Runtime::get().windows().catch_up(); }, thread.handler_stack_top());
  }
  shim_interruption interruption{sizeof interruption,
                                 current.gate > kGateHeld || was_held_by_host(thread, context),
                                 info, context, nullptr};
  const CostScope cost;
  const HostScope scope;
  const auto handle = [](void* data) {
    auto* seen = static_cast<shim_interruption*>(data);
    seen->call = open_call();
    loan->handler.handle(loan->handler.data, seen);
  };
  shim_call_on_stack(&interruption, handle, thread.handler_stack_top());
}

bool is_marked(const siginfo_t& info) {
  return info.si_code == SI_QUEUE && info.si_value.sival_ptr == loan;
}

bool is_borrowers(const siginfo_t& info) { return loan->handler.owns(loan->handler.data, &info); }

void make_as_of_pthread_kill(siginfo_t& info) {
  info.si_code = SI_TKILL;
  info.si_pid = getpid();
  info.si_uid = getuid();
}

bool take_pending(siginfo_t& info) {
  constexpr uint64_t kSet = uint64_t{1} << (kSignal - 1);
  constexpr timespec kNoTime{};
  return syscall(SYS_rt_sigtimedwait, &kSet, &info, &kNoTime, sizeof kSet) == kSignal;
}

void send_again(const siginfo_t& info) {
  if (info.si_code == SI_TKILL) {
    syscall(SYS_rt_tgsigqueueinfo, getpid(), libc::gettid(), kSignal, &info);
  } else if (syscall(SYS_rt_sigqueueinfo, getpid(), kSignal, &info) != 0) {
    kill(getpid(), kSignal);  // only the main thread may pass on who sent it
  }
}

// One of the borrower's may have fallen due before its clocks stopped. The program would take it
// for its own, or lose its own behind it.
void leave_only_programs_pending(void* first) {
  std::array<siginfo_t, 3> kept{
      *static_cast<siginfo_t*>(first)};  // then the thread's, and the process's
  size_t count = 1;
  while (count < kept.size() && take_pending(kept[count])) {
    count += is_marked(kept[count]) || is_borrowers(kept[count]) ? 0U : 1U;
  }
  std::for_each_n(kept.begin(), count, send_again);
  if (is_owed.exchange(false)) {
    make_as_of_pthread_kill(kept[0]);
    send_again(kept[0]);
  }
}

// Blocks the signal in earnest once the handler has returned, and sends it again.
void keep_pending(WatchedThread& thread, siginfo_t* info, ucontext_t& context) {
  const HostScope scope;
  give_signal_back(thread);
  sigaddset(&context.uc_sigmask, kSignal);
  shim_call_on_stack(info, leave_only_programs_pending, thread.handler_stack_top());
}

[[gnu::noinline]] void run_program_handler(siginfo_t* info, ucontext_t& context) {
  Action action{};
  {
    const QuietLock lock(loan->mutex);
    action = loan->program_action;
    if ((static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0) {
      loan->program_action.sa_handler = SIG_DFL;
    }
  }
  if (!has_handler(action)) {
    return;
  }
  action.sa_mask.__val[0] |= context.uc_sigmask.__val[0];  // the kernel stores only this word
  if ((action.sa_flags & SA_NODEFER) == 0) {
    sigaddset(&action.sa_mask, kSignal);
  }
  pthread_sigmask(SIG_SETMASK, &action.sa_mask, nullptr);
  action.sa_sigaction(kSignal, info, &context);  // one without SA_SIGINFO ignores the rest
}

// Go unblocks signals by system calls, so what we know of its masks is out of date.
void pass_to_program(siginfo_t* info, ucontext_t& context) {
  if (WatchedThread* thread = watched_thread;
      thread != nullptr && thread->is_signal_blocked && !has_go_runtime && is_own_process()) {
    keep_pending(*thread, info, context);
  } else {
    run_program_handler(info, context);
  }
}

void on_signal(int /*number*/, siginfo_t* info, void* raw_context) {
  auto& context = *static_cast<ucontext_t*>(raw_context);
  if (accept_invitation(*info, context)) {
    return;
  }
  if (!is_marked(*info) && !is_borrowers(*info)) {
    pass_to_program(info, context);
    return;
  }
  if (!is_marked(*info) && watched_thread != nullptr && watched_thread->is_started && !has_left &&
      !loan->instance->has_failed()) {
    interrupt(*watched_thread, info, &context);
  }
  // Go sends its own by system calls, and takes no harm from one too many.
  if (is_owed.exchange(false) || has_go_runtime) {
    make_as_of_pthread_kill(*info);
    pass_to_program(info, context);
  }
}

}  // namespace

void signal_loan::install_handler() {
  const Action& program = loan->program_action;
  Action action{};
  action.sa_sigaction = on_signal;
  action.sa_flags =
      SA_SIGINFO | SA_ONSTACK | (has_handler(program) ? program.sa_flags & SA_RESTART : SA_RESTART);
  sigfillset(&action.sa_mask);
  set_action(kSignal, &action, nullptr);
}

void signal_loan::cover_alternate_stack(WatchedThread& thread) {
  set_stack(nullptr, &thread.program_stack);
  if (thread.program_stack.ss_size < loan->smallest_stack_bytes) {
    const stack_t ours = thread.alternate_stack();
    set_stack(&ours, nullptr);
  }
}

int lend_signal(Instance& instance, const shim_signal_handler& handler) {
  if (is_signal_lent()) {
    return 0;
  }
  constexpr size_t kHandlerBytes = 1024;
  if (loan == nullptr) {
    loan = new Loan{nullptr, {}, libc::signal_frame_bytes() + kHandlerBytes};
  }
  loan->handler = handler;
  loan->instance = &instance;
  return kSignal;
}

bool is_signal_lent() { return loan != nullptr && loan->instance != nullptr; }

void forget_borrower() {
  if (loan != nullptr) {
    loan->handler.owns = [](void*, const siginfo_t*) { return false; };
    loan->instance = nullptr;
  }
}

void take_signal() {
  if (Action found{}; is_signal_lent() && set_action(kSignal, nullptr, &found) == 0) {
    loan->program_action = found.sa_sigaction != on_signal ? found : loan->program_action;
    install_handler();
  }
}

void return_signal() {
  if (Action found{}; is_signal_lent() && set_action(kSignal, nullptr, &found) == 0 &&
                      found.sa_sigaction == on_signal) {
    set_action(kSignal, &loan->program_action, nullptr);
  }
}

void open_thread_to_signal(WatchedThread& thread, ucontext_t& context) {
  thread.is_signal_blocked = thread.has_given_signal_back = false;
  if (context.uc_stack.ss_sp != thread.alternate_stack().ss_sp) {
    thread.program_stack = context.uc_stack;
    if (thread.program_stack.ss_size < loan->smallest_stack_bytes) {
      context.uc_stack = thread.alternate_stack();
    }
  }
}

void open_thread_to_signal(WatchedThread& thread) {
  if (!is_signal_lent()) {
    return;
  }
  cover_alternate_stack(thread);
  sigset_t set{};
  sigset_t before{};
  sigaddset(&set, kSignal);
  pthread_sigmask(SIG_UNBLOCK, &set, &before);
  thread.is_signal_blocked |= has_signal(before);
}

void give_signal_back(WatchedThread& thread) {
  thread.is_signal_blocked = false;
  thread.has_given_signal_back = true;
  if (thread.is_started && is_signal_lent() && !loan->instance->has_failed()) {
    shim_call_on_stack(loan->handler.data, loan->handler.give_back, thread.handler_stack_top());
  }
}

bool withdraw_alternate_stack(WatchedThread& thread) {
  stack_t stack{};
  if (real_sigaltstack == nullptr || set_stack(nullptr, &stack) != 0 ||
      stack.ss_sp != thread.alternate_stack().ss_sp) {
    return true;
  }
  stack.ss_flags = SS_DISABLE;
  return set_stack(&stack, nullptr) == 0;
}

void restart_signal_after_fork() {
  if (loan != nullptr) {
    loan->mutex.reset_after_fork();
  }
}

}  // namespace shim
