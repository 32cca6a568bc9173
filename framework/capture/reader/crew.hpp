// The threads that read a run side by side.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

namespace shim {

// A thread with no job left helps those that have one, by doing their steps ahead of them.
class Crew {
 public:
  // With one, no thread is started.
  explicit Crew(size_t threads) : threads_(threads) {}

  // Calls `job` with each number below `count`, also on the calling thread. When all have ended, it
  // throws what the lowest threw.
  void run(size_t count, const std::function<void(size_t)>& job);

  // Steps that any thread may do, and whose results one job takes in order.
  class Ahead {
   public:
    // `step(number, slot)` leaves its result in one of the job's `kSlots` places, and may throw.
    Ahead(Crew& crew, size_t count, std::function<void(size_t, size_t)> step);
    Ahead(const Ahead&) = delete;
    Ahead& operator=(const Ahead&) = delete;
    ~Ahead();

    static constexpr size_t kSlots = 16;

    // The slot of the next step, which is the caller's until it calls this again.
    size_t take();

   private:
    friend class Crew;

    struct Begun {
      size_t slot;
      bool is_done = false;
      std::exception_ptr failure{};
    };

    bool has_step() const;
    void do_step(std::unique_lock<std::mutex>& lock);

    Crew& crew_;
    size_t count_;
    std::function<void(size_t, size_t)> step_;
    size_t next_ = 0;
    std::list<Begun> begun_;  // in order; the first may be the one that is taken
    bool has_taken_ = false;
    std::vector<size_t> free_slots_;  // the latest is used first, as it is in the cache
  };

 private:
  void work();

  size_t threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void(size_t)>* job_ = nullptr;
  std::vector<std::exception_ptr> failures_;  // by job
  size_t next_job_ = 0;
  size_t ended_jobs_ = 0;
  std::vector<Ahead*> aheads_;
  size_t helpers_ = 0;
};

// How many threads read a run. That is the user's choice, or else one for each CPU that this
// process may use, if there is work enough for them.
struct Cores {
  static constexpr size_t kMost = 1024;

  // Throws an Error if SHIM_CORES is not a number.
  static Cores wanted();
  static void choose(size_t count);

  // For that many bytes of events.
  size_t threads_for(uint64_t bytes) const;

  size_t count = 1;
  bool is_chosen = false;
};

}  // namespace shim
