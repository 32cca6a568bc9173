#include "results/spreading.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/proc.hpp"
#include "capture/format/format.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/crew.hpp"
#include "capture/reader/packing.hpp"
#include "console/output.hpp"
#include "results/mpi_team.hpp"

namespace shim::ctl {
namespace {

bool has_our_rank(pid_t pid) {
  constexpr std::array kOfRank{"PMIX_NAMESPACE", "PMIX_RANK",    "PMI_RANK",     "PMI_SIZE",
                               "PMI_FD",         "SLURM_PROCID", "SLURM_STEP_ID"};
  return std::ranges::all_of(kOfRank, [pid](const char* name) {
    const std::string value = environment(name);
    return value.empty() || variable_of(pid, name) == value;
  });
}

// A rank's children inherit its variables. Its place in the job is not theirs to take, and the
// other ranks may never come. So it is with a shell that has run something and then becomes us.
bool is_started_by_launcher() {
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  return children.ru_minflt == 0 && !has_our_rank(getppid()) &&
         (getpgrp() == getpid() || !has_our_rank(getpgrp()));
}

std::optional<JobMember> find_rank() {
  const std::string mode = environment("SHIM_SPREAD");
  if (!mode.empty() && mode != "on" && mode != "off") {
    throw Error("SHIM_SPREAD: expected 'on' or 'off', found '{}'", printable(mode));
  }
  std::optional<JobMember> member = mode != "off" ? JobMember::find() : std::nullopt;
  if (member && mode.empty() && !is_started_by_launcher()) {
    tell(
        "shim: note: this report is not spread over the job, as a rank has started it; if every "
        "rank does, set SHIM_SPREAD=on\n");
    return std::nullopt;
  }
  return member;
}

// Different builds could not even read each other's messages.
void require_one_build(Team& team) {
  const std::string own = format("{} {}", SHIM_VERSION, File::open("/proc/self/exe").size());
  if (team.from_leader(own) != own) {
    throw Error("its shim_ctl is another build than that of rank 0");
  }
}

// Ranks that the launcher has not bound would each start a thread for every CPU of their host.
void share_cores(Team& team) {
  const std::string host = host_name();
  const auto neighbours = std::ranges::count(team.gather(host, true), host);
  const auto fair = static_cast<size_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN) / neighbours, 1L));
  if (const Cores cores = Cores::wanted(); !cores.is_chosen && cores.count > fair) {
    Cores::choose(fair);
  }
}

// A job may as well be used to make many reports at once, such as one on each of many runs.
bool has_one_command(Team& team, const Path& input) {
  const std::string words = File::open("/proc/self/cmdline").read_all(SIZE_MAX);
  const std::string own = absolute(input).native() + words.substr(words.find('\0'));
  const Strings others = team.gather_lists(Strings(team.from_leader(own) == own ? 0 : 1));
  return team.from_leader(others.empty() ? "" : "differ").empty();
}

// A folder of the same name on a host's own disk would give a report with holes.
void require_seen(const Path& path) {
  if (std::error_code ignored; !exists(symlink_status(path, ignored))) {
    throw Error("{} is not there on {}; all ranks must see the run", path.string(), host_name());
  }
}

int report_in(MpiTeam& team, const Path& input, const std::function<int(Team*)>& report) {
  try {
    require_one_build(team);
    share_cores(team);
    if (has_one_command(team, input)) {
      return report(&team);
    }
    if (team.leads()) {
      tell("shim: note: the ranks have different commands, so each makes its own report\n");
    }
    team.disband();
    return report(nullptr);
  } catch (const std::exception& error) {
    if (team.is_within_step()) {
      tell(format("shim: on rank {} of the report: {}\n", team.index(), error.what()));
      team.abort(kBadInput);
    }
    if (!team.is_disbanded()) {
      team.fail(error.what());
    }
    throw;
  }
}

}  // namespace

int with_ranks(const Path& input, const std::function<int(Team*)>& report) {
  const std::optional<JobMember> member = find_rank();
  if (!member) {
    return report(nullptr);
  }
  std::unique_ptr<MpiTeam> team;
  try {
    team = MpiTeam::join(*member);
  } catch (const Error& error) {
    if (member->rank != "0") {
      tell(
          format("shim: note: rank {} leaves the report to rank 0, as {}; with SHIM_SPREAD=off it "
                 "makes its own\n",
                 member->rank, error.what()));
      return 0;
    }
    tell(format("shim: note: rank 0 reads the whole run by itself, as {}\n", error.what()));
    return report(nullptr);
  }
  try {
    return report_in(*team, input, report);
  } catch (const TeamFailure&) {
    // A launcher would end the leader, before it has told why, if another rank failed first.
    if (team->leads()) {
      throw;
    }
    return 0;
  }
}

std::optional<RunFolder> share_folder(Team& team, std::optional<RunFolder> folder) {
  std::string directory;
  std::string manifest;
  Strings captures;
  Strings journals;
  std::vector<uint64_t> weights;
  if (folder) {
    directory = folder->directory;
    manifest = to_raw_json(folder->manifest);
    for (const Path& path : folder->captures) {
      std::error_code failure;
      const uint64_t bytes = std::filesystem::file_size(path, failure);
      captures.push_back(path.filename());
      weights.push_back(capture::kOpeningBytes + (failure ? 0 : bytes));
    }
    for (const Path& path : list_directory(directory, capture::kJournalExtension)) {
      journals.push_back(path.filename());
    }
  }
  // Their names keep a host's ranks together, and so most messages within one share.
  std::vector<size_t> starts = share_out(weights, team.size());
  unpack(team.from_leader(pack(directory, manifest, captures, journals, starts)), directory,
         manifest, captures, journals, starts);
  if (directory.empty()) {
    team.note_alone("only a run's folder can be shared out");
    team.disband();
    return std::nullopt;
  }
  if (!team.leads()) {
    require_seen(directory);
    folder = RunFolder{directory, {}, parse_raw_json(manifest, "the run's manifest"), {}};
    for (const std::string& name : captures) {
      folder->captures.push_back(folder->directory / name);
    }
    for (size_t place = starts[team.index()]; place < starts[team.index() + 1]; ++place) {
      require_seen(folder->captures[place]);
    }
    for (const std::string& name : journals) {
      require_seen(folder->directory / name);
    }
  }
  folder->team = &team;
  folder->share = {starts[team.index()], starts[team.index() + 1]};
  return folder;
}

}  // namespace shim::ctl
