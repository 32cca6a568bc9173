#include "mpi/ranks.hpp"

#include <shim/windows.h>

#include <unordered_set>

#include "host/times.hpp"
#include "mpi/membership.hpp"
#include "tools/last_call.hpp"
#include "tools/merging.hpp"
#include "tools/range_names.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

JobFunction::Role role_of(const shim_name& function) {
  if (has_trait(function, SHIM_TRAIT_WITHIN_REGION)) {
    return JobFunction::kWithinRegion;
  }
  if (!has_trait(function, SHIM_TRAIT_JOB)) {
    return JobFunction::kNotMpi;
  }
  if (has_trait(function, SHIM_TRAIT_STARTS_JOB)) {
    return JobFunction::kInit;
  }
  if (has_trait(function, SHIM_TRAIT_PROBES)) {
    return JobFunction::kProbe;
  }
  return has_trait(function, SHIM_TRAIT_ENDS_JOB) ? JobFunction::kFinalize : JobFunction::kMpi;
}

bool is_start_or_end(const JobFunction& function) {
  return function.role == JobFunction::kInit || function.role == JobFunction::kFinalize;
}

// A receive stands in for the send of a rank that was not recorded.
void add_traffic(const Rank& rank, const shim_message& message) {
  const bool is_sent = message.role == SHIM_MESSAGE_SENT;
  if (message.peer >= 0 &&
      (is_sent || (message.role == SHIM_MESSAGE_RECEIVED && !rank.job->has_rank(message.peer)))) {
    Traffic& traffic = rank.job->traffic[is_sent ? RankPair(rank.number(), message.peer)
                                                 : RankPair(message.peer, rank.number())];
    ++traffic.messages;
    traffic.bytes += message.bytes;
  }
}

// They count as absent: zeros would make the others look unbalanced.
void drop_silent_ranks(Job& job) {
  const auto is_silent = [](const Rank& rank) { return rank.threads == 0; };
  for (auto& [name, function] : job.functions) {
    std::vector<int64_t> kept;
    for (size_t index = 0; index < job.ranks.size(); ++index) {
      if (!is_silent(job.ranks[index])) {
        kept.push_back(function.ns_by_rank[index]);
      }
    }
    function.ns_by_rank = std::move(kept);
  }
  job.silent_ranks = std::erase_if(job.ranks, is_silent);
}

}  // namespace

MpiRanks::MpiRanks(const shim::Run& run) {
  // A call that a filter drops would count as time outside MPI.
  if (!run.info().has_holes) {
    jobs_ = find_jobs(run.processes());
  }
  for (Job& job : jobs_) {
    job.is_filtered = shim_is_partial(&run.info());
    for (const shim_window* window : std::span(run.info().windows, run.info().window_count)) {
      (job.windows ? *job.windows : job.windows.emplace()).add({window->start_ns, window->end_ns});
    }
    for (Rank& rank : job.ranks) {
      rank.job = &job;
      ranks_[rank.process] = &rank;
    }
  }
}

void MpiRanks::switch_to(const shim_track* track) {
  track_ = track;
  thread_ = nullptr;
  if (jobs_.empty() || (track->flags & SHIM_TRACK_DEVICE) != 0) {
    return;
  }
  if (const auto found = ranks_.find(track->process); found != ranks_.end()) {
    thread_ = &threads_[track];
    thread_->rank = found->second;
    thread_->rank_index = static_cast<size_t>(found->second - found->second->job->ranks.data());
    functions_.clear();
  }
}

JobFunction& MpiRanks::find_function(const shim_event& event) {
  const uint32_t index = event.name->index;
  Job& job = *thread_->rank->job;
  JobFunction& function = job.functions[event.name];
  if (function.name == nullptr) {
    function.name = event.name;
    function.role = role_of(*event.name);
    function.ns_by_rank.resize(job.ranks.size());
  }
  if (std::exchange(function.latest_rank, thread_->rank) != thread_->rank) {
    function.recorder = track_->recorder;
  }
  functions_.resize(std::max<size_t>(functions_.size(), index + 1));
  return *(functions_[index] = &function);
}

void MpiRanks::add_of_rank(const shim_event& event, uint64_t calls) {
  if (event.type != SHIM_EVENT_CALL && event.type != SHIM_EVENT_TOTALS) {
    return;
  }
  JobFunction* known =
      event.name->index < functions_.size() ? functions_[event.name->index] : nullptr;
  JobFunction& function = known != nullptr ? *known : find_function(event);
  if (function.recorder != track_->recorder) {
    return;
  }
  // Most nested calls of other APIs are the MPI library's own, and totals do not tell them apart.
  if (function.role == JobFunction::kWithinRegion ||
      (function.role == JobFunction::kNotMpi &&
       (event.depth != 0 || event.type != SHIM_EVENT_CALL ||
        is_helpers_wait(*event.name, *track_)))) {
    add_mpi_time(event.depth, std::nullopt);
    return;
  }
  add_capped(function.ns_by_rank[thread_->rank_index],
             (event.flags & SHIM_EVENT_RECURSIVE) != 0 ? 0 : event.duration_ns);
  add_to(function.self_ns, event.self_ns);
  if (event.type == SHIM_EVENT_TOTALS) {
    add_totals(event, function);
    return;
  }
  function.calls += calls;
  if (function.role == JobFunction::kNotMpi) {
    add_mpi_time(event.depth, std::nullopt);
  } else {
    add_mpi_call(event, function);
  }
}

// A group, or a call with its repeats. All but the last count as one long call, which keeps every
// sum; the last says when they ended.
void MpiRanks::add_several(const shim_event& event) {
  const shim_repeat last = last_call_of(event);
  shim_event part = event;
  if (const uint64_t calls = shim::calls_in(event); calls > 1) {
    part.self_ns = part.duration_ns = time_in(event) - last.duration_ns;
    add_of_rank(part, calls - 1);
  }
  part.start_ns = last.start_ns;
  part.self_ns = part.duration_ns = last.duration_ns;
  add_of_rank(part);
}

void MpiRanks::add_totals(const shim_event& event, JobFunction& function) {
  function.calls += shim::calls_in(event);
  Rank& rank = *thread_->rank;
  thread_->has_called_mpi = rank.has_totals = true;
  if (event.totals->unfinished_calls != 0) {
    rank.unfinished_call = event.name;
  } else if (function.role == JobFunction::kFinalize) {
    rank.has_finalized = true;
  }
  // A loop that polls in vain soon fills a capture, and changes nothing of who waits for whom.
  const bool has_bytes = shim::find_attribute(event, "bytes") != nullptr;
  if (is_poll(event) && !has_bytes) {
    rank.last_poll = event.name;
  } else if (has_bytes || is_start_or_end(function) || event.totals->unfinished_calls != 0 ||
             event.kind == SHIM_KIND_SYNC || event.kind == SHIM_KIND_COMMUNICATION) {
    rank.has_summed_messages = true;
  }
  const bool is_io = is_job_file_call(event);
  add_capped(rank.io_ns, is_io ? event.duration_ns : 0);
  add_mpi_time(0, is_start_or_end(function) || is_io ? 0 : event.duration_ns);
}

inline void MpiRanks::note_seen(const shim_event& event, int64_t end_ns) {
  Rank& rank = *thread_->rank;
  thread_->has_called_mpi = true;
  rank.first_seen_ns = std::min(rank.first_seen_ns, event.start_ns);
  if (end_ns >= rank.last_seen_ns) {
    rank.last_seen_ns = end_ns;
    rank.last_call = event.name;
  }
}

inline void MpiRanks::add_mpi_call(const shim_event& event, JobFunction& function) {
  Rank& rank = *thread_->rank;
  note_seen(event, event.start_ns + event.duration_ns);
  if ((event.flags & SHIM_EVENT_UNFINISHED) != 0) {
    rank.unfinished_call = event.name;
  }
  function.errors +=
      event.attribute_count != 0 && shim::find_attribute(event, "error") != nullptr ? 1 : 0;
  const bool is_within_run = !(is_start_or_end(function) && note_start_or_end(event, function)) &&
                             event.start_ns < rank.finalize_start_ns.value_or(INT64_MAX);
  if (is_job_file_call(event)) {
    const int64_t polls_ns = thread_->history.take_polls_of_file(event, function);
    add_capped(thread_->file_polls_ns, polls_ns);
    add_capped(rank.io_ns, event.duration_ns + polls_ns);
    rank.job->volumes.add_file_call(event, polls_ns);
    add_mpi_time(event.depth, 0);
    if (event.kind == SHIM_KIND_IO) {  // and not a wait for a file's request
      add_messages(event, function);
    }
    return;
  }
  add_mpi_time(event.depth, is_within_run ? event.duration_ns : 0);
  add_messages(event, function);
}

// A rank may open MPI several times, as sessions. Returns whether this call bounds its run.
bool MpiRanks::note_start_or_end(const shim_event& event, const JobFunction& function) {
  Rank& rank = *thread_->rank;
  if (function.role == JobFunction::kInit) {
    ++rank.open_sessions;
    rank.finalize_start_ns.reset();
    rank.has_finalized = false;
    if (rank.init_end_ns) {
      return false;
    }
    rank.init_end_ns = event.start_ns + event.duration_ns;
    rank.cpus.note_start(event);
    thread_->mpi_ns_by_depth = {0};
    return true;
  }
  rank.open_sessions -= std::min(rank.open_sessions, 1U);
  if (rank.open_sessions == 0) {
    rank.finalize_start_ns = event.start_ns;
    rank.cpus.note_end(event);
    rank.has_finalized = (event.flags & SHIM_EVENT_UNFINISHED) == 0;
  }
  return rank.open_sessions == 0;
}

// A call comes after its children. An MPI call replaces their time, and any other passes it up.
inline void MpiRanks::add_mpi_time(uint32_t depth, std::optional<int64_t> own_ns) {
  std::vector<int64_t>& by_depth = thread_->mpi_ns_by_depth;
  int64_t children_ns = 0;
  if (by_depth.size() != depth + 1) {
    for (; by_depth.size() > depth + 1; by_depth.pop_back()) {
      add_capped(children_ns, by_depth.back());
    }
    by_depth.resize(depth + 1);
  }
  add_capped(by_depth.back(), own_ns.value_or(children_ns));
}

void MpiRanks::add_messages(const shim_event& event, JobFunction& function) {
  call_serial_ += 2;
  const MpiCall call{call_serial_, event.start_ns, event.start_ns + event.duration_ns,
                     thread_->rank, &function};
  thread_->history.add(call, event, waits_);
  for (const shim_message& message : shim::messages_of(event)) {
    add_traffic(*call.rank, message);
    call.rank->job->volumes.add_if_collective(*event.name, message);
  }
}

// Each part has all jobs and ranks, but has counted only its own processes.
void MpiRanks::merge(MpiRanks&& other) {
  for (auto& [track, thread] : other.threads_) {
    thread.history.end();
  }
  for (Job& theirs : other.jobs_) {
    jobs_[theirs.index].merge(theirs);
  }
  const auto own = [this](const Rank* theirs) {
    return &jobs_[theirs->job->index]
                .ranks[static_cast<size_t>(theirs - theirs->job->ranks.data())];
  };
  std::unordered_set<const Rank*> moved;
  for (auto& [track, thread] : other.threads_) {
    Rank* theirs = std::exchange(thread.rank, own(thread.rank));
    if (moved.insert(theirs).second) {
      Job* job = thread.rank->job;
      (*thread.rank = std::move(*theirs)).job = job;
    }
  }
  threads_.merge(other.threads_);
  waits_.merge(other.waits_, call_serial_, own);
  call_serial_ += other.call_serial_;
}

void MpiRanks::settle(bool has_all) {
  bool has_several_ranks = false;
  for (auto& [track, thread] : threads_) {
    thread.history.end();
    has_several_ranks = has_several_ranks || thread.rank != threads_.begin()->second.rank;
  }
  if (has_all || has_several_ranks) {
    waits_.match(has_all);
  }
}

std::vector<const Job*> MpiRanks::finish() {
  settle(true);
  for (auto& [track, thread] : threads_) {
    Rank& rank = *thread.rank;
    thread_ = &thread;
    add_mpi_time(0, std::nullopt);
    const int64_t mpi_ns =
        std::max<int64_t>(thread.mpi_ns_by_depth.front() - thread.file_polls_ns, 0);
    rank.threads += thread.has_called_mpi ? 1 : 0;
    rank.mpi_ns =
        std::max(rank.mpi_ns, rank.has_totals ? mpi_ns : std::min(mpi_ns, rank.elapsed_ns()));
  }
  std::vector<const Job*> jobs;
  for (Job& job : jobs_) {
    std::erase_if(job.functions, [](const auto& each) { return each.second.calls == 0; });
    drop_silent_ranks(job);
    if (!job.ranks.empty()) {
      jobs.push_back(&job);
    }
  }
  return jobs;
}

}  // namespace trace_analyzer
