// The time that one thread is off the CPU. Its clocks tell exactly how much that is, and a look
// from the onlooker tells where. All of it works in a signal handler.
#pragma once

#include <shim/onlooker.h>

#include <shim/stack.hpp>
#include <span>

#include "spin_lock.hpp"
#include "wait_cause.hpp"

namespace sampler {

struct Shared;
class ThreadWaits;

class ThreadFinder {
 public:
  // Null if it is not sampled.
  virtual ThreadWaits* find(pid_t thread_id) = 0;

 protected:
  ~ThreadFinder() = default;
};

class ThreadWaits {
 public:
  // On the thread itself. `lock` guards `writer`.
  ThreadWaits(Shared& shared, const shim::Writer& writer, SpinLock& lock);

  // These three are for any thread, one at a time.
  void start();
  bool is_started() const { return is_started_; }
  void look(ThreadFinder& threads);
  // At the process's end, a wait that goes on stays unfinished.
  void stop(bool is_process_ending);

  // With the lock held: a thread mostly waits for a CPU where it runs.
  void write_runnable(const shim::Stack& stack);

 private:
  struct Step {
    int64_t elapsed_ns;
    int64_t cpu_ns;
  };

  // The latest wait in the capture, which grows there while the thread stays blocked.
  struct OpenWait {
    uint64_t position = 0;
    shim_event_record* event = nullptr;
    int64_t* flags = nullptr;
    int64_t until_ns = 0;
    bool is_joined = false;
  };

  Step advance();
  std::optional<int64_t> read_queued_ns() const;
  void take_queued_time();
  std::optional<Blockage> read_blockage() const;
  std::string_view read(const char* file, std::span<char> buffer) const;
  void write_blockage(const Blockage& blockage, Step step, ThreadFinder& threads);
  OpenWait write(const char* cause, int64_t time_ns, const shim::Stack* stack);
  void write_name();
  bool is_open() const;
  bool extend(int64_t time_ns);
  void close();

  Shared& shared_;
  const shim::Writer& writer_;
  SpinLock& lock_;
  pid_t thread_id_;
  uintptr_t handle_;
  bool is_started_ = false;
  std::atomic<bool> is_joined_ = false;
  int64_t seen_ns_ = 0;
  int64_t seen_cpu_ns_ = 0;
  std::optional<int64_t> seen_queued_ns_;
  int64_t last_ran_ns_ = 0;
  // Time off the CPU that is in no event yet.
  int64_t due_ns_ = 0;
  std::atomic<int64_t> runnable_due_ns_ = 0;
  uint64_t blockages_ = 0;
  OpenWait open_;
};

}  // namespace sampler
