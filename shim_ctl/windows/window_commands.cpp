#include "windows/window_commands.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <shim/ranges.hpp>
#include <shim/support/units.hpp>

#include "base/environment.hpp"
#include "capture/reader/journal.hpp"
#include "command_line/amount_flags.hpp"
#include "console/output.hpp"
#include "live/live_run.hpp"
#include "results/commands.hpp"
#include "results/filter_flags.hpp"
#include "windows/window_keeper.hpp"

namespace shim::ctl {
namespace {

// Holds the run's page only while it lives: whoever has that mapped passes for one of the run's.
class RemoteControl {
 public:
  explicit RemoteControl(const Path& folder)
      : general_(RunFolder::locate(folder).manifest["plan"]["general"]),
        files_(folder, "", file_mode(general_)),
        switch_(files_, general_) {
    const std::string own_page = host_name() + capture::kWindowPageEnding;
    for (const Path& path : list_directory(folder, ".page")) {
      if (path.native().ends_with(capture::kWindowPageEnding) && path.filename() != own_page) {
        ++other_hosts_;
      }
    }
    if (switch_.join(false) != capture::WindowSwitch::Joined::kNo) {
      return;
    }
    if (is_present(folder / own_page)) {
      throw Error("{}: you may not control this run; its owner can", short_path(folder));
    }
    if (other_hosts_ == 0) {
      throw Error("{}: this run has no windows, as it has recorded nothing or is of an older Shim",
                  short_path(folder));
    }
  }

  // Returns whether anything may have changed.
  bool turn(bool starts) {
    if (other_hosts_ != 0) {
      const int64_t unix_ns = now_unix_ns();
      switch_.at(&capture::WindowPage::request_unix_ns) = unix_ns;
      replace_file(files_.directory() / capture::kWindowRequestName,
                   format("{} {}\n", starts ? "start" : "stop", unix_ns));
      tell(format("shim: the request reaches {} within seconds, where a launcher runs\n",
                  count_of(other_hosts_, "other host", "other hosts")));
    }
    return !switch_.has_joined() || turn_from_outside(switch_, files_, starts);
  }

 private:
  Json general_;
  capture::RunFiles files_;
  capture::WindowSwitch switch_;
  uint64_t other_hosts_ = 0;
};

// Or until Ctrl-C. False if the run has ended first.
bool wait_out(const Path& folder, int64_t duration_ns, const sigset_t& interruptions) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::nanoseconds(duration_ns);
  const auto is_live = [&folder] {
    if (!is_present(folder / capture::kManifestName)) {
      return false;
    }
    const Journal journal(RunFolder::locate(folder));
    return journal.is_running || journal.may_be_running || !journal.survivors.empty();
  };
  for (Clock::duration left{}; (left = end - Clock::now()) > 0ns;) {
    const std::chrono::nanoseconds pause = std::min<Clock::duration>(left, 1s);
    const timespec patience{pause / 1s, (pause % 1s).count()};
    if (sigtimedwait(&interruptions, nullptr, &patience) > 0) {
      break;
    }
    if (!is_live()) {
      return false;
    }
  }
  return true;
}

// By the name that it will have in the end, which report takes already.
std::string run_word(const Path& folder) {
  return shell_word(printable(short_path(RunFolder::locate(folder).final_directory())));
}

}  // namespace

int64_t parse_duration(const std::string& text) {
  const int64_t duration_ns = parse_time("--duration", text);
  if (duration_ns == 0) {
    throw Error("--duration: nothing can be recorded in no time");
  }
  return duration_ns;
}

void add_window_settings(const WindowFlags& flags, Request& request) {
  const auto set = [&request](const char* field, const std::string& value) {
    request.assignments.push_back(format("GeneralSettings.window.{}={}", field, value));
  };
  const auto seconds = [](int64_t ns) { return format("{:.9f}", static_cast<double>(ns) / 1e9); };
  if (flags.stopped) {
    set("stopped", "true");
  }
  if (flags.delay) {
    set("delay_s", seconds(parse_time("--delay", *flags.delay)));
  }
  if (flags.duration) {
    set("duration_s", seconds(parse_duration(*flags.duration)));
  }
  if (!flags.during) {
    return;
  }
  const size_t colon = flags.during->rfind(':');
  try {
    if (colon == 0 || colon == std::string::npos) {
      throw Error("expected a name and its calls, as in step:10-20, found '{}'", *flags.during);
    }
    static_cast<void>(Ranges(flags.during->substr(colon + 1)));
  } catch (const std::exception& error) {
    throw Error("--during: {}", printable(error.what()));
  }
  set("marker", flags.during->substr(0, colon));
  set("calls", flags.during->substr(colon + 1));
}

int start_recording(const SwitchOptions& options) {
  const Path folder = find_live_run(options.target);
  sigset_t interruptions;
  sigemptyset(&interruptions);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    sigaddset(&interruptions, number);
  }
  sigprocmask(SIG_BLOCK, &interruptions, nullptr);
  if (options.duration_ns == 0) {
    print(format("{} {}\n", RemoteControl(folder).turn(true) ? "Recording" : "Already recording",
                 run_word(folder)));
    return 0;
  }
  // The window must hold that time alone.
  RemoteControl(folder).turn(false);
  RemoteControl(folder).turn(true);
  tell(format("Recording {} for {}\n", run_word(folder), show_duration(options.duration_ns)));
  if (wait_out(folder, options.duration_ns, interruptions)) {
    RemoteControl(folder).turn(false);
  }
  sigprocmask(SIG_UNBLOCK, &interruptions, nullptr);
  ReportOptions report;
  report.input = folder;
  FilterFlags flags;
  flags.window = "last";
  report.filter = parse_filter(flags);
  return report_run(report);
}

int stop_recording(const SwitchOptions& options) {
  const Path folder = find_live_run(options.target);
  print(format("{}. To read what it has recorded: shim_ctl report {}\n",
               RemoteControl(folder).turn(false) ? "Stopped" : "Already stopped",
               run_word(folder)));
  return 0;
}

}  // namespace shim::ctl
