#include "run/life_watch.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <iterator>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "capture/format/attachment.hpp"
#include "capture/format/capture_name.hpp"

namespace shim::ctl {
namespace {

std::vector<int64_t> children_of(int64_t pid) {
  std::vector<int64_t> children;
  for (const Path& thread : list_directory(format("/proc/{}/task", pid), "")) {
    std::ifstream file(thread / "children");
    children.insert(children.end(), std::istream_iterator<int64_t>(file), {});
  }
  return children;
}

// Empty if the process is another user's, or has gone. Most are, so this throws nothing.
std::string text_of_process(int64_t pid, const char* name) {
  const RawFile file(format("/proc/{}/{}", pid, name).c_str(), O_RDONLY);
  std::string text;
  std::array<char, 8192> block;
  for (std::string_view piece;
       file.is_open() && !(piece = file.read(block, text.size())).empty();) {
    text += piece;
  }
  return text;
}

// In a container, the same path may lead to a folder of its own.
bool has_other_folder(const Path& process, const Path& folder) {
  std::error_code unknown;
  return !std::filesystem::equivalent(process / "root" / folder.relative_path(), folder, unknown) &&
         !unknown && is_present(process / "root" / folder.relative_path());
}

bool belongs_to_run(int64_t pid, const Plan& plan) {
  const std::string variables = '\0' + text_of_process(pid, "environ");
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
    return plan.finishing_pid != 0 &&
           text_of_process(pid, "maps").find(name + "/") != std::string::npos;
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

void LifeWatch::stamp(int64_t pid, Process& process, int64_t unix_ns) const {
  const auto path_of = [&](int sequence) {
    return run_.directory() / capture::capture_name(host_name(), pid, sequence).c_str();
  };
  std::error_code absent;
  while (std::filesystem::file_size(path_of(process.captures), absent) > capture::kBlockBytes &&
         !absent) {
    process.latest_capture = std::make_unique<RawFile>(path_of(process.captures++).c_str(),
                                                       O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
  }
  if (process.latest_capture != nullptr) {
    static_cast<void>(!pwrite(
        process.latest_capture->number(), &unix_ns, sizeof unix_ns,
        offsetof(capture::FileHeader, facts) + offsetof(capture::ProcessFacts, alive_unix_ns)));
  }
}

std::chrono::nanoseconds LifeWatch::look() {
  using namespace std::chrono_literals;
  const std::clock_t used_before = std::clock();
  const int64_t unix_ns = now_unix_ns();
  std::vector<int64_t> pending;
  for (const auto& [pid, process] : processes_) {
    pending.push_back(pid);
  }
  while (!pending.empty()) {
    const int64_t pid = pending.back();
    pending.pop_back();
    if (!is_alive(pid)) {
      processes_.erase(pid);
      continue;
    }
    stamp(pid, processes_[pid], unix_ns);
    for (const int64_t child : children_of(pid)) {
      if (processes_.try_emplace(child).second) {
        pending.push_back(child);
      }
    }
  }
  utimensat(AT_FDCWD, run_.journal_path(), nullptr, 0);

  // To within 2% of the run's length, and in no more than 0.5% of one processor's time.
  using std::chrono::nanoseconds;
  const std::chrono::microseconds used(std::clock() - used_before);
  return std::max<nanoseconds>(
      std::clamp<nanoseconds>((std::chrono::steady_clock::now() - start_) / 50, 50ms, 1s),
      200 * used);
}

}  // namespace shim::ctl
