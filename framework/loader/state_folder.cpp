#include "loader/state_folder.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <shim/support/checksum.hpp>
#include <shim/support/files.hpp>

#include "base/environment.hpp"

namespace shim {
namespace {

std::vector<Path> candidate_folders() {
  std::vector<Path> folders;
  if (const Path state = environment("XDG_STATE_HOME"); state.is_absolute()) {
    folders.push_back(state / "shim");
  }
  if (const Path home = environment("HOME"); home.is_absolute() && is_present(home)) {
    folders.push_back(home / ".local/state/shim");
  }
  for (const Path& shared : {Path("/var/tmp"), temporary_folder()}) {
    if (shared.is_absolute() && is_present(shared)) {
      folders.push_back(shared / format("shim-{}", geteuid()));
    }
  }
  return folders;
}

// Anybody could have made one in a shared place.
bool is_own_folder(const Path& folder) {
  struct stat status {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Under sudo, the home may be another user's, who would be left with folders that are not theirs.
bool may_make(const Path& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) {
    return may_make(folder.parent_path()) && (mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST);
  }
  return status.st_uid == geteuid() || (status.st_mode & S_IWOTH) != 0;
}

Path resolved(const Path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path / "", ignored) / "";
}

}  // namespace

std::vector<Path> state_folders() {
  std::vector<Path> folders = candidate_folders();
  std::erase_if(folders, std::not_fn(is_own_folder));
  return folders;
}

Path choose_state_folder(const Path& working_tree) {
  const Path tree = resolved(working_tree);
  std::vector<Path> folders = candidate_folders();
  std::stable_partition(folders.begin(), folders.end(), [&tree](const Path& folder) {
    return !resolved(folder).native().starts_with(tree.native());
  });
  const auto found = std::ranges::find_if(folders, [](const Path& folder) {
    return may_make(folder) && is_own_folder(folder) && access(folder.c_str(), W_OK) == 0;
  });
  return found != folders.end() ? *found : Path();
}

std::string state_prefix(const Path& output_folder) {
  return checksum(resolved(output_folder).native()) + "_";
}

void place_run(Plan& plan, const Path& final_directory) {
  if (plan.destination.empty()) {
    plan.run_directory = final_directory;
  } else {
    plan.destination = final_directory;
    plan.run_directory.replace_filename(state_prefix(final_directory.parent_path()) +
                                        final_directory.filename().native());
  }
}

StateLock::StateLock(const Plan& plan)
    : file_(plan.destination.empty() ? "" : (plan.run_directory.parent_path() / "lock").c_str(),
            O_RDWR | O_CREAT) {
  flock(file_.number(), LOCK_EX);
}

}  // namespace shim
