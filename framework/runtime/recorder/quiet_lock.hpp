// Locking that is safe inside somebody else's program.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <csignal>

namespace shim {

// Recursive. It is only ever held with signals blocked, so a signal handler may take it too.
class QuietMutex {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  bool try_lock() { return pthread_mutex_trylock(&mutex_) == 0; }
  void unlock() { pthread_mutex_unlock(&mutex_); }
  void reset_after_fork() { *this = QuietMutex(); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
};

// While it lives the thread takes no signal and cannot be cancelled. It restores errno.
class Undisturbed {
 public:
  Undisturbed() {
    if (!is_nested_) {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, &mask_);
      pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
      is_active = true;
    }
  }
  // Restoring the state may start an asynchronous cancellation.
  ~Undisturbed() noexcept(false) {
    if (!is_nested_) {
      is_active = false;
      pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
      pthread_setcancelstate(cancel_state_, nullptr);
    }
    errno = error_number_;
  }
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;

 private:
  __attribute__((tls_model("initial-exec"))) static inline thread_local bool is_active = false;

  int error_number_ = errno;
  bool is_nested_ = is_active;
  sigset_t mask_{};
  int cancel_state_ = 0;
};

class QuietLock {
 public:
  explicit QuietLock(QuietMutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  ~QuietLock() noexcept(false) { mutex_.unlock(); }
  QuietLock(const QuietLock&) = delete;
  QuietLock& operator=(const QuietLock&) = delete;

 private:
  Undisturbed undisturbed_;
  QuietMutex& mutex_;
};

}  // namespace shim
