// How a process asks its launcher to put pages of zeros at the end of its capture.
//
// An order may be lost, late or served in part: the process adds what is missing itself, and waits
// only if it has lost the right to. The launcher only appends, so it cannot overwrite a record.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "capture/format/format.hpp"

namespace shim::capture {

// One write of this size makes one block of memory, which costs a third as much to fill and map as
// single pages. Larger blocks gain little, and a virtual machine often has to fetch them from its
// host.
constexpr uint32_t kPieceBytes = 64 << 10;

struct alignas(8) PageOrder {
  static constexpr int kSequenceBits = 32 - kThreadIdBits;

  uint32_t pid
      : kThreadIdBits;  // with the sequence, as in the capture's name; 0 if there is no order
  uint32_t sequence : kSequenceBits;
  uint32_t pieces;  // the size that the file should have
};

struct PageOrders {
  void wake(int count) {
    ++std::atomic_ref(bell);
    syscall(SYS_futex, &bell, FUTEX_WAKE, count);
  }

  uint32_t bell = 0;
  uint16_t suppliers = 0;
  bool are_cheap = false;             // so that it pays to order them ahead
  uint64_t reserve_bytes = 0;         // of the disk, which no order may take
  std::array<PageOrder, 64> slots{};  // by the process id
};

}  // namespace shim::capture
