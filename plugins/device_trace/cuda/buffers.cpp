#include "buffers.hpp"

#include <shim/held_events.h>
#include <unistd.h>

#include <chrono>
#include <shim/support/blocked_signals.hpp>
#include <shim/writer.hpp>
#include <system_error>
#include <thread>

#include "device_clock.hpp"
#include "records.hpp"
#include "unnoticed.hpp"

namespace device_trace::cuda {
namespace {

// CUPTI's own periodic flush returns only full buffers, so a quiet program's would never come.
constexpr std::chrono::milliseconds kFlushPeriod{100};

// The program may exit from a signal handler, with a lock held that the flush needs.
constexpr std::chrono::seconds kLongestLastFlush{10};
constexpr std::chrono::seconds kLongestHastyFlush{2};

Buffers* instance = nullptr;
std::atomic<bool> has_yielded = false;

// CUPTI cannot be told to take its own clock again.
uint64_t read_clock_for_cupti() {
  using std::chrono::nanoseconds;
  return static_cast<uint64_t>(
      has_yielded ? nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()
                  : now_ns());
}

}  // namespace

Buffers::Buffers(const shim::Host& host, void* library, Client& client)
    : host_(host), cupti_{library}, client_(client), pid_(getpid()) {}

Buffers& Buffers::start(const shim::Host& host, void* library, Client& client) {
  if (instance != nullptr) {
    throw std::runtime_error("another instance of DeviceTrace has CUPTI's records");
  }
  instance = new Buffers(host, library, client);
  const Cupti& cupti = instance->cupti_;
  // Its own is the time of day, which can jump.
  cupti.require(cupti.set_clock(read_clock_for_cupti), "take a clock");
  const auto on_request = [](uint8_t** buffer, size_t* size, size_t* most_records) {
    *buffer = nullptr;
    run_unnoticed(instance->host_, [&] { *buffer = instance->lend(); });
    *size = *buffer != nullptr ? kBufferBytes : 0;
    *most_records = 0;
  };
  const auto on_return = [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used_bytes) {
    run_unnoticed(instance->host_, [&] { instance->take_back(buffer, used_bytes); });
  };
  cupti.require(cupti.set_buffer_callbacks(on_request, on_return), "take buffers");
  for (const CUpti_ActivityKind kind : kRecordKinds) {
    cupti.require(cupti.enable(kind), "record a device's work");
  }
  instance->start_flusher();
  // Now, so that it runs before CUPTI's destructors. A plugin's `finish` comes after those.
  if (atexit([] { run_unnoticed(instance->host_, [] { instance->end(); }); }) != 0) {
    throw std::bad_alloc();
  }
  host.extension<shim_held_events>(SHIM_EXTENSION_HELD_EVENTS)
      ->collect_before_end(
          host.raw(), [](void*) { instance->drain(kLongestHastyFlush); }, nullptr);
  return *instance;
}

uint8_t* Buffers::lend() {
  auto buffer = std::make_unique<Buffer>();
  uint8_t* bytes = buffer->bytes.data();
  const std::lock_guard lock(lent_mutex_);
  lent_.emplace(bytes, std::move(buffer));
  return bytes;
}

// It may be one that an earlier client of CUPTI lent, which is not ours to read or free.
void Buffers::take_back(uint8_t* buffer, size_t used_bytes) {
  if (getpid() != pid_) {
    return;
  }
  std::unique_lock lock(lent_mutex_);
  const auto ours = lent_.extract(buffer);
  lock.unlock();
  if (ours) {
    read(buffer, used_bytes);
  }
  if (size_t dropped = 0;
      cupti_.take_dropped(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped != 0) {
    client_.count_dropped(dropped);
  }
}

void Buffers::read(uint8_t* buffer, size_t used_bytes) {
  const std::lock_guard lock(reader_mutex_);
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
  while (used_bytes != 0 &&
         (result = cupti_.next_record(buffer, used_bytes, &record)) == CUPTI_SUCCESS) {
    client_.read(*record);
  }
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
    client_.count_dropped(1);
  }
}

void Buffers::flush() const {
  if (!is_ending_) {
    cupti_.flush(0);
  }
}

void Buffers::start_flusher() {
  const shim::BlockedSignals blocked;
  pthread_t thread{};
  const auto run = [](void*) -> void* {
    run_unnoticed(instance->host_, [] { instance->flush_until_exit(); });
    return nullptr;
  };
  if (const int failure = pthread_create(&thread, nullptr, run, nullptr)) {
    throw std::system_error(failure, std::generic_category(), "cannot start a thread");
  }
  pthread_setname_np(thread, "shim cuda");
  pthread_detach(thread);
}

void Buffers::flush_until_exit() {
  for (bool is_last = false; !is_last;) {
    wake_.try_acquire_for(kFlushPeriod);
    const uint64_t asked = drains_asked_;
    if (asked == drains_done_) {
      flush();
      continue;
    }
    is_last = is_ending_;
    cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    take_back(nullptr, 0);  // records may have been dropped for want of any buffer
    if (!is_last) {
      client_.conclude();
    }
    drains_done_ = is_last ? UINT64_MAX : asked;
  }
}

void Buffers::yield() {
  end();
  if (void* disable = dlsym(cupti_.library, "cuptiActivityDisable")) {
    for (const CUpti_ActivityKind kind : kRecordKinds) {
      reinterpret_cast<decltype(&cuptiActivityDisable)>(disable)(kind);
    }
  }
  has_yielded = true;
}

void Buffers::end() {
  is_ending_ = true;
  drain(kLongestLastFlush);
}

// A forked child has neither our thread nor CUPTI's, and a flush would hang there.
void Buffers::drain(std::chrono::nanoseconds longest) {
  if (getpid() != pid_) {
    return;
  }
  const shim::Uncancellable uncancellable;
  const uint64_t ticket = ++drains_asked_;
  wake_.release();
  for (const int64_t limit_ns = now_ns() + longest.count(); drains_done_ < ticket;) {
    if (now_ns() > limit_ns) {
      shim::capture_of(host_).warn(host_.raw(), "CUPTI did not return its last records at exit");
      return;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

}  // namespace device_trace::cuda
