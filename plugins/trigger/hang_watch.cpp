#include "hang_watch.hpp"

#include <shim/writer.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <shim/support/blocked_signals.hpp>
#include <shim/support/libc.hpp>
#include <shim/support/memory.hpp>
#include <span>
#include <system_error>

namespace trigger {
namespace {

// After the main thread's pthread_exit, a process ends with its last thread. The main one is still
// listed, but has no program.
bool is_last_thread() {
  constexpr nlink_t kLinksOfTwoThreads = 4;
  struct stat status {};
  return stat("/proc/self/task", &status) == 0 && status.st_nlink == kLinksOfTwoThreads &&
         stat("/proc/self/exe", &status) != 0 && errno == ENOENT;
}

}  // namespace

HangWatch::HangWatch(const shim::Host& host, uint64_t limit_ns, Tell tell)
    : host_(host),
      limit_ns_(limit_ns),
      tell_(std::move(tell)),
      places_(static_cast<Place*>(shim::map_unlocked(kPlaces * sizeof(Place)))) {
  if (places_ == nullptr) {
    throw std::bad_alloc();
  }
  madvise(places_, kPlaces * sizeof(Place), MADV_WIPEONFORK);
}

HangWatch::~HangWatch() {
  stop();
  if (thread_) {
    pthread_join(*thread_, nullptr);
  }
  munmap(places_, kPlaces * sizeof(Place));
}

HangWatch::Place* HangWatch::take_place() {
  const int own_id = shim::libc::gettid();
  for (size_t index = 0; index < kPlaces; ++index) {
    if (int none = 0; places_[index].thread_id == 0 &&
                      places_[index].thread_id.compare_exchange_strong(none, own_id)) {
      for (size_t used = used_places_;
           used <= index && !used_places_.compare_exchange_weak(used, index + 1);) {
      }
      return &places_[index];
    }
  }
  return nullptr;
}

void HangWatch::start() {
  const shim::BlockedSignals blocked;
  const auto run = [](void* data) -> void* {
    static_cast<HangWatch*>(data)->watch();
    return nullptr;
  };
  thread_.reset();
  pthread_t thread = 0;
  if (const int failure = pthread_create(&thread, nullptr, run, this)) {
    throw std::system_error(failure, std::generic_category(), "cannot start a thread");
  }
  thread_ = thread;
}

void HangWatch::watch() {
  constexpr uint64_t kLongestPeriodNs = 200'000'000;
  const shim::Unintercepted unintercepted(host_);
  pthread_setname_np(pthread_self(), "shim trigger");
  const timespec period{0, static_cast<long>(std::min(limit_ns_ / 4, kLongestPeriodNs))};
  while (!is_stopping_ && !is_last_thread()) {
    for (Place& place : std::span(places_, used_places_.load())) {
      look_at(place);
    }
    nanosleep(&period, nullptr);
  }
}

void HangWatch::look_at(Place& place) const {
  const uint64_t now_ns = shim_read_monotonic_ns();
  const uint64_t start_ns = place.start_ns;
  const shim_function* function = place.function;
  if (start_ns != 0 && start_ns + limit_ns_ < now_ns && start_ns != place.told_start_ns &&
      start_ns == place.start_ns && tell_(*function, place.thread_id, now_ns - start_ns)) {
    place.told_start_ns = start_ns;
  }
}

}  // namespace trigger
