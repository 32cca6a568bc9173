// Where the time went, by function, over all threads and processes.
#pragma once

#include <deque>
#include <shim/run.hpp>

#include "tools/histogram.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {

class FunctionTable {
 public:
  // Inline, since it runs for each of millions of calls.
  [[gnu::always_inline]] void add(const shim_event& event) {
    if (event.type != SHIM_EVENT_CALL || (event.flags & SHIM_EVENT_UNFINISHED) != 0) {
      add_unusual(event);
      return;
    }
    Row& row = row_of(event);
    add_times(event, row);
    row.durations.add(event.duration_ns, 1);
    row.min_ns = std::min(row.min_ns, event.duration_ns);
    row.max_ns = std::max(row.max_ns, event.duration_ns);
    row.has_details = true;
    if (event.attribute_count != 0 || event.message_count != 0) {
      add_details(event, row);
    } else if (event.repeat_count != 0) {
      add_repeats(event, row);
    }
  }

  void report(const shim::Report& report, const std::string& sort, size_t most_rows,
              bool wants_text) const;

 private:
  // Two profilers in one chain see the same calls, so each has rows of its own.
  struct Row {
    const shim_name* name = nullptr;
    const char* recorder = nullptr;
    Row* other_recorder = nullptr;
    Histogram durations;
    uint64_t unfinished = 0;
    int64_t total_ns = 0;
    int64_t self_ns = 0;
    int64_t min_ns = INT64_MAX;
    int64_t max_ns = 0;
    bool has_details = false;  // totals know nothing of bytes and errors
    std::optional<uint64_t> bytes;
    uint64_t errors = 0;

    uint64_t calls() const { return durations.count() + unfinished; }
    int64_t percentile_ns(uint64_t percent) const;
  };

  Row& row_of(const shim_event& event) {
    const uint32_t index = event.name->index;
    Row* first = index < rows_by_name_.size() ? rows_by_name_[index] : nullptr;
    return first != nullptr && first->recorder == event.track->recorder ? *first : find_row(event);
  }

  static void add_times(const shim_event& event, Row& row) {
    add_to(row.total_ns, (event.flags & SHIM_EVENT_RECURSIVE) != 0 ? 0 : event.duration_ns);
    add_to(row.self_ns, event.self_ns);
  }

  Row& find_row(const shim_event& event);
  void add_unusual(const shim_event& event);
  static void add_totals(const shim_totals& totals, Row& row);
  static void add_repeats(const shim_event& event, Row& row);
  static void add_details(const shim_event& event, Row& row);
  std::vector<const Row*> sorted(const std::string& sort) const;
  static void report_text(const shim::Report& report, std::span<const Row*> rows, size_t most_rows);
  static void report_json(const shim::Report& report, const Row& row);

  std::deque<Row> rows_;
  std::vector<Row*> rows_by_name_;
};

}  // namespace trace_analyzer
