// Where threads wait for locks, conditions and each other.
#pragma once

#include <map>
#include <shim/saving.hpp>

#include "advice.hpp"
#include "openmp/places.hpp"

namespace trace_analyzer::openmp {

class Locks {
 public:
  void add(const shim_event& wait, const Place* place);
  void merge(Locks&& other, const OwnPlaces& own);
  bool is_empty() const { return rows_.empty(); }
  void advise(Advice& advice) const;

  void report(const shim::Report& report) const;

 private:
  struct Waiter {
    int64_t total_ns = 0;
    // Its first wait that ended.
    int64_t first_ns = 0;
    int64_t released_ns = -1;
  };

  struct Row {
    int64_t stake_ns() const;

    const shim_name* call = nullptr;
    const Place* place = nullptr;
    bool is_lock = false;  // and no condition, barrier or join, where waiting is the purpose
    uint64_t waits = 0;
    uint64_t unfinished = 0;
    int64_t total_ns = 0;
    int64_t max_ns = 0;
    std::map<const shim_track*, Waiter> threads;
  };

  std::vector<const Row*> sorted() const;

  std::map<std::pair<const Place*, const shim_name*>, Row> rows_;

  SHIM_SAVED(rows_);
};

}  // namespace trace_analyzer::openmp
