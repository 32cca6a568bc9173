#include "runtime/dispatch/thread_watch.hpp"

#include <sys/mman.h>
#include <threads.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>
#include <shim/support/memory.hpp>
#include <utility>

#include "arch/signals.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/borrowed_signal.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/other_threads.hpp"

namespace shim {

__thread WatchedThread* watched_thread;

namespace {

struct Watcher {
  Instance* instance;
  shim_thread_state callbacks;
  uint32_t offset;
};

struct Watch {
  std::vector<Watcher> watchers;
  size_t state_bytes = 0;
  bool is_wanted = false;
  std::optional<pthread_key_t> key;
  std::vector<timer_t> invitations;
  QuietMutex mutex;  // guards the rest
  bool is_open = false;
  WatchedThread* started = nullptr;
};

Watch* watch = nullptr;  // null until a plugin asks, and then kept for later attaches

bool is_watch_wanted() { return watch != nullptr && watch->is_wanted; }

constexpr size_t kGuardBytes = arch::kPageBytes;
constexpr size_t kBytesBelowThread =
    kGuardBytes + WatchedThread::kAlternateStackBytes + WatchedThread::kHandlerStackBytes;

size_t mapping_bytes(size_t room) { return kBytesBelowThread + sizeof(WatchedThread) + room; }

WatchedThread* map_thread() {
  const Undisturbed undisturbed;
  constexpr size_t kRoomForLaterAttaches = 64 << 10;
  const size_t room = watch->state_bytes + (is_attached ? kRoomForLaterAttaches : 0);
  void* memory = map_unlocked(mapping_bytes(room), MAP_STACK | MAP_NORESERVE);
  if (memory == nullptr) {
    return nullptr;
  }
  mprotect(memory, kGuardBytes, PROT_NONE);
  auto* thread = reinterpret_cast<WatchedThread*>(static_cast<char*>(memory) + kBytesBelowThread);
  thread->state_room = room;
  return thread;
}

void unmap(WatchedThread& thread) {
  munmap(reinterpret_cast<char*>(&thread) - kBytesBelowThread, mapping_bytes(thread.state_room));
}

void start_states(WatchedThread& thread) {
  const HostScope scope;
  const QuietLock lock(watch->mutex);
  if (!watch->is_open || thread.is_started || thread.state_room < watch->state_bytes) {
    return;
  }
  std::memset(thread.states(), 0, watch->state_bytes);
  thread.is_started = true;
  thread.previous = nullptr;
  thread.next = std::exchange(watch->started, &thread);
  if (thread.next != nullptr) {
    thread.next->previous = &thread;
  }
  for (const Watcher& watcher : watch->watchers) {
    if (watcher.callbacks.start != nullptr && !watcher.instance->has_failed()) {
      watcher.callbacks.start(watcher.callbacks.data, thread.states() + watcher.offset);
    }
  }
  if (thread.has_given_signal_back) {
    give_signal_back(thread);
  }
}

void begin(WatchedThread& thread) {
  const int error_number = errno;
  watched_thread = &thread;
  pthread_setspecific(*watch->key, &thread);
  open_thread_to_signal(thread);
  start_states(thread);
  errno = error_number;
}

void end_watched_states(WatchedThread& thread) {
  const QuietLock lock(watch->mutex);
  if (!std::exchange(thread.is_started, false)) {
    return;
  }
  (thread.previous != nullptr ? thread.previous->next : watch->started) = thread.next;
  if (thread.next != nullptr) {
    thread.next->previous = thread.previous;
  }
  std::for_each(watch->watchers.rbegin(), watch->watchers.rend(), [&](const Watcher& watcher) {
    if (watcher.callbacks.end != nullptr && !watcher.instance->has_failed()) {
      watcher.callbacks.end(watcher.callbacks.data, thread.states() + watcher.offset);
    }
  });
}

void end(void* data) {
  WatchedThread& thread = *static_cast<WatchedThread*>(data);
  if (!is_own_process() && !has_left) {
    return;
  }
  const HostScope scope;
  end_watched_states(thread);
  watched_thread = nullptr;
  if (withdraw_alternate_stack(thread)) {
    unmap(thread);
  }
}

template <class Result>
Result run_thread(void* data) {
  WatchedThread& thread = *static_cast<WatchedThread*>(data);
  begin(thread);
  return reinterpret_cast<Result (*)(void*)>(thread.routine)(thread.argument);
}

// `create` takes a routine and its argument, and returns 0 for success.
template <class Result, class Create>
int create_thread(Result (*routine)(void*), void* argument, Create create) {
  WatchedThread* thread = is_own_process() ? map_thread() : nullptr;
  if (thread == nullptr) {
    return create(routine, argument);
  }
  thread->routine = reinterpret_cast<void (*)()>(routine);
  thread->argument = argument;
  thread->is_signal_blocked = watched_thread != nullptr && watched_thread->is_signal_blocked;
  const int failure = create(run_thread<Result>, thread);
  if (failure != 0) {
    unmap(*thread);
  }
  return failure;
}

shim_any_function real_pthread_create = nullptr;
shim_any_function real_thrd_create = nullptr;

int watched_pthread_create(pthread_t* id, const pthread_attr_t* attributes, void* (*routine)(void*),
                           void* argument) {
  return create_thread(routine, argument, [=](void* (*run)(void*), void* data) {
    return reinterpret_cast<decltype(&watched_pthread_create)>(real_pthread_create)(id, attributes,
                                                                                    run, data);
  });
}

int watched_thrd_create(thrd_t* id, thrd_start_t routine, void* argument) {
  static_assert(thrd_success == 0);
  return create_thread(routine, argument, [=](thrd_start_t run, void* data) {
    return reinterpret_cast<decltype(&watched_thrd_create)>(real_thrd_create)(id, run, data);
  });
}

bool may_set_up(const shim_host* host, const char* service) {
  if (!Instance::of(host).may_set_up_early(service)) {
    return false;
  }
  if (watch == nullptr) {
    watch = new Watch();
  }
  watch->is_wanted = true;
  return true;
}

uint32_t add_watcher(const shim_host* host, const shim_thread_state* given) {
  if (!may_set_up(host, "watch")) {
    return 0;
  }
  const auto offset = static_cast<uint32_t>(watch->state_bytes);
  watch->watchers.push_back({&Instance::of(host), copy_sized(given), offset});
  watch->state_bytes += (size_t{watch->watchers.back().callbacks.byte_size} + 15) / 16 * 16;
  return offset;
}

}  // namespace

const shim_threads* offer_thread_watch() {
  static constexpr shim_threads kThreads{
      .size = sizeof(shim_threads),
      .watch = add_watcher,
      .memory =
          [](const shim_host*) {
            return watched_thread != nullptr ? watched_thread->states() : nullptr;
          },
      .borrow_signal =
          [](const shim_host* host, const shim_signal_handler* handler) {
            return may_set_up(host, "borrow_signal")
                       ? lend_signal(Instance::of(host), copy_sized(handler))
                       : 0;
          }};
  if (watch != nullptr) {
    watch->watchers.clear();
    watch->state_bytes = 0;
    watch->is_wanted = false;
  }
  forget_borrower();
  return &kThreads;
}

Redirects thread_watch_redirects() {
  Redirects redirects = signal_redirects();
  redirects.merge(onlooker_redirects());
  if (is_watch_wanted()) {
    redirects.insert(
        {{"pthread_create",
          {reinterpret_cast<shim_any_function>(watched_pthread_create), &real_pthread_create}},
         {"thrd_create",
          {reinterpret_cast<shim_any_function>(watched_thrd_create), &real_thrd_create}}});
  }
  return redirects;
}

void open_thread_watch() {
  if (!is_watch_wanted()) {
    return;
  }
  if (!watch->key) {
    pthread_key_create(&watch->key.emplace(), end);
  }
  take_signal();
  const QuietLock lock(watch->mutex);
  watch->is_open = true;
}

void watch_threads() {
  open_thread_watch();
  if (WatchedThread* thread = is_watch_wanted() ? map_thread() : nullptr) {
    begin(*thread);
  }
}

size_t invite_threads(const std::vector<pid_t>& deaf, bool includes_caller) {
  size_t missed = 0;
  for (const pid_t thread : is_watch_wanted() ? own_threads() : std::vector<pid_t>()) {
    if (thread == libc::gettid() && !includes_caller) {
      continue;
    }
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kBorrowedSignal;
    event.sigev_value.sival_ptr = watch;
    event._sigev_un._tid = thread;
    if (timer_t timer{}; is_signal_lent() && std::ranges::count(deaf, thread) == 0 &&
                         timer_create(cpu_clock_of(thread), &event, &timer) == 0) {
      // Until it is accepted, since shim_ctl drops a signal that would cut a wait short.
      constexpr itimerspec kAtEachTick{{0, 100'000}, {0, 100'000}};
      timer_settime(timer, 0, &kAtEachTick, nullptr);
      watch->invitations.push_back(timer);
    } else {
      missed += libc::tgkill(getpid(), thread, 0) == 0 ? 1U : 0U;
    }
  }
  return missed;
}

bool accept_invitation(const siginfo_t& info, ucontext_t& context) {
  if (info.si_code != SI_TIMER || info.si_value.sival_ptr != watch) {
    return false;
  }
  const HostScope scope;
  constexpr itimerspec kNever{};
  syscall(SYS_timer_settime, info.si_timerid, 0, &kNever, nullptr);
  if (has_left || (watched_thread != nullptr && watched_thread->is_started)) {
    return true;
  }
  if (WatchedThread* thread = watched_thread != nullptr ? watched_thread : map_thread()) {
    watched_thread = thread;
    pthread_setspecific(*watch->key, thread);
    open_thread_to_signal(*thread, context);
    shim_call_on_stack(
        thread, [](void* data) { start_states(*static_cast<WatchedThread*>(data)); },
        thread->handler_stack_top());
  }
  return true;
}

void withdraw_invitations() {
  if (watch != nullptr) {
    std::ranges::for_each(std::exchange(watch->invitations, {}), timer_delete);
  }
}

void end_thread_watch() {
  if (watch != nullptr) {
    const QuietLock lock(watch->mutex);
    watch->is_open = false;
    while (watch->started != nullptr) {
      end_watched_states(*watch->started);
    }
  }
}

void restart_thread_watch_after_fork() {
  restart_signal_after_fork();
  if (watch == nullptr) {
    return;
  }
  watch->mutex.reset_after_fork();
  watch->invitations.clear();
  watch->started = nullptr;
  watch->is_open = watch->is_open && !has_left;
  if (WatchedThread* thread = watched_thread) {
    thread->is_started = false;
    start_states(*thread);
  } else if (is_attached && watch->is_open) {
    invite_threads({}, true);
  }
}

}  // namespace shim
