#include "capture/reader/crew.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <shim/ranges.hpp>
#include <utility>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace shim {
namespace {

size_t chosen_cores = 0;

}  // namespace

void Crew::run(size_t count, const std::function<void(size_t)>& job) {
  job_ = &job;
  failures_.assign(count, nullptr);
  next_job_ = ended_jobs_ = 0;

  // Signals from outside stay with the threads that expect them.
  sigset_t outside;
  sigset_t before;
  sigfillset(&outside);
  for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGPROF}) {
    sigdelset(&outside, own);
  }
  pthread_sigmask(SIG_BLOCK, &outside, &before);
  const auto start = [](void* crew) -> void* { return static_cast<Crew*>(crew)->work(), nullptr; };
  std::vector<pthread_t> threads;
  // Where a limit refuses a thread, the others do its jobs.
  for (pthread_t thread{};
       threads.size() + 1 < threads_ && pthread_create(&thread, nullptr, start, this) == 0;) {
    threads.push_back(thread);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  work();
  for (const pthread_t thread : threads) {
    pthread_join(thread, nullptr);
  }
  for (const std::exception_ptr& failure : failures_) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

void Crew::work() {
  std::unique_lock lock(mutex_);
  while (next_job_ < failures_.size()) {
    const size_t number = next_job_++;
    lock.unlock();
    try {
      (*job_)(number);
    } catch (const std::exception&) {
      failures_[number] = std::current_exception();
    }
    lock.lock();
    ++ended_jobs_;
  }
  changed_.notify_all();
  for (++helpers_; ended_jobs_ < failures_.size();) {
    if (const auto found = std::ranges::find_if(aheads_, &Ahead::has_step);
        found != aheads_.end()) {
      (*found)->do_step(lock);
    } else {
      changed_.wait(lock);
    }
  }
  --helpers_;
}

Crew::Ahead::Ahead(Crew& crew, size_t count, std::function<void(size_t, size_t)> step)
    : crew_(crew), count_(count), step_(std::move(step)) {
  for (size_t slot = kSlots; slot-- > 0;) {
    free_slots_.push_back(slot);
  }
  const std::lock_guard lock(crew_.mutex_);
  crew_.aheads_.push_back(this);
}

Crew::Ahead::~Ahead() {
  std::unique_lock lock(crew_.mutex_);
  std::erase(crew_.aheads_, this);
  crew_.changed_.wait(lock, [this] { return std::ranges::all_of(begun_, &Begun::is_done); });
}

// The jobs share the helpers, so that results take memory by the thread and not by its square.
bool Crew::Ahead::has_step() const {
  const size_t room = 1 + (3 * crew_.helpers_ + crew_.aheads_.size() - 1) / crew_.aheads_.size();
  return next_ < count_ && begun_.size() < std::min(room, kSlots);
}

void Crew::Ahead::do_step(std::unique_lock<std::mutex>& lock) {
  const size_t number = next_++;
  Begun& begun = begun_.emplace_back(Begun{free_slots_.back()});
  free_slots_.pop_back();
  if (has_step()) {
    crew_.changed_.notify_one();
  }
  lock.unlock();
  try {
    step_(number, begun.slot);
  } catch (const std::exception&) {
    begun.failure = std::current_exception();
  }
  lock.lock();
  begun.is_done = true;
  crew_.changed_.notify_all();
}

size_t Crew::Ahead::take() {
  std::unique_lock lock(crew_.mutex_);
  if (std::exchange(has_taken_, true)) {
    free_slots_.push_back(begun_.front().slot);
    begun_.pop_front();
  }
  while (begun_.empty() || !begun_.front().is_done) {
    has_step() ? do_step(lock) : crew_.changed_.wait(lock);
  }
  if (has_step()) {
    crew_.changed_.notify_all();
  }
  if (begun_.front().failure) {
    std::rethrow_exception(begun_.front().failure);
  }
  return begun_.front().slot;
}

Cores Cores::wanted() {
  if (chosen_cores != 0) {
    return {chosen_cores, true};
  }
  if (const std::string given = environment("SHIM_CORES"); !given.empty()) {
    const uint64_t count = parse_whole_number(given).value_or(0);
    if (count == 0 || count > kMost) {
      throw Error("SHIM_CORES: expected a number from 1 to {}, found '{}'", kMost,
                  printable(given));
    }
    return {count, true};
  }
  std::array<cpu_set_t, 8> cpus{};
  const bool is_known = sched_getaffinity(0, sizeof cpus, cpus.data()) == 0;
  return {is_known ? static_cast<size_t>(CPU_COUNT_S(sizeof cpus, cpus.data())) : 1, false};
}

void Cores::choose(size_t count) { chosen_cores = count; }

size_t Cores::threads_for(uint64_t bytes) const {
  // A second thread soon pays. Each further one costs another part to make and to merge.
  constexpr uint64_t kBytesOfThread = 1 << 20;
  // Each may have two files open at once.
  constexpr rlim_t kOtherFiles = 16;
  rlimit files{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &files);
  const size_t most =
      std::min<size_t>(count, (std::max(files.rlim_cur, kOtherFiles) - kOtherFiles) / 2);
  size_t threads = 1;
  while (threads < most && (is_chosen || bytes / (threads * threads) >= kBytesOfThread)) {
    ++threads;
  }
  return threads;
}

}  // namespace shim
