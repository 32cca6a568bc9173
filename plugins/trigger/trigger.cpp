// Trigger: saves a snapshot of the run when a call is slow, hangs or fails.
#include <shim/runtimes.h>
#include <shim/snapshots.h>
#include <shim/writer.h>
#include <unistd.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <shim/plugin.hpp>
#include <shim/support/globs.hpp>
#include <shim/support/libc.hpp>
#include <shim/support/text.hpp>

#include "hang_watch.hpp"

namespace trigger {
namespace {

using Text = std::array<char, 96>;

Text with_duration(const char* verb, uint64_t time_ns) {
  Text text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "%s %" PRIu64 ".%03" PRIu64 " ms", verb,
                                  time_ns / 1'000'000, time_ns / 1000 % 1000));
  return text;
}

uint64_t slow_limit_ns(const shim::Host& host) {
  constexpr uint64_t kWithoutConditionNs = 1'000'000'000;
  const auto limit_us = host.setting<uint64_t>("slower_than_us");
  const bool has_condition = limit_us != 0 || host.setting<uint64_t>("hangs_ms") != 0 ||
                             !host.setting<std::string>("errors").empty();
  return has_condition ? limit_us * 1000 : kWithoutConditionNs;
}

}  // namespace

class Trigger {
 public:
  explicit Trigger(shim::Host& host)
      : host_(host),
        snapshots_(host.extension<shim_snapshots>(SHIM_EXTENSION_SNAPSHOTS)),
        slow_ns_(slow_limit_ns(host)),
        errors_(shim::split(host.setting<std::string>("errors"), ',')),
        threads_(host) {
    if (snapshots_ == nullptr) {
      throw std::runtime_error("this host cannot save snapshots");
    }
    host.leave_arguments();
    const shim::Filter filter{host.setting<std::string>("apis"),
                              host.setting<std::string>("functions")};
    if (const auto hang_ms = host.setting<uint64_t>("hangs_ms"); hang_ms != 0) {
      hangs_.emplace(host, hang_ms * 1'000'000,
                     [this](const shim_function& function, int thread_id, uint64_t open_ns) {
                       return save(function, thread_id, with_duration("hung for", open_ns));
                     });
      host.around(
          filter, [this](const shim::AnyCall& call) { begin_watching(call); },
          [this](const shim::AnyCall& call) { end_watching(call); });
    }
    if (!host.setting<std::string>("errors").empty()) {
      host.for_each_function(filter, [this](const shim_function& function, uint32_t) {
        return error_hooks(function);
      });
    }
    // Innermost, so that the time of a snapshot for an error is not the call's.
    if (slow_ns_ != 0) {
      host.around(
          filter,
          [](const shim::AnyCall& call) { call.raw_slot().words[0] = shim_read_monotonic_ns(); },
          [this](const shim::AnyCall& call) { check_time(call); });
    }
  }

  void start() {
    if (hangs_) {
      hangs_->start();
    }
  }

  void after_fork() { start(); }

  void finish() {
    if (hangs_) {
      hangs_->stop();
    }
  }

 private:
  struct Thread {
    Thread() = default;
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    ~Thread() {
      if (place != nullptr) {
        place->start_ns = 0;
        place->thread_id = 0;
      }
    }

    HangWatch::Place* place = nullptr;
    uint64_t saved_ns = 0;  // when it last finished a snapshot
  };

  bool save(const shim_function& function, int thread_id, const Text& what) const {
    std::array<char, 400> cause{};
    static_cast<void>(std::snprintf(cause.data(), cause.size(),
                                    "%.200s %s in process %d, thread %d", function.name,
                                    what.data(), getpid(), thread_id));
    return snapshots_->save(host_.raw(), cause.data());
  }

  void save(const shim::AnyCall& call, const Text& what) const {
    if (save(call.function(), shim::libc::gettid(), what)) {
      threads_.of(call).saved_ns = shim_read_monotonic_ns();
    }
  }

  // A call within which the thread has saved a snapshot may be slow only for that.
  void check_time(const shim::AnyCall& call) const {
    const uint64_t start_ns = call.raw_slot().words[0];
    const uint64_t now_ns = shim_read_monotonic_ns();
    if (now_ns - std::max(start_ns, threads_.of(call).saved_ns) > slow_ns_ && !call.unfinished()) {
      save(call, with_duration("took", now_ns - start_ns));
    }
  }

  shim_hooks error_hooks(const shim_function& function) {
    const shim_fact* fact = shim_find_fact(&function, SHIM_FACT_ERROR);
    if (fact == nullptr) {
      return {};
    }
    return host_.hooks(shim::NoHook{}, [this, fact](const shim::AnyCall& call) {
      if (const int64_t code = call.unfinished() ? 0 : fact->read(&call.raw()); code != 0) {
        check_error(call, shim_constant_name(fact->type, code), code);
      }
    });
  }

  void check_error(const shim::AnyCall& call, const char* name, int64_t code) const {
    std::array<char, 24> number{};
    static_cast<void>(std::snprintf(number.data(), number.size(), "%" PRId64, code));
    name = name != nullptr ? name : number.data();
    if (Text what{}; errors_.matches(name, number.data())) {
      static_cast<void>(std::snprintf(what.data(), what.size(), "failed with %.80s", name));
      save(call, what);
    }
  }

  // The watcher reads the start before and after the function, so it is 0 while that changes.
  static void show(HangWatch::Place& place, uint64_t start_ns, const shim_function* function) {
    place.start_ns.store(0, std::memory_order_relaxed);
    place.function.store(function, std::memory_order_release);
    place.start_ns.store(start_ns, std::memory_order_release);
  }

  void begin_watching(const shim::AnyCall& call) {
    HangWatch::Place*& place = threads_.of(call).place;
    if (place != nullptr || (place = hangs_->take_place()) != nullptr) {
      call.raw_slot() = {{place->start_ns, reinterpret_cast<uintptr_t>(place->function.load())}};
      show(*place, shim_read_monotonic_ns(), &call.function());
    }
  }

  void end_watching(const shim::AnyCall& call) const {
    if (HangWatch::Place* place = threads_.of(call).place) {
      const auto [start_ns, function] = call.raw_slot().words;
      show(*place, start_ns, reinterpret_cast<const shim_function*>(function));
    }
  }

  shim::Host& host_;
  const shim_snapshots* snapshots_;
  uint64_t slow_ns_;
  shim::GlobList errors_;
  shim::PerThread<Thread> threads_;
  std::optional<HangWatch> hangs_;
};

}  // namespace trigger

SHIM_PLUGIN(trigger::Trigger);
