// The times for which Shim itself holds a thread up.
#pragma once

#include "runtime/dispatch/cost.hpp"

namespace shim {

class Runtime;

enum class PauseCause : uint8_t { kExtendCapture, kBindLibrary, kProcessRun };

// Each counts as a cost. With `has_spans`, it is recorded too, under an index that no plugin has.
void watch_pauses(Runtime& runtime, bool has_spans, uint32_t instance);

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
  CostScope cost_;
};

}  // namespace shim
