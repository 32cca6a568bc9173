#include "live/live_run.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <shim/ranges.hpp>

#include "base/proc.hpp"
#include "base/secrets.hpp"
#include "capture/format/format.hpp"
#include "capture/reader/journal.hpp"
#include "config/plan.hpp"
#include "console/output.hpp"

namespace shim::ctl {
namespace {

namespace fs = std::filesystem;

// Each with its lowest process id, which is mostly the first process's.
using LiveRuns = std::map<Path, int64_t>;

// Empty unless it is a run's folder.
Path as_run(const Path& folder) {
  std::error_code gone;
  return is_present(folder / capture::kManifestName) ? fs::canonical(folder, gone) : Path();
}

// This also finds a program that has overwritten its environment with its title.
Path run_by_mappings(int64_t pid) {
  std::ifstream maps(format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    if (const size_t start = line.find('/');
        start != std::string::npos &&
        (line.ends_with(capture::kExtension) || line.ends_with(".page"))) {
      if (Path run = as_run(Path(line.substr(start)).parent_path()); !run.empty()) {
        return run;
      }
    }
  }
  return {};
}

Path run_by_environment(int64_t pid) {
  const std::string plan = variable_of(pid, kPlanVariable);
  try {
    return plan.starts_with('{')
               ? as_run(parse_raw_json(plan, kPlanVariable)["run_directory"].string())
               : Path();
  } catch (const Error&) {
    return {};
  }
}

Path run_of_launcher(int64_t pid) {
  std::error_code unknown;
  if (fs::read_symlink(format("/proc/{}/exe", pid), unknown).filename() != "shim_ctl") {
    return {};
  }
  std::ifstream children(format("/proc/{0}/task/{0}/children", pid));
  for (int64_t child = 0; children >> child;) {
    if (Path run = run_of_process(child); !run.empty()) {
      return run;
    }
  }
  return {};
}

LiveRuns own_live_runs() {
  LiveRuns runs;
  for (const Path& process : list_directory("/proc", "")) {
    const auto pid =
        static_cast<int64_t>(parse_whole_number(process.filename().c_str()).value_or(0));
    if (struct stat status{}; pid != 0 && pid != getpid() && stat(process.c_str(), &status) == 0 &&
                              status.st_uid == geteuid()) {
      if (const Path run = run_of_process(pid); !run.empty()) {
        int64_t& first = runs.try_emplace(run, pid).first->second;
        first = std::min(first, pid);
      }
    }
  }
  return runs;
}

Path final_place(const Path& run) {
  std::error_code ignored;
  return fs::weakly_canonical(RunFolder::locate(run).final_directory(), ignored);
}

Path only_one_of(const LiveRuns& runs) {
  if (runs.size() == 1) {
    return runs.begin()->first;
  }
  std::vector<Strings> rows;
  for (const auto& [run, pid] : runs) {
    const std::string command = without_secrets(proc_text(pid, "cmdline"));
    rows.push_back({std::to_string(pid), short_path(final_place(run)),
                    shortened(join(split(command, '\0'), " "))});
  }
  std::string table = table_text(rows, "  ");
  table.pop_back();
  throw Error("{} runs are going on; name one by its process id or its folder:\n{}", runs.size(),
              table);
}

bool has_live_launcher(const Path& run) {
  const Journal journal(RunFolder::locate(run));
  return journal.is_running || journal.may_be_running;
}

Path run_at(const std::string& target) {
  std::error_code ignored;
  Path folder = (fs::weakly_canonical(fs::absolute(target) / "", ignored) / "").parent_path();
  const bool is_run = !as_run(folder).empty();
  if (is_run && has_live_launcher(folder)) {
    return folder;
  }
  LiveRuns runs = own_live_runs();
  std::erase_if(runs, [&folder](const auto& run) {
    const Path place = final_place(run.first);
    return run.first != folder && place != folder && place.parent_path() != folder;
  });
  // Those of other hosts.
  for (const Path& entry : runs.empty() ? list_directory(folder, "") : std::vector<Path>()) {
    if (!as_run(entry).empty() && has_live_launcher(entry)) {
      runs.emplace(as_run(entry), 0);
    }
  }
  if (runs.empty()) {
    throw Error("{}: {}", printable(target),
                is_run               ? "that run is over"
                : is_present(folder) ? "no run is going on there"
                                     : "there is no such run or process");
  }
  return only_one_of(runs);
}

}  // namespace

Path run_of_process(int64_t pid) {
  for (const auto find : {run_of_launcher, run_by_mappings, run_by_environment}) {
    if (Path run = find(pid); !run.empty()) {
      return run;
    }
  }
  return {};
}

Path find_live_run(const std::string& target) {
  if (target.empty()) {
    const LiveRuns runs = own_live_runs();
    if (runs.empty()) {
      throw Error("you have no run going on on this host");
    }
    return only_one_of(runs);
  }
  const std::optional<uint64_t> number = parse_whole_number(target);
  if (!number || !as_run(target).empty()) {
    return run_at(target);
  }
  const auto pid = static_cast<int64_t>(*number);
  if (!is_alive(pid)) {
    throw Error("there is no process {}", target);
  }
  Path run = run_of_process(pid);
  if (run.empty()) {
    throw Error("process {} {}", pid,
                std::ifstream(format("/proc/{}/maps", pid))
                    ? "is in no run of Shim that records"
                    : "cannot be examined, as it is another user's or is protected");
  }
  return run;
}

}  // namespace shim::ctl
