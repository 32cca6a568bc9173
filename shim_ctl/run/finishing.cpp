#include "run/finishing.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "capture/format/format.hpp"
#include "capture/seal/seal.hpp"
#include "console/child.hpp"
#include "console/output.hpp"
#include "formats/input.hpp"
#include "loader/messages.hpp"
#include "loader/named_libraries.hpp"
#include "run/delivery.hpp"
#include "run/muted.hpp"
#include "run/run_checks.hpp"
#include "run/snapshots.hpp"
#include "run/timeline.hpp"
#include "run/unrecorded.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim::ctl {
namespace {

// The lines that could not go to standard error when they were written.
void tell_stored_messages(const Path& directory) {
  constexpr size_t kMostLines = 20;
  const Path path = directory / kMessagesName;
  std::ifstream file(path);
  size_t count = 0;
  for (std::string line; count <= kMostLines && std::getline(file, line); ++count) {
    tell(count < kMostLines ? printable(line) + "\n" : format("(more in {})\n", short_path(path)));
  }
}

// Plugins and exporters make their files by the umask.
void set_rights_within(const Path& directory, mode_t mode) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory, ignored)) {
    if (!entry.is_symlink()) {
      chmod(entry.path().c_str(), entry.is_directory() ? capture::folder_mode(mode) : mode);
    }
  }
}

}  // namespace

void tell_files(const Report& report) {
  constexpr size_t kMostNamed = 6;
  const std::vector<ExportOutcome>& files = report.files;
  const size_t named = files.size() > kMostNamed ? kMostNamed - 1 : files.size();
  for (size_t index = 0; index < named; ++index) {
    tell(format("{:<10}{}{}\n", index == 0 ? "Files:" : "",
                printable(short_path(files[index].path)),
                files[index].is_simulated ? " (simulated)" : ""));
  }
  if (named < files.size()) {
    tell(format("          and {} more\n", files.size() - named));
  }
}

void store_results(RunReader& run, const Report& report, const Json& general) {
  const Path& directory = run.folder().directory;
  tell(format("\nRun:      {}\n", printable(short_path(directory))));
  store_timeline(run, general);
  tell_files(report);
  tell_snapshots(directory);
  write_whole_file(directory / kSummaryName, [&](const File& file) { file.write(report.text()); });
  set_rights_within(directory, file_mode(general));
}

void finish_run(const Plan& plan, const std::string& heading, shim_occasion occasion,
                std::string early_parts) {
  const Muted muted(plan.is_quiet);
  tell_stored_messages(plan.run_directory);
  tell(heading);
  const RunFolder folder = RunFolder::locate(plan.run_directory);
  if (occasion == SHIM_OCCASION_RUN_ENDED) {
    capture::seal_captures(folder);
  }
  HookUse use;
  use.add_notes_of(folder.directory);
  if (occasion == SHIM_OCCASION_RUN_ENDED) {
    for (const Unseen& missed : find_missed_libraries(plan, use)) {
      capture::RunFiles(folder.directory, "", file_mode(plan.general))
          .note({capture::kUnseenEntry, missed.kind, missed.what, missed.why, missed.remedy});
    }
  }
  RunReader run = open_run(folder);
  run.facts().early_parts = std::move(early_parts);
  Strings idle = find_idle_settings(plan, folder, use, run.tables());
  if (folder.captures.empty()) {
    // They are why the run is empty.
    for (const std::string& note : idle) {
      run.warn(note);
    }
  }
  const Report report = process_run(run, plan, occasion);
  tell(report.text());
  for (const std::string& failure : report.failures) {
    if (report.text().find(failure) == std::string::npos) {
      tell(format("shim: {}\n", failure));
    }
  }
  for (const std::string& note : idle) {
    if (!folder.captures.empty() || report.lines.empty()) {
      tell(format("shim: {}\n", printable(note)));
    }
  }
  store_results(run, report, plan.general);
  if (occasion == SHIM_OCCASION_RUN_ENDED && required_failure() != nullptr) {
    throw Error("{}", required_failure());
  }
}

bool finish_run_apart(Plan plan, const std::string& heading, std::string early_parts,
                      int64_t program_pid) {
  {
    const Muted muted(plan.is_quiet);
    try {
      if (end_if_unrecorded(plan)) {
        return true;
      }
      plan.run_directory = deliver(plan, program_pid);
    } catch (const std::exception& error) {
      tell(format("shim: {}\n", error.what()));
    }
  }
  const PlannedPlugin* required = plan.first_required(SHIM_STAGE_PROCESS);
  int status = 0;
  const pid_t child = fork();
  if (child <= 0) {
    try {
      finish_run(plan, heading, SHIM_OCCASION_RUN_ENDED, std::move(early_parts));
    } catch (const std::exception& error) {
      status = required != nullptr || required_failure() != nullptr ? kStoppedStatus : 0;
      if (!plan.is_quiet || status != 0) {
        tell(format("shim: {}\n", error.what()));
      }
    }
    if (child == 0) {
      std::exit(status);  // NOLINT(concurrency-mt-unsafe): flushes what plugins have written
    }
  }
  if (child < 0 || waitpid(child, &status, 0) != child || status == 0) {
    return status == 0;
  }
  if (plan.first_required(UINT32_MAX) != nullptr && status == W_EXITCODE(kStoppedStatus, 0)) {
    return false;  // it has told why
  }
  const Muted muted(plan.is_quiet && required == nullptr);
  tell(format("shim: the process stage {}; the capture is whole, in {}\n", describe_ending(status),
              short_path(plan.run_directory)));
  if (required != nullptr) {
    tell(format("shim: the required plugin {} may not have finished its work\n", required->name));
  }
  return required == nullptr;
}

}  // namespace shim::ctl
