// The section "mpi", and the warnings about jobs, which every report has.
#pragma once

#include <shim/saving.hpp>

#include "interface.hpp"
#include "mpi/ranks.hpp"
#include "mpi/report.hpp"
#include "sections.hpp"

namespace trace_analyzer {

class MpiAnalysis {
 public:
  static bool is_wanted(const Setup& setup) { return setup.wants(section::kTrust); }

  explicit MpiAnalysis(const Setup& setup) : ranks_(setup.run()) {}

  void add(const shim_event& event) { ranks_.add(event); }
  void add_group(const shim_event& group) { ranks_.add_group(group); }
  void merge(MpiAnalysis&& other) { ranks_.merge(std::move(other.ranks_)); }
  void settle(bool has_all) { ranks_.settle(has_all); }

  void finish(Results& results) {
    jobs_ = ranks_.finish();
    results.has_jobs = !jobs_.empty();
    advise_on_mpi(results.advice, jobs_);
    advise_on_cpus(results.advice, jobs_);
  }

  void report(const Results& results) const {
    report_mpi(results.run.report(), jobs_, results.sort);
  }

 private:
  MpiRanks ranks_;
  std::vector<const Job*> jobs_;

  SHIM_SAVED_EXCEPT((jobs_), ranks_);
};

}  // namespace trace_analyzer
