#include "runtime/recorder/ready_pages.hpp"

#include <sys/stat.h>

#include <bit>
#include <utility>

namespace shim::capture {

void ReadyPages::begin(uint32_t pid, int sequence) {
  order_ = {};
  if (sequence >> PageOrder::kSequenceBits == 0) {
    order_.pid = pid % (1U << kThreadIdBits);
    order_.sequence = static_cast<uint32_t>(sequence) % (1U << PageOrder::kSequenceBits);
  }
  last_size_ = 0;
  last_ns_ = 0;
}

void ReadyPages::keep_ahead(uint64_t size, int64_t now_ns, const Space& space) {
  constexpr uint64_t kStepBytes = 1 << 20;
  // A slower capture has nothing to gain, and its zeros would be written to the disk.
  constexpr int64_t kSlowestStepNs = 500'000'000;
  // The most lasts for the few milliseconds that a launcher waits for a busy processor.
  constexpr uint64_t kLeastLeadBytes = 2 << 20;
  constexpr uint64_t kMostLeadBytes = 8 << 20;
  if (orders_ == nullptr || order_.pid == 0 || size < last_size_ + kStepBytes) {
    return;
  }
  last_size_ = size;
  const bool is_quick = now_ns - std::exchange(last_ns_, now_ns) < kSlowestStepNs;
  const uint64_t end = size + std::clamp(size / 4, kLeastLeadBytes, kMostLeadBytes);
  // The launcher minds the disk's reserve, but it cannot count in a quota.
  if (is_quick && std::atomic_ref(orders_->suppliers) != 0 && std::atomic_ref(orders_->are_cheap) &&
      !space.quota_bytes && end + kMostLeadBytes < std::min(space.max_bytes, file_size_limit())) {
    order_.pieces = static_cast<uint32_t>(end / kPieceBytes);
    std::atomic_ref(orders_->reserve_bytes) = space.reserve_bytes;
    slot() = order_;
    orders_->wake(1);
  }
}

bool ReadyPages::wait_for(uint64_t end, const Space& space) {
  constexpr timespec kPause{0, 10'000'000};
  constexpr int kMostPauses = 500;
  order_.pieces = std::max(order_.pieces, static_cast<uint32_t>((end - 1) / kPieceBytes + 1));
  bool is_placed = false;
  for (int pauses = 0; pauses < kMostPauses; ++pauses) {
    if (orders_ == nullptr || order_.pid == 0 || std::atomic_ref(orders_->suppliers) == 0) {
      return false;
    }
    PageOrder found = slot();
    if (is_placed && found.pid != order_.pid) {
      return true;
    }
    if (!is_placed && (found.pid == 0 || found.pid == order_.pid)) {
      std::atomic_ref(orders_->reserve_bytes) = space.reserve_bytes;
      is_placed = slot().compare_exchange_strong(found, order_);
      found = order_;
    }
    orders_->wake(1);
    syscall(SYS_futex, &place(), FUTEX_WAIT, static_cast<uint32_t>(std::bit_cast<uint64_t>(found)),
            &kPause);
  }
  orders_ = nullptr;  // it has been killed
  return false;
}

bool ReadyPages::reach(const char* path, uint64_t end) const {
  struct stat status {};
  return end <= uint64_t{order_.pieces} * kPieceBytes &&
         syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 &&
         end <= static_cast<uint64_t>(status.st_size);
}

void ReadyPages::give_back(const char* path, uint64_t size) {
  // A child that fork's handlers have not seen has an old size, and would cut off its parent's
  // records.
  if (orders_ != nullptr && order_.pieces != 0 && order_.pid == static_cast<uint32_t>(getpid())) {
    PageOrder own = order_;
    slot().compare_exchange_strong(own, {});
    order_.pieces = 0;
    syscall(SYS_truncate, path, size);
  }
}

}  // namespace shim::capture
