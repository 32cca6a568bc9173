// The section on leaks: collects the events of <shim/leaks.h>, and judges them.
#pragma once

#include <shim/leaks.h>

#include <shim/run.hpp>
#include <shim/saving.hpp>

#include "interface.hpp"
#include "leaks/findings.hpp"

namespace trace_analyzer::leaks {

inline bool is_leak_event(const shim_event& event) {
  return event.type == SHIM_EVENT_INSTANT && event.track->thread_id == 0 &&
         std::string_view(event.track->name) == SHIM_LEAKS_LANE;
}

class Check {
 public:
  static bool is_wanted(const Setup& setup);

  explicit Check(const Setup& /*setup*/) {}

  void add(const shim_event& event) {
    if (is_leak_event(event)) {
      add_own(event);
    }
  }

  void merge(Check&& other) { processes_.merge(other.processes_); }
  void finish(Results& /*results*/) const {}

  // Without such events, it adds nothing.
  void report(const Results& results) const;

  using SiteId = std::pair<int64_t, int64_t>;  // its part and number

  struct Site {
    Origin origin;
    Amount held;
    Amount lost;
    Amount indirectly_lost;
    Amount possibly_lost;
    uint64_t peak_bytes = 0;
    std::set<std::string_view> paths;
  };

  struct SecondRelease {
    Origin origin;
    SiteId site;
    uint64_t times;
  };

  // One kind of handle in one process.
  struct Ledger {
    uint64_t acquired = 0;
    Amount peak;
    std::map<int64_t, uint64_t> peak_bytes_by_part;
    std::map<SiteId, Site> sites;
    std::vector<SecondRelease> second_releases;
  };

  struct Process {
    const shim_process* process = nullptr;
    int64_t start_ns = 0;
    int64_t outcome = SHIM_LEAKS_NOT_ENDED;
    std::map<std::string_view, Ledger> ledgers;
  };

 private:
  void add_own(const shim_event& event);
  void add_section(const shim::Host& host, const shim::Run& run) const;

  std::map<uint32_t, Process> processes_;  // by index

  SHIM_SAVED(processes_);
};

}  // namespace trace_analyzer::leaks
