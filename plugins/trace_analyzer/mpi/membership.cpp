#include "mpi/membership.hpp"

#include <algorithm>

namespace trace_analyzer {
namespace {

struct Family {
  uint32_t job_size;
  std::map<int32_t, const shim_process*> by_rank = {};
  bool is_joined = false;
};

// The children of one launcher are one job, until a rank comes again.
std::vector<Family> find_families(std::span<const shim_process* const> processes) {
  std::vector<Family> families;
  std::map<std::tuple<std::string_view, uint32_t, uint32_t>, size_t> latest;
  for (const shim_process* process : processes) {
    if (process->rank < 0) {
      continue;
    }
    const auto [place, is_new] =
        latest.try_emplace({process->host_name, process->parent_pid, process->rank_count});
    if (is_new || families[place->second].by_rank.contains(process->rank)) {
      place->second = families.size();
      families.push_back({process->rank_count});
    }
    families[place->second].by_rank[process->rank] = process;
  }
  return families;
}

// A job on several hosts has several launchers, and a wrapper script gives each rank its own.
std::vector<Family> join_families(std::vector<Family> families) {
  std::vector<Family> joined;
  std::map<uint32_t, std::vector<size_t>> incomplete;  // by the job's size
  for (Family& family : families) {
    const auto has_room = [&](size_t other) {
      return std::ranges::none_of(family.by_rank, [&](const auto& member) {
        return joined[other].by_rank.contains(member.first);
      });
    };
    std::vector<size_t>& open = incomplete[family.job_size];
    auto home = std::find_if(open.rbegin(), open.rend(), has_room);
    if (home != open.rend()) {
      joined[*home].by_rank.merge(family.by_rank);
      joined[*home].is_joined = true;
    } else {
      open.push_back(joined.size());
      home = open.rbegin();
      joined.push_back(std::move(family));
    }
    if (joined[*home].by_rank.size() == joined[*home].job_size) {
      open.erase(std::prev(home.base()));
    }
  }
  return joined;
}

}  // namespace

std::deque<Job> find_jobs(std::span<const shim_process* const> processes) {
  std::deque<Job> jobs;
  for (const Family& family : join_families(find_families(processes))) {
    Job& job = jobs.emplace_back();
    job.index = static_cast<uint32_t>(jobs.size() - 1);
    job.size = family.job_size;
    job.is_pieced_together = family.is_joined;
    for (const auto& [number, process] : family.by_rank) {
      job.ranks.push_back({process});
    }
  }
  return jobs;
}

uint32_t count_ranks(const shim_run& run) {
  uint32_t count = 1;
  for (const shim_process* process : std::span(run.processes, run.process_count)) {
    count = std::max(count, process->rank_count);
  }
  return count;
}

}  // namespace trace_analyzer
