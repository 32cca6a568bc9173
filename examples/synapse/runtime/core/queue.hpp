// A device's thread, which runs the work of all its streams in the order of submission.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

#include "core/failure.hpp"

namespace synapse {

// The number of a job, from 1. Ticket 0 is always done.
using Ticket = uint64_t;

class Queue {
 public:
  Queue();
  // Finishes the work first.
  ~Queue();

  Ticket submit(std::function<void()> job);
  Ticket last() const;
  bool is_done(Ticket ticket) const;
  void wait(Ticket ticket);

  // Waits, and throws the first failure up to the ticket that has not been thrown yet.
  void synchronize(Ticket ticket);

 private:
  void work();

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  std::deque<std::function<void()>> jobs_;
  Ticket submitted_ = 0;
  Ticket done_ = 0;
  std::deque<std::pair<Ticket, Failure>> failures_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace synapse
