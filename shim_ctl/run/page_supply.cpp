#include "run/page_supply.hpp"

#include <linux/magic.h>
#include <sys/file.h>
#include <sys/statfs.h>

#include <climits>
#include <shim/support/blocked_signals.hpp>
#include <system_error>

#include "base/environment.hpp"
#include "capture/format/capture_name.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim::ctl {
namespace {

using capture::kPieceBytes;
using capture::PageOrder;

// A network would have to carry the zeros, and need not append in one step.
bool appends_in_memory(const Path& directory) {
  constexpr std::array kKinds{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, TMPFS_MAGIC,
                              OVERLAYFS_SUPER_MAGIC};
  struct statfs disk {};
  return statfs(directory.c_str(), &disk) == 0 && std::ranges::count(kKinds, disk.f_type) != 0;
}

// With much to spare, so that ready pages are used up before the disk is down to its reserve.
bool has_ample_room(const RawFile& file, uint64_t reserve_bytes) {
  constexpr uint64_t kMarginBytes = 64 << 20;
  struct statfs disk {};
  return fstatfs(file.number(), &disk) == 0 &&
         disk.f_bavail * static_cast<uint64_t>(disk.f_frsize) > reserve_bytes + kMarginBytes;
}

}  // namespace

PageSupply::PageSupply(Path directory, capture::PageOrders& orders)
    : directory_(std::move(directory)), host_(host_name()), orders_(orders) {
  ++std::atomic_ref(orders_.suppliers);
}

void PageSupply::start() {
  std::atomic_ref(orders_.are_cheap) = appends_in_memory(directory_);
  try {
    const BlockedSignals blocked;
    thread_ = std::thread([this] { serve_until_end(); });
  } catch (const std::system_error&) {
    end();  // the processes make their own pages
  }
}

void PageSupply::end() {
  if (!is_ending_.exchange(true)) {
    --std::atomic_ref(orders_.suppliers);
  }
  if (thread_.joinable()) {
    orders_.wake(INT_MAX);  // a job's other launchers wait there too
    thread_.join();
  }
}

PageSupply::~PageSupply() { end(); }

void PageSupply::serve_until_end() {
  for (uint32_t bell = std::atomic_ref(orders_.bell); !is_ending_;
       bell = std::atomic_ref(orders_.bell)) {
    for (PageOrder& place : orders_.slots) {
      const std::atomic_ref slot(place);
      if (PageOrder order = slot; order.pid != 0 && serve(slot, order)) {
        slot.compare_exchange_strong(order, {});
        syscall(SYS_futex, &place, FUTEX_WAKE, INT_MAX);
      }
    }
    syscall(SYS_futex, &orders_.bell, FUTEX_WAIT, bell, nullptr);
  }
}

bool PageSupply::serve(std::atomic_ref<PageOrder> slot, PageOrder order) const {
  alignas(capture::kBlockBytes) static std::array<char, kPieceBytes> zeros;
  const FixedText<PATH_MAX> path(directory_.native(), "/",
                                 capture::capture_name(host_, order.pid, order.sequence));
  const RawFile file(path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
  const uint64_t end = uint64_t{order.pieces} * kPieceBytes;
  if (end + kPieceBytes > capture::file_size_limit() ||
      !has_ample_room(file, std::atomic_ref(orders_.reserve_bytes))) {
    return true;
  }
  // Two that append at once only spin for each other.
  if (flock(file.number(), LOCK_EX | LOCK_NB) != 0) {
    return errno != EWOULDBLOCK;
  }
  // The process may add pages itself at any moment, so each piece begins by finding the end.
  while (!is_ending_ && slot.load().pid == order.pid) {
    const auto size = static_cast<uint64_t>(lseek(file.number(), 0, SEEK_END));
    if (size >= end ||
        syscall(SYS_write, file.number(), zeros.data(), kPieceBytes - size % kPieceBytes) <= 0) {
      break;
    }
  }
  return true;
}

}  // namespace shim::ctl
