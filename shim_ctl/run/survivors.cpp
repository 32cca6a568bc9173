#include "run/survivors.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/environment.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "capture/format/attachment.hpp"
#include "capture/format/format.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim::ctl {
namespace {

// In a container, the same path may lead to a folder of its own.
bool has_other_folder(const Path& process, const Path& folder) {
  std::error_code unknown;
  return !std::filesystem::equivalent(process / "root" / folder.relative_path(), folder, unknown) &&
         !unknown && is_present(process / "root" / folder.relative_path());
}

bool belongs_to_run(int64_t pid, const Plan& plan) {
  const std::string variables = '\0' + proc_text(pid, "environ");
  if (variables.size() == 1 && plan.finishing_pid == 0) {
    return false;
  }
  const auto value_of = [&variables](const char* name) -> std::string_view {
    const std::string start = format("{}{}=", '\0', name);
    const size_t place = variables.find(start);
    return place != std::string::npos ? variables.c_str() + place + start.size() : "";
  };
  // A program that was started during an attach has been left again.
  if (value_of("HABANA_SHIM_DISABLE") == "1" ||
      value_of(kPlanVariable).find(format("\"{}\":", capture::kAttachedKey)) !=
          std::string_view::npos) {
    return false;
  }
  // With no launcher, the first process set the plan itself, which /proc does not show of it or its
  // forks. They have its capture mapped.
  const std::string_view given = value_of(kPlanVariable);
  const std::string name = "/" + plan.run_directory.filename().native();
  if (given.empty()) {
    return plan.finishing_pid != 0 && proc_text(pid, "maps").find(name + "/") != std::string::npos;
  }
  return given.find(to_raw_json(Json(plan.run_directory))) != std::string_view::npos;
}

// An orphan has lost its place among our descendants, so any process may be of the run. But ids are
// given out in turn, and in a brief run they cannot have gone all the way round.
std::vector<int64_t> candidates(const Plan& plan, int64_t program_pid) {
  constexpr uint64_t kBriefNs = 100'000'000;
  int64_t last_pid = 0;
  if (program_pid != 0) {
    std::array<char, 16> buffer{};
    const std::string_view text = RawFile("/proc/sys/kernel/ns_last_pid", O_RDONLY).read(buffer);
    std::from_chars(text.begin(), text.end(), last_pid);
  }
  std::vector<int64_t> pids;
  if (program_pid != 0 && last_pid >= program_pid &&
      static_cast<uint64_t>(now_unix_ns() - plan.made_unix_ns) < kBriefNs) {
    for (int64_t pid = program_pid + 1; pid <= last_pid; ++pid) {
      // This finds a process, and not its other threads.
      if (syscall(SYS_tgkill, pid, pid, 0) == 0 || errno != ESRCH) {
        pids.push_back(pid);
      }
    }
    return pids;
  }
  RawFile("/proc", O_RDONLY | O_DIRECTORY).list([&](const char* name) {
    if (const int64_t pid = std::strtol(name, nullptr, 10); pid != 0) {
      pids.push_back(pid);
    }
  });
  return pids;
}

}  // namespace

void note_survivors(const Plan& plan, int64_t program_pid) {
  const capture::RunFiles files(plan.run_directory, "", file_mode(plan.general));
  if (!files.is_there()) {
    return;
  }
  const std::array<int64_t, 3> ending{getpid(), getppid(), plan.finishing_pid};
  for (const int64_t pid : candidates(plan, program_pid)) {
    if (std::ranges::count(ending, pid) == 0 && belongs_to_run(pid, plan) &&
        !has_other_folder(format("/proc/{}", pid), plan.run_directory)) {
      files.note({capture::kAliveEntry, std::to_string(pid), start_of_process(pid)});
    }
  }
}

}  // namespace shim::ctl
