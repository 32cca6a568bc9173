#include "perf_event.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>
#include <utility>

namespace sampler {
namespace {

using shim::arch::kPageBytes;

bool route_signal(int descriptor, pid_t thread_id, int signal_number) {
  const f_owner_ex owner{F_OWNER_TID, thread_id};
  return fcntl(descriptor, F_SETOWN_EX, &owner) == 0 &&
         fcntl(descriptor, F_SETSIG, signal_number) == 0 &&
         fcntl(descriptor, F_SETFL, O_ASYNC) == 0;
}

}  // namespace

int PerfEvent::open(perf_event_attr attributes, pid_t thread_id, int signal_number) {
  attributes.size = sizeof attributes;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  const auto descriptor = static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, thread_id, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor < 0) {
    return errno;
  }
  void* page = signal_number == 0 || route_signal(descriptor, thread_id, signal_number)
                   ? mmap(nullptr, kPageBytes, PROT_READ, MAP_SHARED, descriptor, 0)
                   : MAP_FAILED;
  const int failure = page == MAP_FAILED ? errno : 0;
  ::close(descriptor);
  page_ = failure == 0 ? static_cast<perf_event_mmap_page*>(page) : nullptr;
  return failure;
}

int PerfEvent::open_clock(pid_t thread_id, int64_t period_ns, int signal_number) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = static_cast<uint64_t>(period_ns);
  return open(attributes, thread_id, signal_number);
}

int PerfEvent::open_counter(pid_t thread_id, perf_hw_id counter) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.config = counter;
  const int failure = open(attributes, thread_id, 0);
  if (failure == 0 && page_->cap_user_rdpmc == 0) {
    close();
    return EPERM;
  }
  return failure;
}

void PerfEvent::close() {
  if (page_ != nullptr) {
    munmap(std::exchange(page_, nullptr), kPageBytes);
  }
}

const char* describe_perf_failure(int error_number) {
  switch (error_number) {
    case EACCES:
    case EPERM:
      return "denied by perf_event_paranoid, seccomp or ulimit -l";
    case ENOENT:
    case EOPNOTSUPP:
      return "not offered by this machine";
    default:
      return shim::libc::error_text(error_number);
  }
}

}  // namespace sampler
