// What the runtime does around a fork.
#include <utility>

#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/thread_watch.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

// Holds off the forking thread's signals from just before a fork until just after it.
using ForkScope = std::array<char, sizeof(Undisturbed)>;
alignas(Undisturbed) thread_local ForkScope fork_scope;

void end_fork_scope() { std::launder(reinterpret_cast<Undisturbed*>(&fork_scope))->~Undisturbed(); }

}  // namespace

void Runtime::watch_forks() {
  static bool is_watching = false;
  if (std::exchange(is_watching, true)) {
    return;
  }
  // The locks are taken so that the child gets whole chains and definitions.
  const auto before = [] {
    new (&fork_scope) Undisturbed();
    if (live_ != nullptr) {
      get().mutex_.lock();
      get().recorder_.mutex().lock();
    }
  };
  const auto in_parent = [] {
    if (live_ != nullptr) {
      get().recorder_.mutex().unlock();
      get().mutex_.unlock();
      tell_onlooker_of_fork();
    }
    end_fork_scope();
  };
  const auto in_child = [] {
    if (live_ != nullptr) {
      get().restart_in_child();
    }
    end_fork_scope();
  };
  pthread_atfork(before, in_parent, in_child);
}

void Runtime::restart_in_child() {
  const bool is_in_hook = current.gate > kGateOpen || Threads::is_within_wrap();
  const HostScope scope;
  mutex_.reset_after_fork();
  if (!admits_forked_child()) {
    recorder_.mutex().reset_after_fork();
    threads_.restart_after_fork();
    close();
    restart_thread_watch_after_fork();
    return;
  }
  recorder_.restart_after_fork(is_in_hook);
  stacks::begin_capture();
  threads_.restart_after_fork();
  claim_process();
  windows_->restart_after_fork();
  claim_all_bytes(has_all_bytes_);
  restart_kernel_bytes();
  restart_onlooker_after_fork();
  for (Instance& instance : instances()) {
    instance.notify(&shim_plugin::after_fork);
  }
  restart_thread_watch_after_fork();
}

}  // namespace shim
