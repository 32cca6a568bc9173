// What is known of how long some calls took.
#pragma once

#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <shim/support/caller_fold.hpp>

#include "tools/histogram.hpp"
#include "tools/merging.hpp"
#include "tools/range_names.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {

inline bool is_finished_call(const shim_event& event) {
  return event.type == SHIM_EVENT_CALL && (event.flags & SHIM_EVENT_UNFINISHED) == 0;
}

// Tells whether the program made a call itself, and not a library within one of its calls.
class ProgramsOwn {
 public:
  bool is(const shim_event& call) {
    return callers_.of(call, true, [](bool is_own, const shim_caller& caller) {
      return is_own &&
             has_trait(*caller.name, SHIM_TRAIT_RANGE | SHIM_TRAIT_REGION | SHIM_TRAIT_FRAME);
    });
  }

 private:
  shim::CallerFold<bool> callers_;
};

// The time of the finished calls that it stands for. That of a frame counts however it ended, as
// the program may well spend all of its time in one that never returns.
int64_t time_in(const shim_event& event);

// What a call adds to the table of what its thread or range did. A frame's callees add their own.
inline int64_t share_of(const shim_event& event) {
  const int64_t time_ns = time_in(event);
  return is_frame(*event.name) && time_ns != 0 ? time_ns - (event.duration_ns - event.self_ns)
                                               : time_ns;
}

class Times {
 public:
  explicit Times(uint32_t histogram_bits = Histogram::kFineBits) : durations_(histogram_bits) {}

  // A call, a group or a totals event.
  void add(const shim_event& event, bool is_recursive);
  // The same, for what may be a piece of a call.
  void add_frame(const shim_event& event, bool is_recursive);
  void merge(const Times& other);

  uint64_t calls() const { return durations_.count() + unfinished_; }
  int64_t total_ns() const { return total_ns_; }
  int64_t median_ns() const { return percentile_ns(50); }

  // Greater for what comes earlier, by an option of the setting `sort`.
  int64_t weight(const std::string& sort) const;

  // Cells of the open row.
  void report(const shim::Report& report, uint32_t spread_flags = 0) const;
  void report_spread(const shim::Report& report) const;

 private:
  void add_unusual(const shim_event& event, bool is_recursive);
  void add_repeats(const shim_event& event);
  int64_t percentile_ns(uint64_t percent) const;

  Histogram durations_;
  uint64_t unfinished_ = 0;
  int64_t total_ns_ = 0;
  int64_t recursive_ns_ = 0;   // already within the total
  int64_t unfinished_ns_ = 0;  // within those two
  int64_t self_ns_ = 0;
  int64_t min_ns_ = INT64_MAX;
  int64_t max_ns_ = 0;

  SHIM_SAVED(durations_, unfinished_, total_ns_, recursive_ns_, unfinished_ns_, self_ns_, min_ns_,
             max_ns_);
};

// For rows that have a `name` and `times`.
template <class Row>
void sort_rows(std::vector<const Row*>& rows, const std::string& sort) {
  std::ranges::stable_sort(rows, {}, [&sort](const Row* row) {
    return std::pair(~row->times.weight(sort), std::string_view(row->name->name));
  });
}

template <class Map>
auto sorted_rows(const Map& rows_by_key, const std::string& sort) {
  std::vector<const typename Map::mapped_type*> rows;
  rows.reserve(rows_by_key.size());
  for (const auto& [key, row] : rows_by_key) {
    rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, NameOrder(), [](const auto* row) { return row->name; });
  sort_rows(rows, sort);
  return rows;
}

}  // namespace trace_analyzer
