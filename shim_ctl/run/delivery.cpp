#include "run/delivery.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <shim/support/blocked_signals.hpp>
#include <shim/support/scratch.hpp>
#include <utility>

#include "base/proc.hpp"
#include "base/quota.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/journal.hpp"
#include "console/output.hpp"
#include "loader/job.hpp"
#include "loader/state_folder.hpp"
#include "run/survivors.hpp"

namespace shim::ctl {
namespace {

namespace fs = std::filesystem;

bool has_writers(const RunFolder& folder) {
  const Journal journal(folder);
  return journal.may_be_running || !journal.survivors.empty() ||
         std::ranges::any_of(folder.captures, [](const Path& path) {
           try {
             return capture::CaptureIndex(path).is_being_written();
           } catch (const Error&) {
             return false;
           }
         });
}

// Other hosts may have brought their parts of it already.
bool holds_same_run(const Path& directory, const Plan& plan) {
  if (!plan.job_rank.empty() || !is_present(directory / capture::kManifestName)) {
    return !plan.job_rank.empty();
  }
  return RunFolder::locate(directory).manifest["plan"]["made_unix_ns"].integer() ==
         plan.made_unix_ns;
}

// Of two files with one name both are kept, unless they are the run's own description.
void merge(const Path& from, const Path& into) {
  // Another host may be reading, and would miss a capture that a journal names.
  std::vector<Path> entries = list_directory(from, "");
  std::stable_partition(entries.begin(), entries.end(), [](const Path& entry) {
    return entry.extension() != capture::kJournalExtension;
  });
  for (const Path& entry : entries) {
    const Path name = entry.filename();
    Path target = into / name;
    if (fs::is_directory(fs::symlink_status(entry)) && is_present(target)) {
      merge(entry, target);
      continue;
    }
    if (name.extension() == capture::kJournalExtension && is_present(target)) {
      std::ofstream(target, std::ios::app) << std::ifstream(entry).rdbuf();
      fs::remove(entry);
      continue;
    }
    for (int copy = 2; name != capture::kManifestName && name != ".gitignore" && is_present(target);
         ++copy) {
      target = into / format("{}.{}{}", name.stem().string(), copy, name.extension().string());
    }
    fs::rename(entry, target);
  }
  fs::remove(from);
}

void copy_across_disks(const RunFolder& folder, const Plan& plan, const Path& place) {
  uint64_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder.directory)) {
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  }
  if (bytes > room_at(place, plan.general)) {
    throw Error("it would take too much of the free space there");
  }
  fs::permissions(place, fs::status(folder.directory).permissions());
  fs::copy(folder.directory, place, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
}

// In one step, so that a process that still records never misses its folder. Where the disk cannot
// do that, `place` is an empty folder as before.
bool move_leaving_link(const Path& from, const Path& place) {
  fs::remove(place);
  if (symlink(place.c_str(), place.c_str()) == 0 &&
      renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, place.c_str(), RENAME_EXCHANGE) == 0) {
    return true;
  }
  unlink(place.c_str());
  if (mkdir(place.c_str(), 0700) != 0) {
    throw Error("{}", std::strerror(errno));
  }
  return false;
}

bool are_on_one_disk(const Path& one, const Path& other) {
  struct stat first {};
  struct stat second {};
  return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

Path move_run(const RunFolder& folder, const Plan& plan) {
  const bool is_written = has_writers(folder);
  // Not every child that has made no call yet can be found. A job's name may be used again.
  const bool needs_link = is_written || plan.job_rank.empty();
  if (!is_present(plan.destination.parent_path())) {
    throw Error("that folder is gone");
  }
  // The hosts of a job deliver at the same moment. Each makes its part whole beside the
  // destination, so that one that fails removes nothing of another's.
  const bool is_part =
      !plan.job_rank.empty() &&
      !(is_written && are_on_one_disk(folder.directory, plan.destination.parent_path()));
  Path place = claim_folder(plan.destination.native() + (is_part ? ".part" : ""));
  Transient claimed(place);
  {
    const BlockedSignals blocked;
    if ((needs_link && move_leaving_link(folder.directory, place)) ||
        rename(folder.directory.c_str(), place.c_str()) == 0) {
      claimed.keep();
    } else if (errno != EXDEV) {
      throw Error("{}", std::strerror(errno));
    }
  }
  if (list_directory(place, "").empty()) {
    if (is_written) {
      throw Error("that is another disk, and some of its processes still record");
    }
    copy_across_disks(folder, plan, place);
    const BlockedSignals blocked;
    claimed.keep();
    std::error_code ignored;
    fs::remove_all(folder.directory, ignored);
  }
  if (is_part && rename(place.c_str(), plan.destination.c_str()) == 0) {
    place = plan.destination;
  }
  if (place != plan.destination && holds_same_run(plan.destination, plan)) {
    merge(std::exchange(place, plan.destination), plan.destination);
    fs::remove(folder.directory);
  }
  if (needs_link) {
    std::error_code ignored;
    fs::create_directory_symlink(place, folder.directory, ignored);  // they know it by that name
  }
  return place;
}

Path try_to_move(const RunFolder& folder, const Plan& plan) {
  try {
    return move_run(folder, plan);
  } catch (const std::exception& error) {
    tell(printable(format("shim: the run stays in {}, and is not moved to {}: {}",
                          folder.directory.string(), plan.destination.parent_path().string(),
                          error.what())) +
         "\n");
    return folder.directory;
  }
}

// A preloaded run that records nothing gets its manifest at the end, and so none if it is killed.
void deliver_bare_folders(const Path& output_folder, const std::string& prefix) {
  for (const Path& state_folder : state_folders()) {
    for (const Path& path : list_directory(state_folder, "")) {
      const std::string name = path.filename();
      std::error_code failure;
      if (!name.starts_with(prefix) || fs::is_symlink(path, failure) ||
          is_present(path / capture::kManifestName) ||
          is_alive(std::strtol(name.c_str() + name.rfind('_') + 1, nullptr, 10)) ||
          fs::remove(path, failure)) {
        continue;
      }
      const Path place = output_folder / name.substr(prefix.size());
      fs::rename(path, place, failure);
      tell(format("shim: the files of a run that recorded nothing are in {}\n",
                  printable(short_path(failure ? path : place))));
    }
  }
}

// Those that belong in `output_folder`, and stay.
std::vector<RunFolder> deliver_all(const Path& output_folder) {
  const std::string prefix = state_prefix(output_folder);
  deliver_bare_folders(output_folder, prefix);
  std::vector<RunFolder> staying;
  for (const Path& path : waiting_runs()) {
    const std::string name = path.filename();
    if (!name.starts_with(prefix)) {
      continue;
    }
    Plan place;
    place.run_directory = path;
    place.destination = output_folder / name.substr(prefix.size());
    const StateLock lock(place);
    if (fs::is_symlink(path) || !is_present(path)) {
      continue;  // another report has been quicker
    }
    RunFolder folder = RunFolder::locate(path);
    Plan plan = Plan::from_json(folder.manifest["plan"]);
    plan.run_directory = path;
    plan.destination = place.destination;
    if (Journal(folder).is_running || try_to_move(folder, plan) == path) {
      staying.push_back(std::move(folder));
    }
  }
  return staying;
}

void remove_spent_links(const Path& state_folder) {
  for (const Path& path : list_directory(state_folder, "")) {
    if (std::error_code ignored;
        fs::is_symlink(path, ignored) &&
        (!is_present(path / capture::kManifestName) || !has_writers(RunFolder::locate(path)))) {
      fs::remove(path, ignored);
    }
  }
}

Path move_if_due(const Plan& plan) {
  if (plan.destination.empty() || plan.destination == plan.run_directory) {
    return plan.run_directory;
  }
  const StateLock lock(plan);
  if (!is_present(plan.run_directory)) {
    return plan.destination;  // another rank has been quicker
  }
  if (has_open_ranks(plan.run_directory)) {
    return plan.run_directory;  // a late one will be the last
  }
  remove_spent_links(plan.run_directory.parent_path());
  return fs::is_symlink(plan.run_directory) || !is_present(plan.run_directory)
             ? plan.destination
             : try_to_move(RunFolder::locate(plan.run_directory), plan);
}

}  // namespace

uint64_t room_at(const Path& place, const Json& general) {
  const uint64_t bytes = std::min(free_bytes(place), quota_bytes(place));
  return bytes - reserve_of(bytes, general);
}

Path deliver(Plan& plan, int64_t program_pid) {
  note_survivors(plan, program_pid);
  Path place = move_if_due(plan);
  if (!plan.destination.empty() && !is_present(plan.destination.parent_path())) {
    plan.general.member("outdir") = place / "files";  // or plugins would make the folder again
  }
  if (const std::optional<JobMember> member = JobMember::find(); member && !plan.job_rank.empty()) {
    if (const size_t ended = count_ended_ranks(place); ended < member->size) {
      tell(printable(
               format("shim: this summary is partial, with {} of the job's {} ranks; once any "
                      "others that are profiled have ended, 'shim_ctl report {}' gives the whole",
                      ended, member->size, shell_word(short_path(place)))) +
           "\n");
    }
  }
  return place;
}

Path collect(const Path& input) {
  std::error_code ignored;
  const Path whole = fs::weakly_canonical(fs::absolute(input) / "", ignored) / "";
  if (is_present(input) && !fs::is_directory(input)) {
    return input;
  }
  const Path folder = whole.parent_path();
  const bool is_run = is_present(folder / capture::kManifestName);
  if (is_run || !is_present(folder)) {
    const std::string name = state_prefix(folder.parent_path()) + folder.filename().native();
    for (const RunFolder& staying : deliver_all(folder.parent_path())) {
      if (!is_run && staying.directory.filename() == name) {
        return staying.directory;
      }
    }
    return input;
  }
  const std::vector<RunFolder> staying = deliver_all(folder);
  const auto newest = std::ranges::max_element(staying, {}, &RunFolder::created_unix_ns);
  try {
    if (newest == staying.end() ||
        RunFolder::locate(input).created_unix_ns() > newest->created_unix_ns()) {
      return input;
    }
  } catch (const Error&) {
    // No run has arrived there.
  }
  return newest->directory;
}

std::vector<Path> waiting_runs() {
  std::vector<Path> runs;
  for (const Path& state_folder : state_folders()) {
    std::ranges::copy_if(list_directory(state_folder, ""), std::back_inserter(runs),
                         [&runs](const Path& path) {
                           return !fs::is_symlink(path) && std::ranges::count(runs, path) == 0 &&
                                  is_present(path / capture::kManifestName);
                         });
  }
  return runs;
}

}  // namespace shim::ctl
