// A job whose collectives run beside the program, as torch.distributed's do; see
// <shim/relations.h>.
#pragma once

#include <shim/saving.hpp>

#include "interface.hpp"
#include "mpi/job.hpp"
#include "sections.hpp"
#include "tools/intervals.hpp"

namespace trace_analyzer {

class CollectiveAnalysis {
 public:
  static bool is_wanted(const Setup& setup) { return setup.wants(section::kTrust); }

  explicit CollectiveAnalysis(const Setup& setup);

  void add(const shim_event& event) {
    if (may_be_job_ && event.track->process->rank >= 0) {
      add_of_rank(event);
    }
  }

  void add_group(const shim_event& group) { add(group); }
  void merge(CollectiveAnalysis&& other);
  void finish(Results& results);
  void report(const Results& results) const;

 private:
  struct Part {
    Interval time;
    int64_t id;
    int64_t members;
    int64_t pattern;
    const shim_name* name;
    const shim_track* track;
    // From here on, once they are matched.
    uint32_t rank = 0;  // in the job's
    uint32_t awaited = 0;
    int64_t released_ns = INT64_MIN;  // when that one came
    bool is_complete = false;
  };

  void add_of_rank(const shim_event& event);
  void find_ranks(const shim_run& run);
  void match(std::span<Part> parts);
  void count(std::span<const Part> parts);
  void advise(Advice& advice) const;
  std::vector<std::string> warnings() const;
  void note_verdict(const shim::Report& report) const;
  void add_figures(const shim::Report& report) const;
  void add_tables(const shim::Report& report, const std::string& sort) const;

  bool may_be_job_;
  bool knows_waits_ = false;
  std::vector<Interval> extents_;  // by the process's index
  std::vector<Part> parts_;
  Job job_;
  std::vector<int64_t> transfer_ns_;  // by rank, as in the job

  SHIM_SAVED_EXCEPT((may_be_job_, knows_waits_, job_, transfer_ns_), extents_, parts_);
};

}  // namespace trace_analyzer
