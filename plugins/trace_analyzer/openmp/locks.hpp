// Where threads wait for locks, conditions and each other.
#pragma once

#include <set>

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
  struct Row {
    const shim_name* call = nullptr;
    const Place* place = nullptr;
    bool is_lock = false;  // and no condition, barrier or join, where waiting is the purpose
    uint64_t waits = 0;
    uint64_t unfinished = 0;
    int64_t total_ns = 0;
    int64_t max_ns = 0;
    std::set<const shim_track*> threads;
  };

  std::vector<const Row*> sorted() const;

  std::map<std::pair<const Place*, const shim_name*>, Row> rows_;
};

}  // namespace trace_analyzer::openmp
