// Matches the parts of messages and collectives, and finds who waited for whom.
#pragma once

#include <shim/saving.hpp>

#include "mpi/job.hpp"
#include "tools/groups.hpp"

namespace trace_analyzer {

struct MpiCall {
  uint64_t serial;
  int64_t start_ns;
  int64_t end_ns;
  Rank* rank;
  JobFunction* function;
};

// It may have waited, and nothing tells.
void add_unknown_wait(const MpiCall& call, int64_t ns);

class WaitFinder {
 public:
  // A probe that was taken to have found the next message that its thread received.
  static constexpr uint8_t kGuessedProbe = 0xFF;

  // Of a received message, `members` is 0 only if this call posted the receive.
  void add(const MpiCall& call, const shim_message& message);

  // `polls` lasts over the calls that looked for `message` in vain, and `share` of it was in them.
  void add_polls(const MpiCall& polls, float share, const shim_message& message);

  // The other's calls come after `serial`. `own` gives the rank here that stands for one of its.
  void merge(const WaitFinder& other, uint64_t serial,
             const std::function<Rank*(const Rank*)>& own);

  // Adds what it finds to the calls' jobs, ranks and functions. Unless it has had all ranks, it
  // keeps what lacks a side, and the waits of the calls in that.
  void match(bool has_all);

 private:
  struct Part {
    uint64_t key;  // of its message or collective
    MpiCall call;
    uint32_t communicator;
    uint32_t members;
    int32_t peer;
    int32_t tag;
    float share;
    uint8_t role;
    uint8_t pattern;
    bool is_polls;
  };

  struct Wait {
    uint64_t key;  // of the call that waits, from its start
    int64_t length_ns;
    Rank* rank;
    JobFunction* function;
    Rank* awaited;  // null if it is unknown whether this is a wait
    float share;
    WaitKind kind;
  };

  static Part part_of(const MpiCall& call, const shim_message& message);
  static bool has_all_sides(std::span<const Part> parts);
  static const Part* find(std::span<const Part> parts, uint8_t role);

  void match_message(std::span<const Part> parts, Job& job);
  void add_message_waits(std::span<const Part> parts, const Part& send, const Part& receive);
  static void note_leftovers(std::span<const Part> parts, Job& job);
  void match_collective(std::span<Part> parts, Job& job);
  void add_collective_waits(std::span<const Part> parts, const Part& last, const Part* root);
  static void note_entered(std::span<const Part> parts, Job& job);

  void add_wait(WaitKind kind, const Part& waiting, const MpiCall& awaited);
  void add_doubt(const Part& waiting, int64_t from_ns, int64_t until_ns);
  void add_doubts(std::span<const Part> parts);
  static void count_once(std::span<Wait> waits);

  Groups<Part> parts_;
  Groups<Wait> waits_;

  SHIM_SAVED(parts_, waits_);
};

}  // namespace trace_analyzer
