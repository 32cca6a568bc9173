// Calls as totals: one record for each function, updated in place in the mapped capture. It serves
// the mode "totals", and the mode "trace" once the capture is full.
#pragma once

#include <shim/sums.h>
#include <shim/window_gaps.h>

#include <array>
#include <atomic>
#include <optional>
#include <shim/writer.hpp>

namespace host_profiler {

class Totals {
 public:
  explicit Totals(shim::Host& host) : host_(host), leases_(host) {}
  Totals(const Totals&) = delete;
  Totals& operator=(const Totals&) = delete;
  ~Totals();

  // For the mode "totals".
  void subscribe(const shim::Filter& filter);

  // The ledgers so far point into the parent's capture.
  void restart_after_fork() { ledgers_ = nullptr; }

  struct Files {
    uint32_t file_id;
    uint32_t source_id;
  };

  // The first word of the call's slot stays 0, as a recorded call's never does.
  void enter(uint32_t function_id, const shim::AnyCall& call, Files files = {});

  // Returns the call's self time, unless it is lost or unfinished.
  std::optional<uint64_t> exit(uint32_t function_id, const shim::AnyCall& call);

  void add_stretch(uint32_t function_id, const shim::AnyCall& call, uint64_t since);

  // These are for a call that `exit` has just ended. The second is null if it cannot be stored.
  Files files_of(const shim::AnyCall& call) const;
  shim_share_record* share_of(uint32_t function_id, const shim::AnyCall& call, Files files);

  // False once further files get no share of their own.
  bool has_room_for_files(const shim::AnyCall& call) const;

  // What calls have taken within this one, which is itself in no total.
  uint64_t take_children_ticks(const shim::AnyCall& call);

 private:
  static constexpr size_t kPageEntries = 1 << 14;
  static constexpr size_t kSharePlaces = 8192;
  static constexpr size_t kMostFileShares = kSharePlaces / 2;

  struct Entry {
    shim_sums_record* record;
    uint64_t* cells;  // the latest table of them; a full one is left as it is for a larger
    uint16_t cell_bits;
    uint16_t free_cells;
    uint32_t outermost_level;  // 1 + the depth of the function's outermost open call, or 0
    shim_share_record* share_without_file;
  };

  using Page = std::array<Entry, kPageEntries>;

  struct OpenCall {
    uint64_t siblings_ticks;
    Files files;
  };

  struct FileShare {
    uint32_t function_id;
    shim_share_record* record;
  };

  // Passes from a thread that ends to one that starts, so that size does not grow with threads.
  // It is mapped, not allocated, because a thread's first call may be in a signal handler.
  struct Ledger {
    Entry& entry(uint32_t id) { return (*pages[id / kPageEntries])[id % kPageEntries]; }

    Ledger* next;
    std::atomic<bool> is_taken;
    shim_writer* writer;
    uint64_t children_ticks;  // of the innermost open call
    size_t file_share_count;
    std::array<OpenCall, SHIM_MAX_DEPTH> open_calls;                        // by depth
    std::array<Page*, SHIM_MAX_WIDE_FUNCTION_ID / kPageEntries + 1> pages;  // by function id
    std::array<FileShare, kSharePlaces> file_shares;                        // a hash table
  };

  struct Lease {
    Lease() = default;
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();
    Ledger* ledger = nullptr;
  };

  // 0 if the call is lost.
  static uint64_t& start_ticks_of(const shim::AnyCall& call) { return call.raw_slot().words[1]; }

  Ledger* take_ledger();
  static shim_sums_record* add_cells(const Ledger& ledger, uint32_t function_id, Entry& entry,
                                     uint32_t events);
  static void count_in_new_cell(Ledger& ledger, uint32_t function_id, uint32_t bucket);

  shim::Host& host_;
  const shim_window_gaps* gaps_ = host_.extension<shim_window_gaps>(SHIM_EXTENSION_WINDOW_GAPS);
  shim::PerThread<Lease> leases_;
  std::atomic<Ledger*> ledgers_ = nullptr;
};

}  // namespace host_profiler
