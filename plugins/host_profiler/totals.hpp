// The totals mode: one record for each function, updated in place in the mapped capture.
#pragma once

#include <array>
#include <atomic>
#include <shim/writer.hpp>

namespace host_profiler {

class Totals {
 public:
  Totals(shim::Host& host, const shim::Filter& filter);
  Totals(const Totals&) = delete;
  Totals& operator=(const Totals&) = delete;
  ~Totals();

  // The ledgers so far point into the parent's capture.
  void restart_after_fork() { ledgers_ = nullptr; }

 private:
  struct Entry {
    shim_totals_record* record;
    uint32_t outermost_level;  // 1 + the depth of the function's outermost open call, or 0
  };

  // Passes from a thread that ends to one that starts, so that size does not grow with threads.
  // It is mapped, not allocated, because a thread's first call may be in a signal handler.
  struct Ledger {
    Ledger* next;
    std::atomic<bool> is_taken;
    shim_writer* writer;
    uint64_t children_ticks;  // of the innermost open call
    std::array<Entry, SHIM_MAX_FUNCTION_ID + 1> entries;
  };

  struct Lease {
    Lease() = default;
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Ledger* ledger = nullptr;
  };

  struct OpenCall {
    uint64_t start_ticks;  // 0 if the call is lost
    uint64_t siblings_ticks;
  };

  Ledger& take_ledger();
  void enter(uint32_t function_id, const shim::AnyCall& call);
  void exit(uint32_t function_id, const shim::AnyCall& call);
  void add_stretch(uint32_t function_id, const shim::AnyCall& call, uint64_t since);

  shim::Host& host_;
  shim::PerThread<Lease> leases_;
  std::atomic<Ledger*> ledgers_ = nullptr;
};

}  // namespace host_profiler
