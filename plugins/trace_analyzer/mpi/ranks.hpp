// Gathers the figures of a run's MPI jobs from its events.
#pragma once

#include <shim/saving.hpp>
#include <unordered_map>

#include "mpi/call_history.hpp"

namespace trace_analyzer {

class MpiRanks {
 public:
  explicit MpiRanks(const shim::Run& run);

  void add(const shim_event& event) {
    if (event.track != track_) {
      switch_to(event.track);
    }
    if (thread_ != nullptr) {
      event.repeat_count != 0 ? add_several(event) : add_of_rank(event);
    }
  }

  void add_group(const shim_event& group) {
    if (group.track != track_) {
      switch_to(group.track);
    }
    if (thread_ != nullptr) {
      add_several(group);
    }
  }

  void merge(MpiRanks&& other);
  // Matches the messages and collectives whose ranks have all been read.
  void settle(bool has_all);

  // The jobs with a recorded MPI call, in order of start.
  std::vector<const Job*> finish();

 private:
  struct Thread {
    Rank* rank = nullptr;
    size_t rank_index = 0;  // in its job's ranks
    bool has_called_mpi = false;
    // The time in outermost MPI calls: for each depth, in the calls whose parent is still to come.
    std::vector<int64_t> mpi_ns_by_depth{0};
    int64_t file_polls_ns = 0;  // the part of it that turned out to be I/O
    CallHistory history;

    // Its history has ended by then.
    SHIM_SAVED_EXCEPT((history), rank, rank_index, has_called_mpi, mpi_ns_by_depth, file_polls_ns);
  };

  void switch_to(const shim_track* track);
  void add_of_rank(const shim_event& event, uint64_t calls = 1);
  void add_several(const shim_event& event);
  JobFunction& find_function(const shim_event& event);
  void add_totals(const shim_event& event, JobFunction& function);
  void note_seen(const shim_event& event, int64_t end_ns);
  void add_mpi_call(const shim_event& event, JobFunction& function);
  void add_mpi_time(uint32_t depth, std::optional<int64_t> own_ns);
  bool note_start_or_end(const shim_event& event, const JobFunction& function);
  void add_messages(const shim_event& event, JobFunction& function);

  std::deque<Job> jobs_;
  std::unordered_map<const shim_process*, Rank*> ranks_;
  std::unordered_map<const shim_track*, Thread> threads_;
  WaitFinder waits_;
  uint64_t call_serial_ = 0;

  const shim_track* track_ = nullptr;
  Thread* thread_ = nullptr;             // null unless the track is a rank's
  std::vector<JobFunction*> functions_;  // those met on the track, by the name's index

  SHIM_SAVED_EXCEPT((ranks_, track_, thread_, functions_), jobs_, threads_, waits_, call_serial_);
};

}  // namespace trace_analyzer
