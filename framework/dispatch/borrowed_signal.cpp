#include "dispatch/borrowed_signal.hpp"

#include <shim/runtimes.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <utility>

#include "dispatch/gate.hpp"
#include "dispatch/invoke.hpp"

extern "C" [[gnu::visibility("hidden")]] void shim_call_on_stack(void* argument,
                                                                 void (*function)(void*),
                                                                 char* stack_top);
__asm__(
    ".pushsection .text\n"
    "shim_call_on_stack:\n"
    ".cfi_startproc\n"
    "push %rbp\n"
    ".cfi_adjust_cfa_offset 8\n"
    ".cfi_rel_offset %rbp, 0\n"
    "mov %rsp, %rbp\n"
    ".cfi_def_cfa_register %rbp\n"
    "mov %rdx, %rsp\n"
    "call *%rsi\n"
    "leave\n"
    ".cfi_def_cfa %rsp, 8\n"
    "ret\n"
    ".cfi_endproc\n"
    ".popsection");

namespace shim {
namespace {

// Of the three signals that are ignored by default, the one that programs hardly use.
constexpr int kSignal = SIGURG;

using Action = struct sigaction;

struct Loan {
  Instance* instance;
  shim_signal_handler handler;
  size_t smallest_stack_bytes;  // the kernel's frame, and ours until it changes stacks
  QuietMutex mutex{};           // guards the rest
  Action program_action{};
  sigset_t masks_extended{};  // the program's handlers that block the signal without knowing
};

Loan* loan = nullptr;

shim_any_function real_sigaction = nullptr;
shim_any_function real_sigaltstack = nullptr;

int set_action(int number, const Action* action, Action* old) {
  return reinterpret_cast<decltype(&set_action)>(real_sigaction)(number, action, old);
}

int set_stack(const stack_t* stack, stack_t* old) {
  return reinterpret_cast<decltype(&set_stack)>(real_sigaltstack)(stack, old);
}

bool has_signal(const sigset_t& set) { return sigismember(&set, kSignal) == 1; }

bool has_handler(const Action& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

const shim_function* open_call() {
  const Thread* thread = current.thread;
  if (thread == nullptr) {
    return nullptr;
  }
  for (const Frame* frame = thread->top; frame != &thread->base; frame = frame->outer) {
    if (!shim_is_range_api(frame->call.function->api)) {
      return frame->call.function;
    }
  }
  return nullptr;
}

// What falls due while the host blocks signals arrives as it unblocks them.
bool was_held_by_host(const WatchedThread& thread, const void* context) {
  constexpr uintptr_t kFunctionBytes = 256;
  const greg_t* registers = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  const bool follows_system_call = registers[REG_RCX] == registers[REG_RIP];
  return follows_system_call && !thread.is_changing_mask &&
         static_cast<uintptr_t>(registers[REG_RIP]) -
                 reinterpret_cast<uintptr_t>(&pthread_sigmask) <
             kFunctionBytes;
}

void interrupt(WatchedThread& thread, const siginfo_t* info, const void* context) {
  shim_interruption interruption{sizeof interruption,
                                 current.gate > kGateHeld || was_held_by_host(thread, context),
                                 info, context, nullptr};
  const HostScope scope;
  const auto handle = [](void* data) {
    auto* seen = static_cast<shim_interruption*>(data);
    seen->call = open_call();
    loan->handler.handle(loan->handler.data, seen);
  };
  shim_call_on_stack(&interruption, handle, thread.handler_stack_top());
}

// Blocks the signal in earnest once the handler has returned, and sends it again.
void keep_pending(WatchedThread& thread, siginfo_t* info, ucontext_t& context) {
  const HostScope scope;
  give_signal_back(thread);
  sigaddset(&context.uc_sigmask, kSignal);
  if (info->si_code == SI_TKILL) {
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), kSignal, info);
  } else if (syscall(SYS_rt_sigqueueinfo, getpid(), kSignal, info) != 0) {
    kill(getpid(), kSignal);  // only the main thread may pass on who sent it
  }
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

void on_signal(int /*number*/, siginfo_t* info, void* context) {
  WatchedThread* thread = watched_thread;
  if (loan->handler.owns(loan->handler.data, info)) {
    if (thread != nullptr && !loan->instance->has_failed()) {
      interrupt(*thread, info, context);
    }
  } else if (thread != nullptr && thread->is_signal_blocked && is_own_process()) {
    keep_pending(*thread, info, *static_cast<ucontext_t*>(context));
  } else {
    run_program_handler(info, *static_cast<ucontext_t*>(context));
  }
}

void install_handler() {
  const Action& program = loan->program_action;
  Action action{};
  action.sa_sigaction = on_signal;
  action.sa_flags =
      SA_SIGINFO | SA_ONSTACK | (has_handler(program) ? program.sa_flags & SA_RESTART : SA_RESTART);
  sigfillset(&action.sa_mask);
  set_action(kSignal, &action, nullptr);
}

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

Redirect redirect_to(auto* wrapper, shim_any_function& real) {
  return {reinterpret_cast<shim_any_function>(wrapper), &real};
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

// Ours stands in where the program has none, or one that no signal would fit on.
void cover_alternate_stack(WatchedThread& thread) {
  set_stack(nullptr, &thread.program_stack);
  if (thread.program_stack.ss_size < loan->smallest_stack_bytes) {
    const stack_t ours = thread.alternate_stack();
    set_stack(&ours, nullptr);
  }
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

}  // namespace

int lend_signal(Instance& instance, const shim_signal_handler& handler) {
  if (loan != nullptr) {
    return 0;
  }
  constexpr size_t kHandlerBytes = 1024;
  loan =
      new Loan{&instance, handler, static_cast<size_t>(sysconf(_SC_MINSIGSTKSZ)) + kHandlerBytes};
  return kSignal;
}

void forget_borrower() { delete std::exchange(loan, nullptr); }

Redirects signal_redirects() {
  if (loan == nullptr) {
    return {};
  }
  return {{"sigaction", redirect_to(watched_sigaction, real_sigaction)},
          {"sigaltstack", redirect_to(watched_sigaltstack, real_sigaltstack)},
          {"signal", watch_signal<SA_RESTART, 0>()},
          {"bsd_signal", watch_signal<SA_RESTART, 1>()},
          {"sysv_signal", watch_signal<SA_RESETHAND | SA_NODEFER, 0>()},
          {"__sysv_signal", watch_signal<SA_RESETHAND | SA_NODEFER, 1>()},
          {"sigprocmask", watch_mask<0>()},
          {"pthread_sigmask", watch_mask<1>()}};
}

void take_signal() {
  if (loan != nullptr) {
    set_action(kSignal, nullptr, &loan->program_action);
    install_handler();
  }
}

void open_thread_to_signal(WatchedThread& thread) {
  if (loan == nullptr) {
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
  if (!loan->instance->has_failed()) {
    shim_call_on_stack(loan->handler.data, loan->handler.give_back, thread.handler_stack_top());
  }
}

bool withdraw_alternate_stack(WatchedThread& thread) {
  stack_t stack{};
  if (loan == nullptr || set_stack(nullptr, &stack) != 0 ||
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
