#include "core/queue.hpp"

#include <csignal>
#include <optional>
#include <shim/support/blocked_signals.hpp>

namespace synapse {

// The program's signals are for its own threads.
Queue::Queue() {
  const shim::BlockedSignals blocked;
  thread_ = std::thread([this] { work(); });
}

Queue::~Queue() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  has_work_.notify_one();
  thread_.join();
}

Ticket Queue::submit(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  has_work_.notify_one();
  return ++submitted_;
}

Ticket Queue::last() const {
  const std::lock_guard lock(mutex_);
  return submitted_;
}

bool Queue::is_done(Ticket ticket) const {
  const std::lock_guard lock(mutex_);
  return done_ >= ticket;
}

void Queue::wait(Ticket ticket) {
  std::unique_lock lock(mutex_);
  has_progressed_.wait(lock, [&] { return done_ >= ticket; });
}

void Queue::synchronize(Ticket ticket) {
  wait(ticket);
  const std::lock_guard lock(mutex_);
  if (!failures_.empty() && failures_.front().first <= ticket) {
    const Failure first = failures_.front().second;
    std::erase_if(failures_, [ticket](const auto& failure) { return failure.first <= ticket; });
    throw Failure(first);
  }
}

void Queue::work() {
  // A custom kernel's faults still reach handlers.
  sigset_t faults;
  sigemptyset(&faults);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigaddset(&faults, fault);
  }
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);

  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock, [this] { return is_closing_ || !jobs_.empty(); });
    if (jobs_.empty()) {
      return;
    }
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::optional<Failure> failure;
    try {
      job();
    } catch (const std::exception& error) {
      failure.emplace(status_of(error), error.what());
    }
    job = nullptr;
    lock.lock();
    ++done_;
    if (failure) {
      failures_.emplace_back(done_, *failure);
    }
    has_progressed_.notify_all();
  }
}

}  // namespace synapse
