#include "formats/imported/in_order.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "capture/reader/crew.hpp"

namespace shim::imported {
namespace {

// A job stays with the thread that took it, and so in one core's cache. A thread whose job is not
// yet due takes a second.
class Line {
 public:
  explicit Line(const JobSteps& steps) : steps_(steps) {}

  void run(size_t threads) {
    Crew(threads).run(threads, [this](size_t number) { serve(number * kSlotsOfThread); });
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Job {
    size_t slot;
    size_t turn;
    std::exception_ptr failure;
  };

  void serve(size_t first_slot) {
    std::deque<Job> own;
    Lock lock(mutex_);
    while (!failure_ && (has_more_ || !own.empty())) {
      if (!own.empty() && own.front().turn == finished_) {
        finish(lock, own.front());
        own.pop_front();
      } else if (has_more_ && !is_taking_ && own.size() < kSlotsOfThread) {
        const size_t next = own.empty() ? 0 : (own.back().slot + 1) % kSlotsOfThread;
        take(lock, first_slot + next, own);
      } else {
        await_change(lock);
      }
    }
  }

  // A step is often over sooner than a thread could sleep and wake.
  void await_change(Lock& lock) {
    constexpr std::chrono::microseconds kBrief(200);
    const uint64_t seen = changes_;
    const auto end = std::chrono::steady_clock::now() + kBrief;
    lock.unlock();
    while (changes_ == seen && std::chrono::steady_clock::now() < end) {
      std::this_thread::yield();
    }
    lock.lock();
    changed_.wait(lock, [&] { return changes_ != seen; });
  }

  void note_change() {
    ++changes_;
    changed_.notify_all();
  }

  template <class Step>
  static std::exception_ptr unlocked(Lock& lock, Step step) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    return failure;
  }

  void take(Lock& lock, size_t slot, std::deque<Job>& own) {
    bool is_job = false;
    is_taking_ = true;
    const std::exception_ptr failure = unlocked(lock, [&] { is_job = steps_.take(slot); });
    is_taking_ = false;
    has_more_ = is_job;
    note_change();
    if (is_job || failure) {
      own.push_back({slot, taken_++, failure});
    }
    if (is_job) {
      own.back().failure = unlocked(lock, [&] { steps_.work(slot); });
    }
  }

  void finish(Lock& lock, const Job& job) {
    failure_ = job.failure ? job.failure : unlocked(lock, [&] { steps_.finish(job.slot); });
    ++finished_;
    note_change();
  }

  const JobSteps& steps_;
  std::atomic<uint64_t> changes_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t taken_ = 0;
  size_t finished_ = 0;
  bool is_taking_ = false;
  bool has_more_ = true;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_order(size_t threads, const JobSteps& steps) { Line(steps).run(threads); }

}  // namespace shim::imported
