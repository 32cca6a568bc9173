// The ranks and communicators of a run. OTF2 has one world, so jobs follow each other in it.
#pragma once

#include <set>

#include "formats/otf2/archive.hpp"
#include "formats/sink.hpp"

namespace shim::otf2 {

class Ranks {
 public:
  struct Rank {
    uint32_t index = 0;                     // in that world
    const shim_process* process = nullptr;  // null if it is only known as a peer
  };
  using Key = std::pair<uint32_t, int32_t>;  // a job, and a rank in it

  explicit Ranks(const EventTables& tables);

  // Every event is added before `number`, and the rest is for after that.
  void add(const shim_event& event);
  void number();

  const std::map<Key, Rank>& all() const { return ranks_; }
  uint32_t index_of(const shim_process& process, int32_t rank) const;
  OTF2_CommRef communicator_of(const shim_process& process, const shim_message& message) const;

  // A rank's first location has its index as its id.
  void define(Archive& archive) const;

 private:
  struct Communicator {
    OTF2_CommRef id = 0;
    std::set<int32_t> members;  // those that were seen to use it
  };

  std::vector<uint32_t> jobs_;  // by process
  std::vector<bool> is_added_;  // by process
  std::map<Key, Rank> ranks_;
  std::map<std::pair<uint32_t, uint64_t>, Communicator> communicators_;  // by job and id
};

}  // namespace shim::otf2
