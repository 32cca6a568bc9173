#include "run/unrecorded.hpp"

#include <algorithm>
#include <fstream>
#include <optional>

#include "base/environment.hpp"
#include "capture/format/format.hpp"
#include "capture/format/windows.hpp"
#include "capture/reader/journal.hpp"
#include "console/output.hpp"
#include "loader/hook_use.hpp"
#include "loader/job.hpp"
#include "loader/messages.hpp"
#include "loader/named_libraries.hpp"
#include "loader/state_folder.hpp"
#include "run/delivery.hpp"
#include "run/run_checks.hpp"
#include "run/survivors.hpp"

namespace shim::ctl {
namespace {

// A plugin's file may have one of Shim's extensions.
bool is_note_or_journal(const Path& path, const Plan& plan) {
  const std::string stem = path.stem();
  if (path.extension() == kHookNoteExtension) {
    return stem.size() >= 8 && stem.find_first_not_of("0123456789abcdef") == std::string::npos;
  }
  if (path.extension() != capture::kJournalExtension) {
    return false;
  }
  // Only a job has other hosts' journals. Their fields end in a NUL.
  std::ifstream file(plan.job_rank.empty() ? Path() : path);
  std::string line;
  return stem == host_name() || (std::getline(file, line) && line.ends_with('\0'));
}

bool is_bookkeeping(const Path& path, const Plan& plan) {
  // Whoever names an output folder may look for the messages there.
  if (path.filename() == kMessagesName) {
    return !plan.destination.empty();
  }
  return contains({capture::kManifestName, capture::kSpareName, capture::kWindowRequestName,
                   ".gitignore", plan.stop_note().filename()},
                  path.filename().native()) ||
         path.native().ends_with(capture::kWindowPageEnding) || is_note_or_journal(path, plan) ||
         (!plan.job_rank.empty() && path == recording_mark(plan).parent_path());
}

// The note of a stopped run keeps the processes that outlive it from starting programs. In a named
// output folder, their plugins may still write in any way.
bool is_needed_by_survivors(const Plan& plan, const RunFolder& folder) {
  if (!is_present(plan.stop_note()) && !plan.destination.empty()) {
    return false;
  }
  note_survivors(plan);
  return !Journal(folder).survivors.empty();
}

Strings warnings_of(const Plan& plan, const RunFolder& folder, const HookUse& use) {
  const Journal journal(folder);
  Strings lines = folder.manifest["warnings"].strings();
  lines.insert(lines.end(), journal.warnings.begin(), journal.warnings.end());
  for (const Unseen& unseen : journal.unseen) {
    if (escapes_plugins(unseen.kind)) {
      lines.push_back(unseen.sentence());
    }
  }
  for (const Unseen& missed : find_missed_libraries(plan, use)) {
    lines.push_back(missed.sentence());
  }
  std::ranges::move(find_idle_settings(plan, folder, use, EventTables()),
                    std::back_inserter(lines));
  if (const std::string signal = signal_in(journal.ending);
      contains({"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT"}, signal)) {
    lines.push_back(
        format("the program was killed by {}; with a plugin that records, the report says "
               "whether that was in a hook",
               signal));
  }
  return lines;
}

}  // namespace

bool end_if_unrecorded(Plan& plan) {
  if (!plan.may_record_nothing() || !is_present(plan.run_directory / capture::kManifestName)) {
    return false;
  }
  const RunFolder folder = RunFolder::locate(plan.run_directory);
  HookUse use;
  use.add_notes_of(folder.directory);
  if (use.records || !folder.captures.empty()) {
    return false;
  }
  std::ifstream messages(folder.directory / kMessagesName);
  for (std::string line; std::getline(messages, line);) {
    tell(printable(line) + "\n");
  }
  for (const std::string& line : warnings_of(plan, folder, use)) {
    tell(format("shim: {}\n", printable(line)));
  }
  const bool is_needed = is_needed_by_survivors(plan, folder);
  const std::vector<Path> files = list_directory(folder.directory, "");
  if (is_needed || !std::ranges::all_of(
                       files, [&plan](const Path& path) { return is_bookkeeping(path, plan); })) {
    tell(format("shim: the run's files are in {}\n", printable(short_path(deliver(plan)))));
    return true;
  }
  // Only a job's folder is shared, and taking the lock leaves a file.
  std::optional<StateLock> lock;
  if (!plan.job_rank.empty()) {
    lock.emplace(plan);
  }
  if (std::error_code ignored; !has_open_ranks(folder.directory)) {
    // Not the whole at once, as a child may have added a file since.
    for (const Path& path : files) {
      std::filesystem::remove_all(path, ignored);
    }
    std::filesystem::remove(folder.directory, ignored);
  }
  return true;
}

}  // namespace shim::ctl
