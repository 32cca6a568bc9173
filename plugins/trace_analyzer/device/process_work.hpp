// What the critical path asks about the work of one process.
#pragma once

#include "device/scene.hpp"

namespace trace_analyzer::device {

class ProcessWork {
 public:
  ProcessWork(const Scene& scene, const shim_process& process);

  // The last command to end at or before that moment, or kNone.
  uint32_t last_ended(int64_t moment_ns) const;
  // The part of `time` that lies between trace windows.
  int64_t unobserved_ns(Interval time) const;

 private:
  const Commands& commands_;
  std::vector<uint32_t> by_end_;
  IntervalSet between_windows_;
};

// The parts of a command that waited for each other, from the last to end back to the first.
std::vector<const Part*> chain_of_parts(const Scene& scene, uint32_t command);

}  // namespace trace_analyzer::device
