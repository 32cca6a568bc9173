// A call's messages, as OTF2's MPI records.
#pragma once

#include "formats/otf2/ranks.hpp"

namespace shim::otf2 {

OTF2_RegionRole role_of(const shim_event& event);

class MpiRecords {
 public:
  MpiRecords(const Archive& archive, const Ranks& ranks) : archive_(archive), ranks_(ranks) {}

  // Just after the call is entered, and just before it is left.
  void write_starts(OTF2_EvtWriter* writer, const shim_event& call);
  void write_ends(OTF2_EvtWriter* writer, const shim_event& call);

 private:
  OTF2_ErrorCode end_collective(OTF2_EvtWriter* writer, const shim_event& call,
                                const shim_message& message);

  const Archive& archive_;
  const Ranks& ranks_;
  // The non-blocking collectives under way, by process and id.
  std::map<std::pair<uint32_t, uint64_t>, OTF2_CollectiveOp> pending_;
};

}  // namespace shim::otf2
