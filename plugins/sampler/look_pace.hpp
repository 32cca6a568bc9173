// When the onlooker looks next, and what it has used.
#pragma once

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <shim/support/libc.hpp>
#include <utility>

#include "counters.hpp"
#include "tick_timer.hpp"

namespace sampler {

class LookPace {
 public:
  // After each look, on the onlooker's thread. Returns the pause: around `period_ns`, so as to keep
  // out of step with the program, and longer where looking would take over 1.5% of a CPU.
  int64_t end_look(int64_t period_ns, Counters& counters) {
    constexpr int64_t kPausePerCost = 66;
    constexpr int64_t kMostCreditNs = 500'000'000;
    rusage usage{};
    syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    const Counters::Use now{read_cpu_time_ns(shim::libc::gettid()),
                            usage.ru_nvcsw + usage.ru_nivcsw, usage.ru_nivcsw};
    const bool is_same_thread =
        std::exchange(thread_id_, shim::libc::gettid()) == shim::libc::gettid();
    const Counters::Use before = is_same_thread ? used_ : Counters::Use{};
    used_ = now;
    counters.leave_out({now.cpu_ns - before.cpu_ns, now.switches - before.switches,
                        now.preemptions - before.preemptions});

    owed_ns_ += (now.cpu_ns - before.cpu_ns) * kPausePerCost;
    const int64_t pause_ns =
        std::max(period_ns / 2 + static_cast<int64_t>(random_() % 1024) * period_ns / 1024,
                 owed_ns_ - kMostCreditNs);
    owed_ns_ = std::max<int64_t>(owed_ns_ - pause_ns, 0);
    return pause_ns;
  }

 private:
  pid_t thread_id_ = 0;
  Counters::Use used_{};
  int64_t owed_ns_ = 0;
  std::minstd_rand random_;
};

}  // namespace sampler
