// One thread's clocks, and the samples that they cause.
#pragma once

#include <shim/threads.h>

#include <boost/intrusive/list_hook.hpp>
#include <shim/stack.hpp>

#include "counters.hpp"
#include "thread_waits.hpp"
#include "tick_timer.hpp"

namespace sampler {

// What the threads of a process share.
struct Shared {
  explicit Shared(const shim::Host& given);

  const shim::Host& host;
  shim::Stacks stacks{host};
  Counters counters{host};
  int64_t rate_hz = host.setting<int64_t>("rate_hz");
  int64_t period_ns = 1'000'000'000 / rate_hz;
  bool wants_perf = host.setting<std::string>("clock") == "auto";
  bool wants_kernel_time = host.setting<bool>("kernel_time");
  bool names_calls = host.setting<bool>("calls");
  uint32_t depth = host.setting<uint32_t>("depth");
  int64_t wait_period_ns = 1'000'000'000 / host.setting<int64_t>("wait_rate_hz");
  const shim_onlooker* onlooker = nullptr;  // null unless waits are recorded
  bool is_forked = false;
  int signal_number = 0;
  std::atomic<bool> has_samples = false;

  struct Names {
    uint32_t sample, call, call_api, in_kernel, in_shim, begins, clock, rate, cause;
    uint32_t wait, waits_for, wait_flags;
  } names;
};

// Start and stop may come where malloc may not, so the list of all threads is kept in them.
using ListHook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

// All but the constructor works in a signal handler.
class ThreadSampler : public ListHook {
 public:
  explicit ThreadSampler(Shared& shared);
  ThreadSampler(const ThreadSampler&) = delete;
  ThreadSampler& operator=(const ThreadSampler&) = delete;
  ~ThreadSampler() { stop(); }

  // From any thread, one at a time. `start` returns 0, or an errno if no clock could be had.
  int start();
  void stop();
  // Stops, but lets ticks come: the host finds by them that a window has opened.
  void doze();

  ThreadWaits& waits() { return waits_; }
  pid_t thread_id() const { return thread_id_; }

  // The rest is for the thread itself.
  void handle(const shim_interruption& interruption);
  void collect_counters();
  void stop_for_good();
  const shim::Writer& writer() const { return writer_; }

 private:
  int64_t unsampled_ns() const { return read_cpu_time_ns(thread_id_) - sampled_until_ns_; }
  void sample_kernel(const shim_interruption& interruption);
  void sample_tick(const shim_interruption& interruption);
  void write_sample(const shim_interruption& interruption, int64_t cpu_ns, bool is_in_kernel);
  void write_introduction();

  Shared& shared_;
  shim::Writer writer_;
  pid_t thread_id_;
  SpinLock lock_;  // keeps another thread from stopping the clocks while they are read
  ThreadWaits waits_{shared_, writer_, lock_};
  PerfEvent perf_clock_;
  TickTimer timer_;
  Counters::Hardware hardware_;
  int64_t sampled_until_ns_ = 0;  // of the thread's CPU time
  int64_t kernel_due_ns_ = 0;
  int perf_failure_ = 0;
  bool is_introduced_ = false;
  bool is_dozing_ = false;
  bool is_stopped_for_good_ = false;
};

}  // namespace sampler
