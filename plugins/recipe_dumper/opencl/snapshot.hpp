// The reads that go into the queue around a launch. None of them blocks.
#pragma once

#include <atomic>
#include <chrono>

#include "launch.hpp"

namespace recipe_dumper::opencl {

// Must live until `has_ended`, since the device writes into it.
class Snapshot {
 public:
  Snapshot(Launch launch, cl_command_queue queue) : launch_(std::move(launch)), queue_(queue) {}
  ~Snapshot();
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  const Launch& launch() const { return launch_; }

  // These two throw the reason if they fail. The launch must wait for `last_event`.
  void read_before(std::span<const cl_event> producers);
  void read_after(cl_event launch_event);

  // Null if nothing is enqueued.
  cl_event last_event() const { return events_.empty() ? nullptr : events_.back(); }
  cl_event launch_event() const { return launch_event_; }

  bool has_launch_ended() const;
  bool has_ended() const;
  void wait(std::chrono::seconds longest) const;

  // Negative if a command has failed.
  cl_int worst_status() const;

 private:
  void read(const Memory& memory, std::string& bytes, std::span<const cl_event> producers);
  template <class Enqueue, class... Arguments>
  void append(std::span<const cl_event> producers, Enqueue enqueue, Arguments... arguments);

  Launch launch_;
  cl_command_queue queue_;
  std::vector<cl_event> events_;  // each waits for the one before
  cl_event launch_event_ = nullptr;
  std::vector<cl_mem> staging_;
};

}  // namespace recipe_dumper::opencl
