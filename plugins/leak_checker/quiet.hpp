// Keeping threads and signal handlers away from data that is half changed.
#pragma once

#include <pthread.h>

#include <csignal>

namespace leak_checker {

class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t previous_{};
};

// It knows its owner, since a signal handler may exit or jump while its thread holds it.
class OwnedMutex {
 public:
  // False if this thread holds it already.
  bool lock() {
    constexpr int kSpins = 40;  // it is held for less time than a sleep takes
    for (int spin = 0; spin < kSpins; ++spin) {
      if (pthread_mutex_trylock(&mutex_) == 0) {
        return true;
      }
      for (int pause = 0; pause <= spin; ++pause) {
        __builtin_ia32_pause();
      }
    }
    return pthread_mutex_lock(&mutex_) == 0;
  }

  // Does nothing unless this thread holds it.
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
};

class Lock {
 public:
  explicit Lock(OwnedMutex& mutex) : mutex_(mutex), is_taken_(mutex.lock()) {}
  ~Lock() {
    if (is_taken_) {
      mutex_.unlock();
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  // If not, the caller has interrupted its own thread's change.
  bool is_taken() const { return is_taken_; }

 private:
  OwnedMutex& mutex_;
  bool is_taken_;
};

}  // namespace leak_checker
