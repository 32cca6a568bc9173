#include "runtime/dispatch/thread_watch.hpp"

#include <sys/mman.h>
#include <threads.h>

#include <algorithm>
#include <cstring>
#include <shim/arch/cpu.hpp>
#include <shim/support/memory.hpp>
#include <utility>

#include "runtime/dispatch/borrowed_signal.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/open_calls.hpp"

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
  pthread_key_t key = 0;
};

Watch* watch = nullptr;  // null until a plugin asks

constexpr size_t kGuardBytes = arch::kPageBytes;
constexpr size_t kBytesBelowThread =
    kGuardBytes + WatchedThread::kAlternateStackBytes + WatchedThread::kHandlerStackBytes;

size_t mapping_bytes() { return kBytesBelowThread + sizeof(WatchedThread) + watch->state_bytes; }

WatchedThread* map_thread() {
  const Undisturbed undisturbed;
  void* memory = map_unlocked(mapping_bytes(), MAP_STACK | MAP_NORESERVE);
  if (memory == nullptr) {
    return nullptr;
  }
  mprotect(memory, kGuardBytes, PROT_NONE);
  return reinterpret_cast<WatchedThread*>(static_cast<char*>(memory) + kBytesBelowThread);
}

void unmap(WatchedThread& thread) {
  munmap(reinterpret_cast<char*>(&thread) - kBytesBelowThread, mapping_bytes());
}

void start_states(WatchedThread& thread) {
  const HostScope scope;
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
  pthread_setspecific(watch->key, &thread);
  open_thread_to_signal(thread);
  start_states(thread);
  errno = error_number;
}

void end(void* data) {
  WatchedThread& thread = *static_cast<WatchedThread*>(data);
  if (!is_own_process()) {
    return;
  }
  const HostScope scope;
  std::for_each(watch->watchers.rbegin(), watch->watchers.rend(), [&](const Watcher& watcher) {
    if (watcher.callbacks.end != nullptr && !watcher.instance->has_failed()) {
      watcher.callbacks.end(watcher.callbacks.data, thread.states() + watcher.offset);
    }
  });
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
  if (!Instance::of(host).may_set_up(service)) {
    return false;
  }
  if (watch == nullptr) {
    watch = new Watch();
  }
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
  delete std::exchange(watch, nullptr);
  forget_borrower();
  return &kThreads;
}

Redirects thread_watch_redirects() {
  Redirects redirects = signal_redirects();
  redirects.merge(onlooker_redirects());
  if (watch != nullptr) {
    redirects.insert(
        {{"pthread_create",
          {reinterpret_cast<shim_any_function>(watched_pthread_create), &real_pthread_create}},
         {"thrd_create",
          {reinterpret_cast<shim_any_function>(watched_thrd_create), &real_thrd_create}}});
  }
  return redirects;
}

void watch_threads() {
  if (watch == nullptr) {
    return;
  }
  pthread_key_create(&watch->key, end);
  take_signal();
  if (WatchedThread* thread = map_thread()) {
    begin(*thread);
  }
}

void restart_thread_watch_after_fork() {
  restart_signal_after_fork();
  if (WatchedThread* thread = watched_thread) {
    std::memset(thread->states(), 0, watch->state_bytes);
    start_states(*thread);
  }
}

}  // namespace shim
