#include "runtime/dispatch/required.hpp"

#include <fcntl.h>
#include <shim/plugin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>

#include "base/proc.hpp"
#include "base/raw_file.hpp"
#include "loader/messages.hpp"

namespace shim {
namespace {

// Plain values, as this library may have no static constructors.
struct {
  const char* plugin;  // the first required one that sees calls
  const char* note_path;
  int64_t first_pid;
  int64_t launcher_pid;
} requirement;

// Only these are known to be the run's: a number alone may have gone to another process.
struct Forebears {
  Forebears() {
    int64_t pid = getpid();
    while (pid != requirement.first_pid) {
      pid = parent_of_process(pid);
      if (pid == 0 || count == pids.size()) {
        count = 0;
        return;
      }
      if (pid == requirement.launcher_pid) {
        has_launcher = true;
        return;
      }
      pids.at(count++) = static_cast<pid_t>(pid);
    }
  }

  std::array<pid_t, 64> pids{};
  size_t count = 0;
  bool has_launcher = false;
};

}  // namespace

void enforce_required(const Plan& plan) {
  const PlannedPlugin* plugin = plan.first_required(SHIM_STAGE_CALLS);
  if (plugin == nullptr) {
    return;
  }
  requirement = {strdup(plugin->name.c_str()), strdup(plan.stop_note().c_str()), plan.finishing_pid,
                 plan.launcher_pid};
  if (access_error(requirement.note_path, F_OK) == 0) {
    exit_as_stopped();
  }
}

void stop_run(const capture::RunFiles* run, std::string_view plugin, std::string_view verdict,
              std::string_view cause) {
  FixedText<1024> line("shim: the program is stopped: the required plugin ", plugin, " ", verdict,
                       ": ");
  escape_controls(cause, [&line](std::string_view piece) { line.add(piece); });
  if (run != nullptr) {
    run->prepare();
  }
  const Forebears forebears;
  const bool is_noted =
      requirement.note_path != nullptr && write_line(requirement.note_path, {line});
  // A launcher tells the note last, where the summary does not bury it.
  if (!is_noted || !forebears.has_launcher) {
    // A shell may redirect its own standard error for a command, and then its parent has the run's.
    const int64_t top = forebears.count > 0 ? forebears.pids.at(forebears.count - 1) : getpid();
    write_line_for_user({top, parent_of_process(top)}, line);
  }
  // From the top, so that none sees its child end and goes on.
  for (size_t index = forebears.count; index-- > 0;) {
    syscall(SYS_kill, forebears.pids.at(index), SIGKILL);
  }
  exit_as_stopped();
}

void stop_if_required(const capture::RunFiles* run, std::string_view subject,
                      std::string_view cause) {
  if (requirement.plugin != nullptr) {
    stop_run(run, requirement.plugin, FixedText<512>("cannot follow ", subject), cause);
  }
}

void exit_as_stopped() {
  for (;;) {
    syscall(SYS_exit_group, kStoppedStatus);
  }
}

}  // namespace shim
