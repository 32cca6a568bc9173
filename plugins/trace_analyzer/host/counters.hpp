// The counters that plugins and the program record, over all threads and processes.
#pragma once

#include <cmath>
#include <map>
#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <string_view>
#include <tuple>

#include "interface.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class CounterTable {
 public:
  static bool is_wanted(const Setup& setup) { return setup.wants(section::kCounters); }

  explicit CounterTable(const Setup& /*setup*/) {}

  void add(const shim_event& event) {
    if (event.type == SHIM_EVENT_COUNTER) {
      add_counter(event);
    }
  }

  void merge(CounterTable&& other) { by_process_.merge(other.by_process_); }
  void finish(Results& /*results*/) const {}
  void report(const Results& results) const;

 private:
  struct Values {
    void add(const Values& later);

    uint64_t count = 0;
    double sum = 0;
    double min = HUGE_VAL;
    double max = -HUGE_VAL;
    double last = 0;
    int64_t last_ns = INT64_MIN;
  };

  void add_counter(const shim_event& event);

  // By process, name and lane. A sum of fractions depends on its order, so each has its own.
  std::map<std::tuple<uint32_t, const shim_name*, const char*>, Values> by_process_;

  SHIM_SAVED(by_process_);
};

}  // namespace trace_analyzer
