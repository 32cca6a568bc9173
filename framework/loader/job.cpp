#include "loader/job.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <shim/support/checksum.hpp>

#include "base/environment.hpp"
#include "base/proc.hpp"
#include "base/raw_file.hpp"
#include "loader/state_folder.hpp"

namespace shim {
namespace {

constexpr const char* kRanksFolder = "launchers";
constexpr const char* kBegan = ".began";
constexpr const char* kRecorded = ".recorded";
constexpr const char* kEnded = ".ended";
constexpr const char* kCpus = ".cpus";

// MPICH tells its ranks no job id, but every node's proxy is given the address of the one mpiexec.
std::string hydra_job() {
  for (int64_t pid = getppid(); pid > 1; pid = parent_of_process(pid)) {
    const Strings words = split(proc_text(pid, "cmdline"), '\0');
    const auto value_of = [&words](const char* flag) {
      const auto place = std::ranges::find(words, flag);
      return words.end() - place >= 2 ? place[1] : "";
    };
    if (const std::string port = value_of("--control-port"); !port.empty()) {
      return port + " " + value_of("--pgid");
    }
  }
  return "";
}

std::optional<JobMember> member_of(const std::string& job, const char* rank, const char* size) {
  // srun gives a rank of PMIx only its own count.
  const std::string count = environment(environment(size).empty() ? "SLURM_STEP_NUM_TASKS" : size);
  return !job.empty() && !environment(rank).empty() && count != "1"
             ? std::optional(
                   JobMember{job, environment(rank), std::strtoul(count.c_str(), nullptr, 10)})
             : std::nullopt;
}

// Making a folder is atomic on network file systems too. False if it was there.
bool claim(const Path& path) {
  constexpr int kMostTries = 100;  // a rank that withdraws may remove the parents meanwhile
  for (int tries = 1;; ++tries) {
    std::error_code failure;
    const bool is_new = std::filesystem::create_directories(path, failure);
    if (!failure) {
      return is_new;
    }
    if (tries == kMostTries) {
      throw Error("cannot create the folder {}: {}", path.string(), failure.message());
    }
  }
}

Path marker(const Path& run_directory, const std::string& name) {
  std::string component = name;
  std::ranges::replace(component, '/', '_');
  return run_directory / kRanksFolder / component;
}

bool claim_finishing(const Path& run_directory) {
  const size_t ended = count_ended_ranks(run_directory);
  return ended > 0 && ended == list_directory(run_directory / kRanksFolder, kBegan).size() &&
         claim(marker(run_directory, format("{}.finished", ended)));
}

}  // namespace

// A launcher that Slurm has started hands on Slurm's variables, which then give every rank on a
// host the same number. So the innermost launcher comes first.
std::optional<JobMember> JobMember::find() {
  const std::string pmix_job = environment("PMIX_NAMESPACE");
  const bool has_pmi = !environment("PMI_RANK").empty();
  if (has_pmi && environment("OMPI_COMM_WORLD_RANK").empty()) {
    const std::string intel_job = environment("I_MPI_HYDRA_UUID");
    if (const std::string job = intel_job.empty() ? hydra_job() : intel_job; !job.empty()) {
      return member_of(job, "PMI_RANK", "PMI_SIZE");
    }
  }
  if (!pmix_job.empty()) {
    // Open MPI 4's names repeat, and its key for the job does not.
    return member_of(pmix_job + environment("OMPI_MCA_orte_precondition_transports"), "PMIX_RANK",
                     "OMPI_COMM_WORLD_SIZE");
  }
  if (!environment("SLURM_STEP_NUM_TASKS").empty()) {
    return member_of(environment("SLURM_JOB_ID") + "." + environment("SLURM_STEP_ID"),
                     has_pmi ? "PMI_RANK" : "SLURM_PROCID", "PMI_SIZE");
  }
  return std::nullopt;
}

void join_job(const JobMember& member, Plan& plan) {
  // The ranks' plans were made at different times and in different processes.
  std::string session = plan.final_directory().filename();
  session.resize(session.rfind('_') - std::string_view("_YYYYMMDD_hh-mm-ss").size());
  const std::string stem =
      plan.final_directory().parent_path() / format("{}_job_{:.8}", session, checksum(member.job));
  plan.job_rank = member.rank;
  const StateLock lock(plan);
  place_run(plan, stem);
  for (int turn = 2; is_present(marker(plan.final_directory(), member.rank + kBegan)) ||
                     !claim(marker(plan.run_directory, member.rank + kBegan));
       ++turn) {
    place_run(plan, format("{}_{}", stem, turn));
  }
}

bool leave_job(const Path& run_directory, const std::string& rank) {
  claim(marker(run_directory, rank + kEnded));
  return claim_finishing(run_directory);
}

void offer_cpus(const Path& run_directory) {
  if (cpu_set_t own; sched_getaffinity(0, sizeof own, &own) == 0) {
    const RawFile file(marker(run_directory, host_name() + kCpus).c_str(),
                       O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
    static_cast<void>(!write(file.number(), &own, sizeof own));
  }
}

void take_offered_cpus(const Path& run_directory) {
  const Path path = marker(run_directory, host_name() + kCpus);
  const RawFile file(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (cpu_set_t all; sched_getaffinity(0, sizeof all, &all) == 0) {
    for (cpu_set_t more; read(file.number(), &more, sizeof more) == sizeof more;) {
      CPU_OR(&all, &all, &more);
    }
    sched_setaffinity(0, sizeof all, &all);
  }
  unlink(path.c_str());
}

size_t count_ended_ranks(const Path& run_directory) {
  return list_directory(run_directory / kRanksFolder, kEnded).size();
}

bool has_open_ranks(const Path& run_directory) {
  return count_ended_ranks(run_directory) <
         list_directory(run_directory / kRanksFolder, kBegan).size();
}

Path recording_mark(const Plan& plan) {
  return plan.job_rank.empty() ? Path() : marker(plan.run_directory, plan.job_rank + kRecorded);
}

bool leave_or_withdraw(const Path& run_directory, const std::string& rank) {
  if (is_present(marker(run_directory, rank + kRecorded))) {
    return leave_job(run_directory, rank);
  }
  // Each goes only if it is empty.
  rmdir(marker(run_directory, rank + kBegan).c_str());
  rmdir((run_directory / kRanksFolder).c_str());
  rmdir(run_directory.c_str());
  return claim_finishing(run_directory);
}

}  // namespace shim
