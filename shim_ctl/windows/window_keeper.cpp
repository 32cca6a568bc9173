#include "windows/window_keeper.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <shim/support/libc.hpp>
#include <thread>
#include <utility>

#include "base/environment.hpp"
#include "base/proc.hpp"
#include "console/output.hpp"
#include "run/finishing.hpp"
#include "windows/blocked_threads.hpp"

namespace shim::ctl {
namespace {

using capture::WindowPage;
using std::chrono::nanoseconds;

constexpr std::chrono::seconds kLongestPause(1);

nanoseconds since_edge(const capture::WindowSwitch& windows) {
  return nanoseconds(static_cast<int64_t>(shim_read_clock(SHIM_CLOCK_MONOTONIC)) -
                     windows.at(&WindowPage::changed_ns));
}

}  // namespace

bool turn_from_outside(capture::WindowSwitch& windows, const capture::RunFiles& files,
                       bool starts) {
  const uint64_t state = windows.state();
  if (starts) {
    if (!capture::is_window_open(state)) {
      remember_sleepers(files, capture::edge_of(state) + 1);
    }
    return windows.start_from_outside("shim_ctl start");
  }
  const bool has_stopped = windows.stop("shim_ctl stop");
  if (has_stopped) {
    note_blocked_threads(files, capture::edge_of(state));
  }
  return has_stopped;
}

WindowKeeper::WindowKeeper(const Plan& plan, const capture::RunFiles& files, bool tells_summary)
    : plan_(plan), files_(files), switch_(files, plan.general), tells_summary_(tells_summary) {
  switch_.join(true);
}

nanoseconds WindowKeeper::look() {
  heed_request();
  const nanoseconds pause = keep_times();
  return std::min(pause, tell_summary());
}

// From another host, whose stores into a mapped file would not reach ours.
void WindowKeeper::heed_request() {
  std::ifstream request(plan_.run_directory / capture::kWindowRequestName);
  std::string verb;
  int64_t unix_ns = 0;
  const auto heeded = switch_.at(&WindowPage::request_unix_ns);
  if (!(request >> verb >> unix_ns) || heeded == unix_ns || heeded.exchange(unix_ns) == unix_ns) {
    return;
  }
  if (verb == "start" || verb == "stop") {
    turn_from_outside(switch_, files_, verb == "start");
  }
}

nanoseconds WindowKeeper::keep_times() {
  const nanoseconds delay(switch_.settings().delay_ns);
  const nanoseconds duration(switch_.settings().duration_ns);
  nanoseconds pause = kLongestPause;
  if (capture::edge_of(switch_.state()) == capture::kBeforeWindows && delay.count() != 0) {
    if (const nanoseconds left = delay - since_edge(switch_); left.count() > 0) {
      pause = std::min(pause, left);
    } else {
      remember_sleepers(files_, capture::kFirstWindow);
      switch_.start("--delay", capture::kBeforeWindows);
    }
  }
  const uint32_t edge = capture::edge_of(switch_.state());
  if (duration.count() == 0 || edge > capture::kFirstWindow) {
    return pause;
  }
  // Whoever opens the window notes when, so looking once within it is enough.
  if (edge == capture::kBeforeWindows) {
    return std::min(pause, std::max<nanoseconds>(duration, std::chrono::milliseconds(5)));
  }
  if (const nanoseconds left = duration - since_edge(switch_); left.count() > 0) {
    return std::min(pause, left);
  }
  if (switch_.stop("--duration", capture::kFirstWindow, true)) {
    note_blocked_threads(files_, capture::kFirstWindow);
  }
  return pause;
}

nanoseconds WindowKeeper::tell_summary() {
  const uint32_t edge = capture::edge_of(switch_.state());
  if (!tells_summary_ || edge == summarised_edge_ || edge != switch_.at(&WindowPage::planned_end)) {
    return kLongestPause;
  }
  // The window's calls and device work can finish, and a program that is about to end gets one.
  if (const nanoseconds left = kLongestPause - since_edge(switch_); left.count() > 0) {
    return left;
  }
  summarised_edge_ = edge;
  if (list_directory(plan_.run_directory, capture::kExtension).empty()) {
    return kLongestPause;
  }
  if (summariser_ > 0) {
    waitpid(summariser_, nullptr, 0);
  }
  // Apart, since signals must go on reaching the program meanwhile.
  summariser_ = fork();
  if (summariser_ == 0) {
    try {
      finish_run(plan_, "\nshim: the window has ended, and the program goes on unrecorded\n",
                 SHIM_OCCASION_REQUESTED);
    } catch (const std::exception& error) {
      if (!plan_.is_quiet) {
        tell(format("shim: {}\n", error.what()));
      }
    }
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): flushes what plugins have written
  }
  return kLongestPause;
}

void WindowKeeper::finish() {
  if (const pid_t child = std::exchange(summariser_, 0); child > 0) {
    waitpid(child, nullptr, 0);
  }
  forget_sleepers(files_);
  switch_.leave();
}

void keep_windows_apart(const Plan& plan, int64_t pid) {
  const std::string start = start_of_process(pid);
  if (fork() != 0) {
    return;
  }
  // Neither the terminal's signals nor the program's pipes are its business.
  setsid();
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  libc::closefrom(STDERR_FILENO + 1);
  const capture::RunFiles files(plan.run_directory, "", file_mode(plan.general));
  WindowKeeper keeper(plan, files, plan.host == host_name());
  while (is_alive(pid) && start_of_process(pid) == start && files.is_there()) {
    std::this_thread::sleep_for(
        std::min<nanoseconds>(keeper.look(), std::chrono::milliseconds(100)));
  }
  keeper.finish();
}

}  // namespace shim::ctl
