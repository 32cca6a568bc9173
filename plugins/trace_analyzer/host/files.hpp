// Input and output, by file and direction.
#pragma once

#include <array>
#include <map>
#include <shim/run.hpp>
#include <shim/saving.hpp>

#include "host/call_facts.hpp"
#include "tools/histogram.hpp"

namespace trace_analyzer {

// What a function does to its file. A refill or a drain moves a stream's buffer, and a flush is the
// program's request for a drain.
enum class Access {
  kRead,
  kWrite,
  kBufferedRead,
  kBufferedWrite,
  kRefill,
  kDrain,
  kFlush,
  kSync,
  kOther
};

Access access_of(const shim_name& function);

inline bool is_buffered(Access access) {
  return access == Access::kBufferedRead || access == Access::kBufferedWrite;
}

inline bool is_reading(Access access) {
  return access == Access::kRead || access == Access::kBufferedRead || access == Access::kRefill;
}

class FileTable {
 public:
  // With `has_holes`, a filter may have dropped refills and drains.
  explicit FileTable(bool has_holes) : has_holes_(has_holes) {}

  void add(const shim_event& event, const CallFacts& facts, Access access);
  // For one that another API carried out, and has counted.
  void note_refill(const char* file);
  void merge(FileTable&& other);
  void report(const shim::Report& report);

 private:
  struct Traffic {
    void add(uint64_t more_bytes, uint64_t calls);
    void add(const Traffic& other);

    uint64_t bytes = 0;
    Histogram sizes{0};
  };

  struct Row {
    const char* file = nullptr;  // null for all files
    const char* direction = nullptr;
    uint64_t calls = 0;
    uint64_t errors = 0;
    uint64_t mapped_bytes = 0;
    int64_t total_ns = 0;
    Traffic moved;
    // What the program gave to streams or took from them. It stands in where a run lacks their
    // refills and drains.
    Traffic buffered;
    bool has_refills_or_drains = false;
    bool has_uncounted_buffering = false;  // as by scanf
    bool has_uncounted_moves = false;      // as by aio_write, or through a mapping

    void merge(const Row& other);
    bool has_bytes() const;
    double bytes_per_s() const;
    void report(const shim::Report& report) const;
  };

  void add_to_row(const char* file, size_t direction, const shim_event& event,
                  const CallFacts& facts, Access access);
  std::array<Row, 3> sum_directions();

  bool has_holes_;
  std::map<std::pair<const char*, size_t>, Row> rows_;

  SHIM_SAVED_EXCEPT((has_holes_), rows_);
};

}  // namespace trace_analyzer
