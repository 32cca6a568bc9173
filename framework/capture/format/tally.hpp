// Totals in memory, which are read from records and written as records. All is signal-safe.
#pragma once

#include <shim/sums.h>

#include <array>
#include <shim/support/plain_vector.hpp>
#include <span>

#include "capture/format/ring_format.hpp"

namespace shim::capture {

using Words = MappedVector<uint64_t>;
using ThreadName = decltype(ChunkHeader::thread_name);

void add_record(Words& words, uint32_t code, uint32_t b, const void* body, size_t body_bytes);

class Tally {
 public:
  struct Row {
    shim_sums_record sums;
    uint32_t function_id;
    uint32_t cell_bits;
    uint32_t used_cells;
    size_t first_cell;
  };

  // Valid until the next call. Null without memory.
  Row* row(uint32_t function_id) {
    return function_id < places_.size() && places_[function_id] != 0
               ? &rows_[places_[function_id] - 1]
               : add_row(function_id);
  }

  void count(Row& row, uint32_t bucket, uint64_t calls) {
    uint64_t& cell = *shim_find_cell(&cells_[row.first_cell], row.cell_bits, bucket);
    if (SHIM_UNLIKELY(cell == 0)) {
      add_cell(row, bucket, calls);
    } else {
      cell += calls;
    }
  }

  void add_share(uint32_t function_id, const shim_share_record& more);

  // Takes sums and shares, and ignores other records.
  void add(uint16_t code, uint32_t function_id, std::span<const uint64_t> body);

  std::span<const Row> rows() const { return {rows_.data(), rows_.size()}; }
  std::span<const uint64_t> cells(const Row& row) const {
    return {&cells_[row.first_cell], size_t{1} << row.cell_bits};
  }

  // Leaves it empty.
  void move_into(Words& words);
  void clear();

  bool has_failed() const;

 private:
  struct Share {
    uint32_t function_id;
    shim_share_record record;
  };

  Row* add_row(uint32_t function_id);
  bool give_cells(Row& row, uint32_t bits);
  void add_cell(Row& row, uint32_t bucket, uint64_t calls);
  shim_share_record* share(uint32_t function_id, uint32_t file_id, uint32_t source_id);
  uint32_t& share_place(uint32_t function_id, uint32_t file_id, uint32_t source_id);
  void add_sums(uint32_t function_id, std::span<const uint64_t> body);

  MappedVector<uint32_t> places_;  // by function id: 1 + the index of its row, or 0
  MappedVector<Row> rows_;
  Words cells_;
  MappedVector<uint32_t> share_places_;  // a hash table, likewise
  MappedVector<Share> shares_;
};

// A tally for each of the first few threads, and one for all further threads of an instance, so
// that their size does not grow with the number of threads.
class Tallies {
 public:
  struct Owner {
    uint32_t instance = 0;
    uint32_t thread_id = 0;  // 0 for the further threads
    ThreadName thread_name{};
    Tally tally;
  };

  Tally& of(uint32_t instance, uint32_t thread_id, const ThreadName& name);
  std::span<Owner> owners() { return std::span(owners_).first(count_); }

  // Adds the totals among a generation's records, which must come in their order.
  void read(std::span<const uint64_t> words);

  // Leaves them empty.
  void move_into(Words& words);
  void forget_owners();

  bool has_failed() const;

 private:
  static constexpr size_t kThreadsApart = 16;

  std::array<Owner, 2 * kThreadsApart> owners_;
  size_t count_ = 0;
  Tally* reading_ = nullptr;
};

}  // namespace shim::capture
