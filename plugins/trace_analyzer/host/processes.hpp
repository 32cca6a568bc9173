// What each process took, and how it ended. It needs no events.
#pragma once

#include "interface.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class ProcessTable {
 public:
  static bool is_wanted(const Setup& setup) { return setup.wants(section::kProcesses); }

  explicit ProcessTable(const Setup& /*setup*/) {}

  void add(const shim_event& /*event*/) const {}
  void merge(ProcessTable&& /*other*/) const {}
  void finish(Results& /*results*/) const {}
  static void report(const Results& results);
};

}  // namespace trace_analyzer
