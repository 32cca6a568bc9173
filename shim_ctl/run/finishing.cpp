#include "run/finishing.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "console/child.hpp"
#include "console/output.hpp"
#include "formats/input.hpp"
#include "formats/timeline/sample_stretches.hpp"
#include "loader/messages.hpp"
#include "run/run_checks.hpp"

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
  const std::string shown = printable(short_path(directory));
  tell(format("\nRun:      {}\n", shown));
  const auto limit = static_cast<uint64_t>(general["timeline.max_events"].integer());
  if (const uint64_t count = run.count_timed_events(limit); count > limit) {
    tell(
        format("Timeline: not written, as it has more than {} events. To write it:\n"
               "          shim_ctl export {} --format json -o timeline.json\n",
               limit, shell_word(shown)));
  } else if (count > 0) {
    const Exported timeline = export_timeline(run, directory / "timeline.json");
    tell(format("Timeline: {}/timeline.json ({}open it at https://ui.perfetto.dev)\n", shown,
                timeline.is_simulated ? "device times are simulated; " : ""));
  }
  tell_files(report);
  write_whole_file(directory / kSummaryName, [&](const File& file) { file.write(report.text()); });
}

void finish_run(const Plan& plan, const std::string& heading, shim_occasion occasion) {
  tell_stored_messages(plan.run_directory);
  tell(heading);
  RunReader run = open_run(RunFolder::locate(plan.run_directory));
  const Report report = process_run(run, plan, occasion);
  tell(report.text());
  for (const std::string& failure : report.failures) {
    if (report.text().find(failure) == std::string::npos) {
      tell(format("shim: {}\n", failure));
    }
  }
  for (const std::string& note : find_idle_settings(plan, run.tables())) {
    tell(format("shim: {}\n", printable(note)));
  }
  store_results(run, report, plan.general);
}

void finish_run_apart(const Plan& plan, const std::string& heading) {
  const pid_t child = fork();
  if (child <= 0) {
    try {
      finish_run(plan, heading, SHIM_OCCASION_RUN_ENDED);
    } catch (const std::exception& error) {
      tell(format("shim: {}\n", error.what()));
    }
    if (child == 0) {
      std::exit(0);  // NOLINT(concurrency-mt-unsafe): flushes what plugins have written
    }
  }
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && status != 0) {
    tell(format("shim: the process stage {}; the capture is whole, in {}\n",
                describe_ending(status), short_path(plan.run_directory)));
  }
}

}  // namespace shim::ctl
