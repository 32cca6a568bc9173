// What is known of one MPI job. docs/mpi.md defines the figures.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <unordered_map>

#include "mpi/cpus.hpp"
#include "mpi/volumes.hpp"
#include "tools/intervals.hpp"
#include "tools/merging.hpp"

namespace trace_analyzer {

// Time in which a call waits for several things goes to the first of these.
enum WaitKind : uint8_t { kLateSender, kAllToAll, kLateBroadcast, kEarlyReduce, kLateReceiver };
using Waits = std::array<int64_t, kLateReceiver + 1>;

inline int64_t sum_of(const Waits& waits) {
  return std::accumulate(waits.begin(), waits.end(), int64_t{0});
}

struct Job;

// A receive of which either the posting or the end has been read so far.
struct Posting {
  shim_message message;
  int64_t start_ns;
};

// What a call that never returned needs; see <shim/messages.h>.
struct Awaited {
  const shim_name* call;
  shim_message message;
};

// Part of the communicator's id is enough among one job's leftovers.
struct Channel {
  uint32_t communicator;
  int32_t from;
  int32_t to;
  int32_t tag;

  auto operator<=>(const Channel&) const = default;
};

struct Rank {
  static constexpr bool kIsPointedTo = true;

  const shim_process* process = nullptr;
  Job* job = nullptr;

  const shim_name* last_call = nullptr;  // these are of MPI calls
  const shim_name* unfinished_call = nullptr;
  int64_t first_seen_ns = INT64_MAX;
  int64_t last_seen_ns = 0;
  std::optional<int64_t> init_end_ns = std::nullopt;
  std::optional<int64_t> finalize_start_ns = std::nullopt;
  bool has_finalized = false;
  bool has_totals = false;
  bool has_summed_messages = false;  // its totals may hold calls that posted or completed any

  uint32_t threads = 0;  // that called MPI
  int64_t mpi_ns = 0;    // on the one that spent most there
  Waits waited{};
  Waits caused{};
  std::vector<std::pair<int32_t, int64_t>> caused_by_waiter{};  // a rank's number may come again
  int64_t unknown_ns = 0;          // in calls that may or may not have been waiting
  int64_t unknown_outside_ns = 0;  // likewise between polls, and in collective I/O

  uint32_t open_sessions = 0;                        // MPI_Init counts as one
  std::unordered_map<uint32_t, Posting> postings{};  // by their numbers
  std::vector<uint64_t> communicators{};             // those that have only some of the ranks
  std::vector<Awaited> awaited{};
  const shim_name* last_poll = nullptr;  // if nothing was sent or completed after it

  int64_t io_ns = 0;  // on the job's files, which is outside MPI
  RankCpus cpus{};

  void hold_up(Rank& waiter, WaitKind kind, int64_t ns);
  int64_t caused_to(const Rank& waiter) const;

  int32_t number() const { return process->rank; }
  int64_t start_ns() const { return init_end_ns.value_or(first_seen_ns); }
  int64_t end_ns() const { return finalize_start_ns.value_or(last_seen_ns); }
  int64_t elapsed_ns() const;  // without the gaps between windows
  int64_t outside_ns() const { return elapsed_ns() - mpi_ns; }
  int64_t unknown_wait_ns() const { return unknown_ns + unknown_outside_ns; }
  bool is_polling() const { return last_poll != nullptr && !has_finalized; }

  SHIM_SAVED(process, job, last_call, unfinished_call, first_seen_ns, last_seen_ns, init_end_ns,
             finalize_start_ns, has_finalized, has_totals, has_summed_messages, threads, mpi_ns,
             waited, caused, caused_by_waiter, unknown_ns, unknown_outside_ns, open_sessions,
             postings, communicators, awaited, last_poll, io_ns, cpus);
};

// A figure over the ranks. Of several that hold an extreme, it names the lowest.
struct Spread {
  int64_t min_ns = 0;
  int64_t mean_ns = 0;
  int64_t max_ns = 0;
  int32_t min_rank = 0;
  int32_t max_rank = 0;
};

// A function of any API that the ranks called.
struct JobFunction {
  static constexpr bool kIsPointedTo = true;

  enum Role { kNotMpi, kWithinRegion, kMpi, kInit, kFinalize, kProbe };

  void merge(const JobFunction& other);

  const shim_name* name = nullptr;
  const char* recorder = nullptr;     // a second profiler's record of it is left out
  const Rank* latest_rank = nullptr;  // each has a first recorder of its own
  Role role = kNotMpi;
  uint64_t calls = 0;
  uint64_t errors = 0;
  int64_t self_ns = 0;
  std::vector<int64_t> ns_by_rank;  // in the order of Job::ranks
  Waits waited{};
  int64_t unknown_ns = 0;
  JobFunction* merged_into = nullptr;

  SHIM_SAVED_EXCEPT((recorder, latest_rank, merged_into), name, role, calls, errors, self_ns,
                    ns_by_rank, waited, unknown_ns);
};

struct Traffic {
  uint64_t messages = 0;
  uint64_t bytes = 0;
};

using RankPair = std::pair<int32_t, int32_t>;

struct Job {
  static constexpr bool kIsPointedTo = true;

  uint32_t index = 0;
  uint32_t size = 0;
  std::vector<Rank> ranks;  // those recorded, in order
  bool is_filtered = false;
  std::optional<IntervalSet> windows{};
  size_t silent_ranks = 0;  // recorded, but with no call that is seen
  // Its processes have several parents, so only their ranks and their order say that they belong.
  bool is_pieced_together = false;

  ByName<JobFunction> functions;
  std::map<RankPair, Traffic> traffic;  // from, to
  JobVolumes volumes;

  uint64_t matched_messages = 0;
  uint64_t unmatched_sends = 0;
  uint64_t unmatched_receives = 0;
  uint64_t backward_messages = 0;  // received before they were sent, by the clocks
  uint64_t complete_collectives = 0;
  uint64_t incomplete_collectives = 0;

  // Between recorded ranks: the messages of which only the send was seen, or only the receive.
  std::set<Channel> unreceived;
  std::set<Channel> unsent;
  // By id, for each collective that some rank awaits: those that have entered it, in order.
  std::map<uint64_t, std::vector<int32_t>> entered;

  // All but the ranks.
  void merge(Job& other);

  bool has_rank(int32_t number) const;

  // A call that never returned has no known length, and may have been the longest wait of all.
  bool is_cut_off() const {
    return std::ranges::any_of(ranks,
                               [](const Rank& rank) { return rank.unfinished_call != nullptr; });
  }
  // Totals do not say when anything happened, and have no messages.
  bool is_timed() const;
  int64_t elapsed_ns() const;
  Waits waited() const;
  int64_t unknown_wait_ns() const;
  // As runs of ranks, each from its first to its last.
  std::vector<RankPair> absent_ranks() const;

  Spread spread_of(std::span<const int64_t> ns_by_rank) const;

  template <class Figure>
  Spread spread_by(Figure figure) const {
    std::vector<int64_t> values;
    values.reserve(ranks.size());
    for (const Rank& rank : ranks) {
      values.push_back(std::invoke(figure, rank));
    }
    return spread_of(values);
  }

  // `sort` is the setting.
  std::vector<const JobFunction*> sorted_functions(const std::string& sort) const;
  // At most `count`, the heaviest first.
  std::vector<std::pair<RankPair, Traffic>> heaviest_pairs(size_t count) const;
};

}  // namespace trace_analyzer
