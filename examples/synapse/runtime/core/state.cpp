#include "core/state.hpp"

#include <atomic>
#include <utility>

namespace synapse {
namespace {

// Not destroyed at exit, when devices may still be at work.
std::mutex mutex;
State* current = nullptr;

State* initialized_state() {
  if (current == nullptr) {
    fail(synObjectNotInitialized, "synInitialize has not been called");
  }
  return current;
}

}  // namespace

uint64_t unique_number() {
  static std::atomic<uint64_t> next = 0x1000;
  return next++;
}

const std::shared_ptr<Device>& State::device(synDeviceId id) const {
  const auto found = devices.find(id);
  require(found != devices.end(), "the device {} is not acquired", id);
  return found->second;
}

Locked::Locked() : lock_(mutex), state_(initialized_state()) {}

bool is_initialized() {
  const std::lock_guard lock(mutex);
  return current != nullptr;
}

void install_state(std::unique_ptr<State> state) {
  const std::lock_guard lock(mutex);
  if (current != nullptr) {
    fail(synObjectAlreadyInitialized, "another thread has initialized the library");
  }
  current = state.release();
}

std::unique_ptr<State> take_state() {
  const Locked state;
  return std::unique_ptr<State>(std::exchange(current, nullptr));
}

void forget_state_after_fork() {
  new (&mutex) std::mutex;
  current = nullptr;
}

}  // namespace synapse
