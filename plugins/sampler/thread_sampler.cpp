#include "thread_sampler.hpp"

#include <shim/waits.h>
#include <unistd.h>

#include <shim/support/libc.hpp>

namespace sampler {

Shared::Shared(const shim::Host& given) : host(given), names() {
  const auto id = [&given](const char* name) { return shim::name_id(given, name); };
  names = {id(SHIM_SAMPLE),        id(SHIM_KEY_CALL),      id(SHIM_KEY_CALL_API),
           id(SHIM_KEY_IN_KERNEL), id(SHIM_KEY_IN_SHIM),   id(SHIM_SAMPLING_BEGINS),
           id(SHIM_KEY_CLOCK),     id(SHIM_KEY_RATE),      id(SHIM_KEY_CAUSE),
           id(SHIM_WAIT),          id(SHIM_KEY_WAITS_FOR), id(SHIM_KEY_WAIT_FLAGS)};
}

ThreadSampler::ThreadSampler(Shared& shared)
    : shared_(shared), writer_(shared.host), thread_id_(shim::libc::gettid()) {}

int ThreadSampler::start() {
  const std::lock_guard lock(lock_);
  if (is_stopped_for_good_) {
    return 0;
  }
  sampled_until_ns_ = read_cpu_time_ns(thread_id_);
  if (shared_.wants_perf) {
    perf_failure_ = perf_clock_.open_clock(thread_id_, shared_.period_ns, shared_.signal_number);
  }
  shared_.counters.open(hardware_, thread_id_);
  const int failure = shared_.wants_kernel_time || !perf_clock_.is_open()
                          ? timer_.open(thread_id_, shared_.signal_number, &shared_)
                          : 0;
  return perf_clock_.is_open() ? 0 : failure;
}

void ThreadSampler::stop() {
  const std::lock_guard lock(lock_);
  perf_clock_.close();
  timer_.close();
  Counters::close(hardware_);
  is_dozing_ = false;
}

void ThreadSampler::doze() {
  stop();
  const std::lock_guard lock(lock_);
  is_dozing_ =
      !is_stopped_for_good_ && timer_.open(thread_id_, shared_.signal_number, &shared_) == 0;
}

void ThreadSampler::stop_for_good() {
  {
    const std::lock_guard lock(lock_);
    is_stopped_for_good_ = true;
  }
  stop();
}

void ThreadSampler::collect_counters() {
  const std::lock_guard lock(lock_);
  shared_.counters.collect(hardware_);
}

void ThreadSampler::handle(const shim_interruption& interruption) {
  const std::unique_lock lock(lock_, std::try_to_lock);
  const bool is_tick = interruption.info->si_code == SI_TIMER;
  if (!lock.owns_lock() || is_dozing_ || !(is_tick ? timer_.is_open() : perf_clock_.is_open())) {
    return;
  }
  if (!is_tick) {
    write_sample(interruption, shared_.period_ns, false);
  } else if (perf_clock_.is_open()) {
    sample_kernel(interruption);
  } else {
    sample_tick(interruption);
  }
}

// The perf clock leaves out the kernel's time, so the ticks that strike there stand for it.
void ThreadSampler::sample_kernel(const shim_interruption& interruption) {
  kernel_due_ns_ += timer_.take_charge().kernel_ns;
  if (kernel_due_ns_ >= shared_.period_ns) {
    const int64_t cpu_ns = std::min(std::exchange(kernel_due_ns_, 0), unsampled_ns());
    if (cpu_ns > 0) {
      write_sample(interruption, cpu_ns, true);
    }
  }
}

void ThreadSampler::sample_tick(const shim_interruption& interruption) {
  const TickTimer::Charge charge = timer_.take_charge();
  const bool is_in_kernel = charge.kernel_ns > charge.user_ns;
  const int64_t cpu_ns = unsampled_ns();
  if (cpu_ns < shared_.period_ns) {
    return;
  }
  if (is_in_kernel && !shared_.wants_kernel_time) {
    sampled_until_ns_ += cpu_ns;
  } else {
    write_sample(interruption, cpu_ns, is_in_kernel);
  }
}

void ThreadSampler::write_sample(const shim_interruption& interruption, int64_t cpu_ns,
                                 bool is_in_kernel) {
  sampled_until_ns_ += cpu_ns;
  if (!std::exchange(is_introduced_, true)) {
    write_introduction();
  }
  const Shared::Names& names = shared_.names;
  const shim_function* call = shared_.names_calls ? interruption.call : nullptr;
  const shim_event_record sample{SHIM_EVENT_INSTANT,
                                 static_cast<uint16_t>(call != nullptr ? call->kind : 0),
                                 0,
                                 writer_.now(),
                                 0,
                                 static_cast<double>(cpu_ns)};
  if (shim_write_event(writer_.raw(), names.sample, &sample)) {
    const shim::Stack stack = shared_.stacks.unwind(shared_.depth, interruption.context);
    shared_.stacks.write(writer_, stack);
    if (call != nullptr) {
      writer_.attribute(names.call, call->name);
      writer_.attribute(names.call_api, call->api);
    }
    if (is_in_kernel) {
      writer_.attribute(names.in_kernel, 1);
    }
    if (interruption.is_in_shim) {
      writer_.attribute(names.in_shim, 1);
    }
    waits_.write_runnable(stack);
  }
  shared_.counters.record_if_due(writer_, hardware_);
}

void ThreadSampler::write_introduction() {
  const Shared::Names& names = shared_.names;
  shared_.has_samples = true;
  if (shared_.counters.mark(writer_, names.begins)) {
    writer_.attribute(names.clock, perf_clock_.is_open() ? "perf" : "timer");
    writer_.attribute(names.rate, shared_.rate_hz);
    if (perf_failure_ != 0) {
      writer_.attribute(names.cause, describe_perf_failure(perf_failure_));
    }
  }
}

}  // namespace sampler
