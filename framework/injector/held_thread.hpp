// A thread of another process that is stopped, and will go on as if it had not been.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "injector/system_calls.hpp"

namespace shim::injector {

class HeldThread {
 public:
  // Throws an Error if it may not be traced.
  HeldThread(pid_t id, const Memory& memory);
  HeldThread(const HeldThread&) = delete;
  HeldThread& operator=(const HeldThread&) = delete;
  ~HeldThread();

  pid_t id() const { return id_; }

  // False if it has ended, or has a signal to take first. Nothing else may then be done with it.
  bool is_held() const { return is_stopped_ && owed_signal_ == 0 && !is_group_stopped_; }

  // The call that it was waiting in, if any.
  arch::SystemCall waiting_call() const;

  // Lets it run until it comes there, or for a short time. False if it has not moved.
  bool run_to(uintptr_t address);

  // From now on it takes no signal, and all its registers will be put back. Throws an Error.
  void borrow();

  // These two after `borrow`. `instruction` is any that makes a system call.
  int64_t make_call(uintptr_t instruction, const arch::SystemCall& call);
  // Writes the errand to `place`, and returns when the thread has done its part.
  void send_on(arch::Errand& errand, uintptr_t code, uintptr_t place);

 private:
  using Clock = std::chrono::steady_clock;

  // False if `gives_up` says so first, or the thread has ended.
  bool await_stop(const std::function<bool()>& gives_up = nullptr);
  void resume(int request);
  void interrupt();
  void take_stock();
  void mend_call();
  void drop_sampling_signal();

  pid_t id_;
  const Memory& memory_;
  arch::TracedRegisters registers_;
  std::optional<uint64_t> signal_mask_;  // the program's, while the thread is borrowed
  bool is_traced_ = false;
  bool is_stopped_ = false;
  bool is_group_stopped_ = false;
  bool is_at_call_ = false;
  int owed_signal_ = 0;
};

}  // namespace shim::injector
