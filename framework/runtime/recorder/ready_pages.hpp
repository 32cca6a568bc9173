// The pages that a launcher puts behind the last chunk of a capture that grows quickly.
//
// All of it works in a signal handler, and the caller keeps threads apart.
#pragma once

#include "capture/format/page_orders.hpp"
#include "runtime/recorder/space.hpp"

namespace shim::capture {

class ReadyPages {
 public:
  void order_from(PageOrders& orders) { orders_ = &orders; }

  // For a new file, by the numbers in its name. In a forked child this forgets the parent's.
  void begin(uint32_t pid, int sequence);

  // After the chunks have grown to `size`, at that moment.
  void keep_ahead(uint64_t size, int64_t now_ns, const Space& space);

  // For a process that may no longer lengthen the file. Returns once the launcher has dealt with
  // the order, or false if there is no launcher.
  bool wait_for(uint64_t end, const Space& space);

  // Whether the file has that many bytes already.
  bool reach(const char* path, uint64_t end) const;

  // Withdraws the order, and cuts the file to `size`.
  void give_back(const char* path, uint64_t size);

 private:
  PageOrder& place() const { return orders_->slots[order_.pid % orders_->slots.size()]; }
  std::atomic_ref<PageOrder> slot() const { return std::atomic_ref(place()); }

  PageOrders* orders_ = nullptr;
  PageOrder order_{};
  uint64_t last_size_ = 0;
  int64_t last_ns_ = 0;
};

}  // namespace shim::capture
