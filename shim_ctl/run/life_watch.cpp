#include "run/life_watch.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iterator>

#include "base/environment.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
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

}  // namespace

void LifeWatch::stamp(int64_t pid, Process& process, int64_t unix_ns) const {
  const auto path_of = [&](int sequence) {
    return run_.directory() / capture::capture_name(host_name(), pid, sequence).c_str();
  };
  std::error_code absent;
  while (std::filesystem::file_size(path_of(process.captures), absent) > capture::kBlockBytes &&
         !absent) {
    ++process.captures;
    process.latest_capture.reset();
  }
  if (process.captures == 0) {
    return;
  }
  if (process.latest_capture == nullptr) {
    process.latest_capture = std::make_unique<RawFile>(path_of(process.captures - 1).c_str(),
                                                       O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
  }
  const int descriptor = process.latest_capture->number();
  static_cast<void>(!pwrite(
      descriptor, &unix_ns, sizeof unix_ns,
      offsetof(capture::FileHeader, facts) + offsetof(capture::ProcessFacts, alive_unix_ns)));
  // The launcher needs descriptors for its other work.
  if (descriptor < 0 || descriptor > sysconf(_SC_OPEN_MAX) / 2) {
    process.latest_capture.reset();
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
