// Shows the program the signal actions, masks and stacks that it would have without the loan.
#include "runtime/dispatch/borrowed_signal.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/signal_loan.hpp"

namespace shim {
namespace {

using namespace signal_loan;

// A child of vfork shares our memory, so it must leave no trace here.
int exchange_program_action(const Action* action, Action* old) {
  const Action previous = loan->program_action;
  if (action != nullptr && !is_own_process()) {
    set_action(kSignal, action, nullptr);
  } else if (action != nullptr) {
    loan->program_action = *action;
    install_handler();
  }
  if (old != nullptr) {
    *old = previous;
  }
  return 0;
}

// A program's alternate stack may have room for only one signal, so its handlers hold ours off.
int exchange_other_action(int number, const Action* given, Action* old) {
  Action action = given != nullptr ? *given : Action{};
  const bool extends = (action.sa_flags & SA_ONSTACK) != 0 && !has_signal(action.sa_mask);
  if (extends) {
    sigaddset(&action.sa_mask, kSignal);
  }
  if (set_action(number, given != nullptr ? &action : nullptr, old) != 0) {
    return -1;
  }
  if (old != nullptr && sigismember(&loan->masks_extended, number) == 1) {
    sigdelset(&old->sa_mask, kSignal);
  }
  if (given != nullptr && is_own_process()) {
    (extends ? sigaddset : sigdelset)(&loan->masks_extended, number);
  }
  return 0;
}

int watched_sigaction(int number, const Action* action, Action* old) {
  if (number != kSignal) {
    return exchange_other_action(number, action, old);
  }
  const QuietLock lock(loan->mutex);
  return exchange_program_action(action, old);
}

template <unsigned Flags, int Index>
Redirect watch_signal() {
  using Signal = sighandler_t (*)(int, sighandler_t);
  static shim_any_function real = nullptr;
  const Signal watched = [](int number, sighandler_t handler) {
    if (number != kSignal || handler == SIG_ERR) {
      return reinterpret_cast<Signal>(real)(number, handler);
    }
    Action action{};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(Flags);
    watched_sigaction(number, &action, &action);
    return action.sa_handler;
  };
  return redirect_to(watched, real);
}

using SetMask = int (*)(int, const sigset_t*, sigset_t*);

int change_mask(SetMask set_mask, int how, const sigset_t* given, sigset_t* old) {
  WatchedThread* thread = watched_thread;
  if (thread == nullptr || thread->has_given_signal_back || current.gate > kGateOpen) {
    return set_mask(how, given, old);
  }
  const bool was_blocked = thread->is_signal_blocked;
  bool is_blocked = was_blocked;
  sigset_t set{};
  if (given != nullptr) {
    set.__val[0] = given->__val[0];
    is_blocked = has_signal(set) ? how != SIG_UNBLOCK : was_blocked && how != SIG_SETMASK;
    if (how != SIG_UNBLOCK) {
      sigdelset(&set, kSignal);
    }
  }
  sigset_t before{};
  thread->is_changing_mask = true;
  const int failure = set_mask(how, given != nullptr ? &set : nullptr, &before);
  thread->is_changing_mask = false;
  if (failure != 0) {
    return failure;
  }
  // Where it was blocked in earnest, a handler is running, whose changes end with it.
  if (is_blocked != was_blocked && !has_signal(before) && is_own_process()) {
    thread->is_signal_blocked = is_blocked;
  }
  if (was_blocked) {
    sigaddset(&before, kSignal);
  }
  if (old != nullptr) {
    old->__val[0] = before.__val[0];
  }
  return 0;
}

template <int Index>
Redirect watch_mask() {
  static shim_any_function real = nullptr;
  const SetMask watched = [](int how, const sigset_t* set, sigset_t* old) {
    return change_mask(reinterpret_cast<SetMask>(real), how, set, old);
  };
  return redirect_to(watched, real);
}

int watched_sigaltstack(const stack_t* stack, stack_t* old) {
  WatchedThread* thread = watched_thread;
  if (thread == nullptr) {
    return set_stack(stack, old);
  }
  stack_t before{};
  int error_number = 0;
  {
    const Undisturbed undisturbed;
    error_number = set_stack(stack, &before) == 0 ? 0 : errno;
    if (before.ss_sp == thread->alternate_stack().ss_sp) {
      before = thread->program_stack;
    }
    if (error_number == 0 && stack != nullptr && is_own_process()) {
      cover_alternate_stack(*thread);
    }
  }
  if (error_number != 0) {
    errno = error_number;
    return -1;
  }
  if (old != nullptr) {
    *old = before;
  }
  return 0;
}

template <int Index>
Redirect watch_pthread_kill() {
  using Kill = int (*)(pthread_t, int);
  static shim_any_function real = nullptr;
  const Kill watched = [](pthread_t thread, int number) {
    if (number == kSignal) {
      // Every thread has its variable at the same distance from its id.
      *reinterpret_cast<std::atomic<bool>*>(reinterpret_cast<uintptr_t>(&is_owed) - pthread_self() +
                                            thread) = true;
      if (pthread_sigqueue(thread, number, {.sival_ptr = loan}) == 0) {
        return 0;
      }
    }
    return reinterpret_cast<Kill>(real)(thread, number);
  };
  return redirect_to(watched, real);
}

}  // namespace

Redirects signal_redirects() {
  if (!is_signal_lent()) {
    return {};
  }
  return {{"sigaction", redirect_to(watched_sigaction, real_sigaction)},
          {"sigaltstack", redirect_to(watched_sigaltstack, real_sigaltstack)},
          {"pthread_kill", in_both_versions<watch_pthread_kill<0>, watch_pthread_kill<1>>()},
          {"signal", watch_signal<SA_RESTART, 0>()},
          {"bsd_signal", watch_signal<SA_RESTART, 1>()},
          {"sysv_signal", watch_signal<SA_RESETHAND | SA_NODEFER, 0>()},
          {"__sysv_signal", watch_signal<SA_RESETHAND | SA_NODEFER, 1>()},
          {"sigprocmask", watch_mask<0>()},
          {"pthread_sigmask", watch_mask<1>()}};
}

}  // namespace shim
