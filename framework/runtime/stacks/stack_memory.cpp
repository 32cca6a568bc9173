#include "runtime/stacks/stack_memory.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>

namespace shim::stacks {
namespace {

using arch::kPageBytes;

constexpr int kCountBits = 28;
constexpr uintptr_t kLargestGapBytes = 1 << 20;

// The first page's number and the count, in one word so that a signal handler sees both or neither.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::atomic<uint64_t> readable_pages = 0;

bool are_readable(uintptr_t start, uintptr_t end) {
  for (; start < end && is_readable(start); start += kPageBytes) {
  }
  return start >= end;
}

}  // namespace

const char* PageCopies::page_at(uintptr_t start) {
  auto index = static_cast<size_t>(std::ranges::find(starts_, start) - starts_.begin());
  if (index == kPages) {
    index = next_ % kPages;
    const iovec to{pages_[index].data(), kPageBytes};
    const iovec from{reinterpret_cast<void*>(start), kPageBytes};
    if (syscall(SYS_process_vm_readv, libc::gettid(), &to, 1L, &from, 1L, 0L) <= 0) {
      return nullptr;
    }
    starts_[next_++ % kPages] = start;
  }
  return start != 0 ? pages_[index].data() : nullptr;
}

bool PageCopies::read(uintptr_t address, void* to, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const uintptr_t offset = (address + done) % kPageBytes;
    const char* page = page_at(address + done - offset);
    if (page == nullptr) {
      return false;
    }
    const size_t count = std::min<size_t>(bytes - done, kPageBytes - offset);
    std::copy_n(page + offset, count, static_cast<char*>(to) + done);
    done += count;
  }
  return true;
}

uintptr_t PageCopies::word_at(uintptr_t address) {
  uintptr_t word = 0;
  return read(address, &word, sizeof word) ? word : 0;
}

StackMemory::StackMemory() {
  const uint64_t pages = readable_pages.load(std::memory_order_relaxed);
  start_ = (pages >> kCountBits) * kPageBytes;
  bytes_ = pages % (uint64_t{1} << kCountBits) * kPageBytes;
}

bool StackMemory::reach(uintptr_t address) {
  const uintptr_t page = address - address % kPageBytes;
  if (page == 0 || copies_ != nullptr || !is_readable(page)) {
    return false;
  }
  const uintptr_t end = start_ + bytes_;
  const uintptr_t gap_start = std::min(page + kPageBytes, end);
  const uintptr_t gap_end = std::max(page, start_);
  if (gap_end - gap_start <= kLargestGapBytes && are_readable(gap_start, gap_end)) {
    start_ = std::min(start_, page);
    bytes_ = std::max(end, page + kPageBytes) - start_;
  } else {
    start_ = page;  // another stack: a coroutine's, or a signal handler's
    bytes_ = kPageBytes;
  }
  readable_pages.store(start_ / kPageBytes << kCountBits | bytes_ / kPageBytes,
                       std::memory_order_relaxed);
  return true;
}

}  // namespace shim::stacks
