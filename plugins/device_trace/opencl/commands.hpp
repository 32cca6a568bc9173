// The commands between their enqueue and their record. Each is recorded by whichever comes first:
// the driver's callback, or the program's learning that it is over.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "library.hpp"
#include "timeline.hpp"

namespace device_trace::opencl {

struct Lane;

// It owns a reference to its event, so the last pointer to it must go with no lock held.
struct Enqueued {
  Enqueued() = default;
  Enqueued(const Enqueued&) = delete;
  Enqueued& operator=(const Enqueued&) = delete;
  ~Enqueued();

  cl_event event = nullptr;
  Command command;
  Lane* lane = nullptr;
  // The commands up to this number were enqueued before it, whatever other threads did.
  int64_t latest_at_call = 0;
};

// Serves one queue at a time, so that a program which keeps making queues needs few.
struct Lane {
  QueueLanes lanes;
  bool is_taken = false;
  std::atomic<bool> is_in_order = true;
  std::map<int64_t, std::shared_ptr<Enqueued>> pending;  // by number
};

class Commands {
 public:
  Commands(const shim::Host& host, Selection& selection) : host_(host), selection_(selection) {}

  // Another thread may have held the lock, and the parent's commands are not the child's to record.
  void restart_after_fork();

  void add_queue(cl_command_queue queue);
  void remove_queue(cl_command_queue queue);

  // Traces the command if it is selected.
  void add(cl_command_queue queue, const std::shared_ptr<Enqueued>& enqueued, bool is_complete);

  bool has_pending() const { return pending_count_ != 0; }
  int64_t latest_number() const { return latest_number_; }
  std::shared_ptr<Enqueued> find(cl_event event);

  // The program has seen these complete at that time.
  void completed(cl_event event, int64_t seen_ns);
  void completed(cl_command_queue queue, int64_t last_number, int64_t seen_ns);

  // Asks the driver about each queue's oldest commands, or about all. Callbacks may come late, and
  // PoCL makes none for a command that fails.
  void poll(bool asks_all);

 private:
  struct State {
    std::mutex mutex;
    std::optional<Timeline> timeline;
    std::map<cl_device_id, Device> devices;
    std::list<Lane> lanes;
    std::unordered_map<cl_command_queue, Lane*> lanes_by_queue;
    std::unordered_map<cl_event, std::shared_ptr<Enqueued>> pending;
  };

  static void CL_CALLBACK on_complete(cl_event event, cl_int status, void* self);
  Lane* lane_of(cl_command_queue queue);
  bool admit(Lane& lane, const std::shared_ptr<Enqueued>& enqueued);
  std::shared_ptr<Enqueued> next_in(const Lane& lane, int64_t after_number);
  void collect_until(const Lane& lane, int64_t last_number, int64_t seen_ns);
  bool collect(const Enqueued& enqueued, std::optional<int64_t> seen_ns);
  void record(const Enqueued& enqueued, cl_int status, int64_t seen_ns);

  const shim::Host& host_;
  Selection& selection_;
  State state_;
  std::atomic<size_t> pending_count_ = 0;
  std::atomic<size_t> left_by_poll_ = 0;
  std::atomic<int64_t> latest_number_ = 0;
};

}  // namespace device_trace::opencl
