// Sampler: samples each thread's stack by the CPU time that it uses, where it waits, and the
// process's counters.
#include <shim/runtimes.h>
#include <shim/windows.h>

#include <boost/intrusive/list.hpp>
#include <mutex>
#include <shim/plugin.hpp>

#include "look_pace.hpp"
#include "thread_sampler.hpp"

namespace sampler {

class Sampler final : ThreadFinder {
 public:
  explicit Sampler(shim::Host& host)
      : host_(host),
        threads_(*host.extension<shim_threads>(SHIM_EXTENSION_THREADS)),
        windows_(*host.extension<shim_windows>(SHIM_EXTENSION_WINDOWS)),
        shared_(host),
        is_recording_(!host.setting<bool>("start_disabled")) {
    const shim_signal_handler handler{sizeof handler, this, owns, handle, give_back};
    shared_.signal_number = threads_.borrow_signal(host.raw(), &handler);
    if (shared_.signal_number == 0) {
      host.log("another instance samples already, so this one does not");
      return;
    }
    if (const auto* onlooker = host.extension<shim_onlooker>(SHIM_EXTENSION_ONLOOKER);
        host.setting<bool>("waits") && onlooker->claim(host.raw(), look, this)) {
      shared_.onlooker = onlooker;
    }
    const shim_thread_state state{sizeof state, sizeof(ThreadSampler), this, begin_thread,
                                  end_thread};
    offset_ = threads_.watch(host.raw(), &state);
    host.follow_start_and_stop(is_recording_);
    if (shared_.names_calls) {
      // The dispatcher knows only of the calls that some plugin hooks.
      host.leave_arguments();
      const shim_hooks idle = host.hooks([](shim::AnyCall&) {}, shim::NoHook{});
      host.for_each_function({}, [idle](const shim_function& function, uint32_t) {
        return shim_is_range(&function) ? shim_hooks{} : idle;
      });
    }
  }

  void recording_changed(bool recording) {
    run_onlooker(recording);
    const std::scoped_lock lock(mutex_);
    if (is_recording_.exchange(recording) == recording || samplers_.empty()) {
      return;
    }
    if (recording) {
      shared_.counters.restart(samplers_.front().writer());
    } else {
      record_last_counters();
    }
    for (ThreadSampler& thread : samplers_) {
      recording ? start_clocks(thread) : stop_clocks(thread);
    }
  }

  // The parent's clocks do not come along, and its other threads are gone.
  void after_fork() {
    mutex_.unlock();
    next_to_look_at_ = samplers_.end();
    shared_.is_forked = true;
    samplers_.clear();
    shared_.has_samples = false;
    shared_.counters.after_fork();
  }

  void finish() {
    is_finished_ = true;
    recording_changed(false);
  }

 private:
  static Sampler& of(void* data) { return *static_cast<Sampler*>(data); }

  ThreadSampler* own_thread() const {
    char* memory = threads_.memory(host_.raw());
    return memory != nullptr ? std::launder(reinterpret_cast<ThreadSampler*>(memory + offset_))
                             : nullptr;
  }

  static bool owns(void* data, const siginfo_t* info) {
    return info->si_code == POLL_IN ||
           (info->si_code == SI_TIMER && info->si_value.sival_ptr == &of(data).shared_);
  }

  static void handle(void* data, const shim_interruption* interruption) {
    of(data).own_thread()->handle(*interruption);
  }

  static void give_back(void* data) {
    of(data).own_thread()->stop_for_good();
    of(data).warn("a thread waits for a SIGURG of the program's own, so it is sampled no more");
  }

  static void begin_thread(void* data, void* state) {
    Sampler& self = of(data);
    shim::contain(self.host_.raw(), [&] { self.add(*new (state) ThreadSampler(self.shared_)); });
  }

  static void end_thread(void* data, void* state) {
    auto* thread = static_cast<ThreadSampler*>(state);
    thread->collect_counters();
    of(data).remove(*thread);
    thread->~ThreadSampler();
  }

  // The lock is taken for each thread anew, so that the program's start and end without delay.
  static int64_t look(void* data) {
    Sampler& self = of(data);
    for (bool is_first = true;; is_first = false) {
      const std::scoped_lock lock(self.mutex_);
      auto& next = self.next_to_look_at_;
      next = is_first ? self.samplers_.begin() : next;
      if (next == self.samplers_.end()) {
        return self.pace_.end_look(self.shared_.wait_period_ns, self.shared_.counters);
      }
      // A process whose threads are all blocked is not told of a window's edge.
      ThreadWaits& waits = (next++)->waits();
      if (!self.windows_.is_open(self.host_.raw())) {
        waits.stop(false);
      } else if (waits.is_started()) {
        waits.look(self);
      } else if (self.is_recording_) {
        waits.start();
      }
    }
  }

  ThreadWaits* find(pid_t thread_id) override {
    const auto found = std::ranges::find(samplers_, thread_id, &ThreadSampler::thread_id);
    return found != samplers_.end() ? &found->waits() : nullptr;
  }

  void run_onlooker(bool is_wanted) const {
    if (shared_.onlooker != nullptr) {
      shared_.onlooker->run(host_.raw(), is_wanted);
    }
  }

  void add(ThreadSampler& thread) {
    std::unique_lock lock(mutex_);
    samplers_.push_front(thread);
    if (is_recording_) {
      start_clocks(thread);
    } else {
      thread.doze();
    }
    if (samplers_.size() == 1) {
      shared_.counters.restart(thread.writer());
      lock.unlock();
      run_onlooker(is_recording_);
    }
  }

  void remove(ThreadSampler& thread) {
    const std::scoped_lock lock(mutex_);
    thread.waits().stop(false);
    if (next_to_look_at_ == samplers_.iterator_to(thread)) {
      ++next_to_look_at_;
    }
    samplers_.erase(samplers_.iterator_to(thread));
    if (samplers_.empty() && is_recording_) {
      record_last_counters();
    }
  }

  void stop_clocks(ThreadSampler& thread) const {
    is_finished_ ? thread.stop() : thread.doze();
    thread.waits().stop(is_finished_);
  }

  void start_clocks(ThreadSampler& thread) {
    thread.stop();
    thread.waits().start();
    if (thread.start() != 0) {
      warn("some threads are not sampled, since the kernel refuses them a CPU timer");
    }
  }

  // A process that was never sampled leaves no file.
  void record_last_counters() {
    if (ThreadSampler* thread = own_thread(); thread != nullptr && shared_.has_samples) {
      thread->collect_counters();
      shared_.counters.record(thread->writer());
    }
  }

  void warn(const char* message) {
    if (last_warning_.exchange(message) != message) {
      shim::capture_of(host_).warn(host_.raw(), message);
    }
  }

  const shim::Host& host_;
  const shim_threads& threads_;
  const shim_windows& windows_;
  Shared shared_;
  uint32_t offset_ = 0;
  std::atomic<const char*> last_warning_ = nullptr;
  std::atomic<bool> is_finished_ = false;
  LookPace pace_;
  SpinLock mutex_;  // guards the rest, and is only taken with signals blocked
  std::atomic<bool> is_recording_;
  boost::intrusive::list<ThreadSampler> samplers_;
  boost::intrusive::list<ThreadSampler>::iterator next_to_look_at_ = samplers_.end();
};

}  // namespace sampler

SHIM_PLUGIN(sampler::Sampler);
