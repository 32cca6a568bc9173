// Ids that each rank works out alone, from what the other ranks know too.
#pragma once

#include <shim/record.h>

namespace shim::mpi_companion {

enum class IdKind {
  kCommunicator,
  kGroup,
  kMessage,
  kProvisional,
  kCollective,
  kPartitions,
  kRound
};

template <class... Parts>
uint64_t make_id(IdKind kind, Parts... parts) {
  uint64_t bits = 0;
  const auto mix = [&bits](uint64_t part) {
    bits = (bits ^ part) + 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    bits ^= bits >> 31;
  };
  mix(static_cast<uint64_t>(kind));
  (mix(static_cast<uint64_t>(parts)), ...);
  return bits | SHIM_FLOW_ACROSS_PROCESSES;
}

}  // namespace shim::mpi_companion
