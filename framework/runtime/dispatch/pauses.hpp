// The times for which Shim itself holds a thread up, as spans in the capture.
#pragma once

#include <cstdint>

namespace shim {

class Runtime;

enum class PauseCause : uint8_t { kExtendCapture, kBindLibrary, kProcessRun };

// `instance` is an index that no plugin has. Until this is called, no pause is recorded.
void record_pauses(Runtime& runtime, uint32_t instance);

// Lasts as long as the object. It never creates a capture by itself.
class Pause {
 public:
  explicit Pause(PauseCause cause);
  ~Pause() noexcept(false);
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

 private:
  PauseCause cause_;
  uint64_t start_ticks_;
};

}  // namespace shim
