// What was analysed while the program ran, and whether it holds for the run as it has ended.
#pragma once

#include "process/part_stream.hpp"

namespace shim {

// It travels as `pack` makes it.
struct EarlyParts {
  struct Process {
    uint32_t index;
    std::string fingerprint;
    uint64_t timed_events;
  };

  struct Analysis {
    std::string key;
    Strings blocks;
  };

  std::vector<Process> processes;
  std::vector<Analysis> analyses;
};

// The early parts that a run's facts have brought, in its shared pass.
class EarlyShare {
 public:
  // Loads them, unless anything that they assumed is untrue. `keys` are those of the entries.
  EarlyShare(RunReader& run, std::span<PassEntry* const> entries, const Strings& keys);

  // The processes that are still to be read, if that is not all.
  std::optional<std::span<const uint32_t>> rest() const { return rest_; }

  // After that reading, since a whole that has had a merge takes no more processes.
  void merge();

 private:
  std::optional<std::vector<uint32_t>> rest_;
  std::vector<std::pair<const PassEntry*, void*>> loaded_;
};

}  // namespace shim
