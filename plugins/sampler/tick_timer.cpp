#include "tick_timer.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

namespace sampler {
namespace {

// libc has no names for the first two, which advance by ticks; see the kernel's posix-timers.h.
enum class Charged : unsigned { kUserAndKernel = 0, kUser = 1, kExactly = 2 };

clockid_t clock_of(pid_t thread_id, Charged charged) {
  constexpr unsigned kPerThread = 4;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread_id) << 3 | kPerThread |
                                static_cast<unsigned>(charged));
}

}  // namespace

int64_t read_clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

int64_t read_cpu_time_ns(pid_t thread_id) {
  return read_clock_ns(clock_of(thread_id, Charged::kExactly));
}

int TickTimer::open(pid_t thread_id, int signal_number, void* mark) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal_number;
  event.sigev_value.sival_ptr = mark;
  event._sigev_un._tid = thread_id;
  if (timer_create(clock_of(thread_id, Charged::kUserAndKernel), &event, &timer_) != 0) {
    return errno;
  }
  is_open_ = true;
  thread_id_ = thread_id;
  taken_ = read_charge();
  constexpr timespec kLessThanAnyTick{0, 500'000};
  const itimerspec times{kLessThanAnyTick, kLessThanAnyTick};
  timer_settime(timer_, 0, &times, nullptr);
  return 0;
}

void TickTimer::close() {
  if (std::exchange(is_open_, false)) {
    timer_delete(timer_);
  }
}

TickTimer::Charge TickTimer::read_charge() const {
  // In this order, a tick between the two is never mistaken for the kernel's.
  const int64_t both_ns = read_clock_ns(clock_of(thread_id_, Charged::kUserAndKernel));
  const int64_t user_ns = read_clock_ns(clock_of(thread_id_, Charged::kUser));
  return {user_ns, std::max(both_ns - user_ns, taken_.kernel_ns)};
}

TickTimer::Charge TickTimer::take_charge() {
  const Charge before = std::exchange(taken_, read_charge());
  return {taken_.user_ns - before.user_ns, taken_.kernel_ns - before.kernel_ns};
}

}  // namespace sampler
