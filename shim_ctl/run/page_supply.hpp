// Serves the run's orders for pages while it lives, on a thread of its own that takes no lock.
#pragma once

#include <thread>

#include "base/files.hpp"
#include "capture/format/page_orders.hpp"

namespace shim::ctl {

class PageSupply {
 public:
  // From now on, a process that cannot lengthen its capture itself waits for this.
  PageSupply(Path directory, capture::PageOrders& orders);
  PageSupply(const PageSupply&) = delete;
  PageSupply& operator=(const PageSupply&) = delete;
  ~PageSupply();

  // It ends at once if no thread is to be had.
  void start();
  void end();

 private:
  void serve_until_end();
  // False if another of a job's launchers is at it.
  bool serve(std::atomic_ref<capture::PageOrder> slot, capture::PageOrder order) const;

  Path directory_;
  std::string host_;
  capture::PageOrders& orders_;
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

}  // namespace shim::ctl
