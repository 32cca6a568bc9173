#include "formats/imported/in_order.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>

#include "capture/reader/crew.hpp"

namespace shim::imported {
namespace {

// Each thread does whichever step is due, so none waits while there is a free slot.
class Line {
 public:
  Line(size_t slots, const JobSteps& steps) : steps_(steps), slots_(slots) {}

  void run(size_t threads) {
    Crew(threads).run(threads, [this](size_t /*number*/) { serve(); });
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Slot {
    bool is_ready = false;
    std::exception_ptr failure;
  };

  void serve() {
    Lock lock(mutex_);
    while (!failure_ && (has_more_ || finished_ != taken_)) {
      if (slots_[finished_ % slots_.size()].is_ready) {
        finish_next(lock);
      } else if (has_more_ && !is_taking_ && taken_ - finished_ < slots_.size()) {
        take_next(lock);
      } else {
        changed_.wait(lock);
      }
    }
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

  void take_next(Lock& lock) {
    const size_t index = taken_ % slots_.size();
    Slot& slot = slots_[index];
    bool is_job = false;
    is_taking_ = true;
    slot.failure = unlocked(lock, [&] { is_job = steps_.take(index); });
    is_taking_ = false;
    has_more_ = is_job;
    taken_ += is_job || slot.failure ? 1U : 0U;
    changed_.notify_all();
    if (is_job) {
      slot.failure = unlocked(lock, [&] { steps_.work(index); });
    }
    slot.is_ready = is_job || slot.failure;
  }

  void finish_next(Lock& lock) {
    const size_t index = finished_ % slots_.size();
    Slot& slot = slots_[index];
    slot.is_ready = false;
    failure_ = slot.failure ? slot.failure : unlocked(lock, [&] { steps_.finish(index); });
    ++finished_;
    changed_.notify_all();
  }

  const JobSteps& steps_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t taken_ = 0;
  size_t finished_ = 0;
  bool is_taking_ = false;
  bool has_more_ = true;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_order(size_t threads, size_t slots, const JobSteps& steps) {
  Line(slots, steps).run(threads);
}

}  // namespace shim::imported
