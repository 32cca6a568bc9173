#include "attach/family.hpp"

#include <unistd.h>

#include <ctime>
#include <map>

#include "base/proc.hpp"
#include "injector/target.hpp"

namespace shim::ctl {
namespace {

// Empty if no launcher has started it. The innermost comes first, as in JobMember.
std::string job_name_of(pid_t pid) {
  if (std::string name = variable_of(pid, "TORCHELASTIC_RUN_ID"); !name.empty()) {
    return name + " " + variable_of(pid, "MASTER_PORT");
  }
  if (!variable_of(pid, "PMI_RANK").empty() && variable_of(pid, "OMPI_COMM_WORLD_RANK").empty()) {
    while (!variable_of(pid, "PMI_RANK").empty()) {
      pid = static_cast<pid_t>(parent_of_process(pid));
    }
    return format("under {}", pid);
  }
  if (std::string name = variable_of(pid, "PMIX_NAMESPACE"); !name.empty()) {
    return name + " " + variable_of(pid, "OMPI_MCA_orte_precondition_transports");
  }
  const std::string step = variable_of(pid, "SLURM_STEP_ID");
  return step.empty() ? "" : variable_of(pid, "SLURM_JOB_ID") + "." + step;
}

std::pair<time_t, long> cpu_time_of(pid_t pid) {
  timespec time{};
  if (clockid_t clock = 0; clock_getcpuclockid(pid, &clock) == 0) {
    clock_gettime(clock, &time);
  }
  return {time.tv_sec, time.tv_nsec};
}

}  // namespace

std::vector<pid_t> all_processes() {
  std::vector<pid_t> processes;
  for (const Path& entry : list_directory("/proc", "")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.filename().c_str(), nullptr, 10));
    if (pid != 0 && pid != getpid() && pid != getppid()) {
      processes.push_back(pid);
    }
  }
  return processes;
}

std::vector<pid_t> job_of(pid_t pid) {
  const std::string name = job_name_of(pid);
  std::vector<pid_t> members{pid};
  std::ranges::copy_if(all_processes(), std::back_inserter(members), [&](pid_t other) {
    return other != pid &&
           (name.empty() ? getpgid(other) == getpgid(pid) : job_name_of(other) == name);
  });
  return members;
}

std::vector<pid_t> with_descendants(std::vector<pid_t> roots) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : all_processes()) {
    if (std::ranges::count(roots, pid) == 0) {
      children.emplace(parent_of_process(pid), pid);
    }
  }
  for (size_t index = 0; index < roots.size(); ++index) {
    for (auto [child, end] = children.equal_range(roots[index]); child != end; ++child) {
      roots.push_back(child->second);
    }
  }
  return roots;
}

std::set<pid_t> ranks_among(const std::vector<pid_t>& processes) {
  std::map<std::string, pid_t> busiest;
  for (const pid_t pid : processes) {
    const std::string rank = join({variable_of(pid, "PMIX_RANK"), variable_of(pid, "PMI_RANK"),
                                   variable_of(pid, "SLURM_PROCID")},
                                  " ");
    pid_t& best = busiest.try_emplace(rank, pid).first->second;
    best = cpu_time_of(pid) > cpu_time_of(best) ? pid : best;
  }
  std::set<pid_t> ranks;
  for (const auto& [rank, pid] : busiest) {
    ranks.insert(pid);
  }
  return ranks;
}

}  // namespace shim::ctl
