// Matches the parts of messages and collectives, and finds who waited for whom.
#pragma once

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

class WaitFinder {
 public:
  void add(const MpiCall& call, const shim_message& message);

  // `probe` is a blocking probe, after which its thread received `message`.
  void add_probe(const MpiCall& probe, shim_message message);

  // `adopt(MpiCall&)` makes a call of the other's refer to this one's ranks and functions.
  template <class Adopt>
  void merge(WaitFinder&& other, Adopt adopt) {
    other.parts_.drain([&](std::span<Part> parts) {
      for (Part& part : parts) {
        adopt(part.call);
        parts_.add(part);
      }
    });
  }

  // Adds what it finds to the calls' jobs, ranks and functions.
  void finish();

 private:
  struct Part {
    uint64_t key;  // of its message or collective
    MpiCall call;
    uint32_t members;
    uint8_t role;
    uint8_t pattern;
    bool is_root;
  };

  struct Wait {
    uint64_t key;  // of the call that waits, from its start
    int64_t length_ns;
    Rank* rank;
    JobFunction* function;
    Rank* awaited;
    WaitKind kind;
  };

  void match_message(std::span<const Part> parts, Job& job);
  void match_collective(std::span<Part> parts, Job& job);
  void add_wait(WaitKind kind, const MpiCall& waiting, const MpiCall& awaited);
  static void count_once(std::span<Wait> waits);

  Groups<Part> parts_;
  Groups<Wait> waits_;
};

}  // namespace trace_analyzer
