// Enters the handles of one function's calls in the books.
#pragma once

#include "books.hpp"
#include "scan/memory.hpp"

namespace leak_checker {

struct Use {
  const shim_handles* handles;
  Account* account;
  bool is_retain;
};

// A release is entered before the call: by its end, another thread may have the same handle. This
// keeps what is needed to undo it.
struct PendingRelease {
  const Use* use;
  Ledger* ledger;
  uint64_t index;
  Holding before;
  Record second_release;
  bool is_surely_second;
};

// What the trackers of all functions share.
struct Tracking {
  Tracking(shim::Host& host, bool checks_heap);

  Books books;
  shim::Stacks stacks;
  uint32_t stack_depth;
  Range loader;
  shim::PerThread<MappedArray<PendingRelease>> pending;
};

struct OpenCall {
  size_t first_pending;
  uint64_t kept_bytes;  // of the block that realloc is given
};

class Tracker {
 public:
  Tracker(Tracking& tracking, const shim_function& function);

  void add(const Use& use, uint32_t role) {
    (role == SHIM_FACT_RELEASES ? releases_ : acquisitions_).push_back(use);
  }
  bool has_releases() const { return !releases_.empty(); }
  bool is_idle() const { return releases_.empty() && acquisitions_.empty(); }

  void enter(const shim::AnyCall& call) const;
  void exit(const shim::AnyCall& call) const;

 private:
  void enter_hidden(const shim_call& call) const;
  PendingRelease release(const Use& use, Ledger& ledger, uint64_t index, uint64_t value) const;
  void settle(const PendingRelease& release, const shim_call& call) const;
  void acquire(const Use& use, const shim::AnyCall& call) const;

  Tracking& tracking_;
  const char* function_;
  bool is_allocator_;
  const shim_fact* error_ = nullptr;
  std::vector<Use> releases_;
  std::vector<Use> acquisitions_;
};

}  // namespace leak_checker
