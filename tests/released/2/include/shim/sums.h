/* Totals of a function's calls, in room that follows the number of their distinct durations. Since
 * ABI 1.1. A reader adds up all such records of one function in a stream. All is [signal-safe]. */
#ifndef SHIM_SUMS_H
#define SHIM_SUMS_H

#include <shim/record.h>

/* b: function id; body: shim_sums_record, and then any number of cells. */
#define SHIM_RECORD_SUMS 0xFF91U

/* It is all zeros in a record that only brings further cells. */
typedef struct shim_sums_record {
  uint64_t entered; /* those that are in no cell are unfinished */
  uint64_t total_ticks;
  uint64_t self_ticks;
  uint64_t min_ticks;
  uint64_t max_ticks;
} shim_sums_record;

/* A cell is 0, or `(1 + bucket) << 48 | finished calls`, with buckets of SHIM_TOTALS_BITS. */
#define SHIM_CELL_COUNT_BITS 48

static inline uint64_t shim_empty_cell(uint32_t bucket) {
  return (uint64_t)(bucket + 1) << SHIM_CELL_COUNT_BITS;
}

static inline uint32_t shim_cell_bucket(uint64_t cell) {
  return (uint32_t)(cell >> SHIM_CELL_COUNT_BITS) - 1;
}

static inline uint64_t shim_cell_calls(uint64_t cell) {
  return cell & ((1ULL << SHIM_CELL_COUNT_BITS) - 1);
}

/* Takes 2^bits cells as a hash table, which must not be full. Returns the bucket's cell, or else
 * the unused one where it belongs. */
static inline uint64_t* shim_find_cell(uint64_t* cells, uint32_t bits, uint32_t bucket) {
  uint32_t place = bucket * 0x9E3779B1U >> (32 - bits);
  while (SHIM_UNLIKELY(shim_cell_bucket(cells[place]) != bucket) && cells[place] != 0) {
    place = (place + 1) & ((1U << bits) - 1);
  }
  return cells + place;
}

#endif
