#include "runtime/dispatch/finisher.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "loader/messages.hpp"

namespace shim {
namespace {

char* mutable_text(const char* text) { return const_cast<char*>(text); }

// Many programs close it as they exit, and some make it a file of their own. The parent, which is
// usually a shell, may still have the one that the run began with.
void restore_standard_error(FileIdentity wanted, const char* parents) {
  if (FileIdentity::of(STDERR_FILENO) != wanted) {
    const int found = open(parents, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK);
    fcntl(found, F_SETFL, O_APPEND);
    dup2(found >= 0 && FileIdentity::of(found) == wanted ? found : open("/dev/null", O_WRONLY),
         STDERR_FILENO);
  }
}

// The copy of a threaded program may hold any lock, so this allocates nothing.
int spawn_and_wait(char* const* arguments, char* const* variables) {
  static_cast<void>(signal(SIGCHLD, SIG_DFL));
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  int status = 0;
  if (posix_spawn(&child, arguments[0], nullptr, &attributes, arguments, variables) != 0) {
    print_message("cannot run", arguments[0]);
    return 1;
  }
  return waitpid(child, &status, 0) == child && status == 0 ? 0 : 1;
}

}  // namespace

bool run_finisher(const Path& shim_ctl, const Path& run_directory, FileIdentity standard_error,
                  const char* occasion) {
  const std::array<char*, 5> arguments{mutable_text(shim_ctl.c_str()), mutable_text("finish"),
                                       mutable_text(run_directory.c_str()), mutable_text(occasion),
                                       nullptr};
  std::vector<char*> variables{mutable_text("HABANA_SHIM_DISABLE=1")};
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  const std::string parents_error = format("/proc/{}/fd/2", getppid());

  // A child with no exit signal is hidden from wait. Exec would give it one, hence a go-between.
  const long between = syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0);
  if (between == 0) {
    restore_standard_error(standard_error, parents_error.c_str());
    _exit(spawn_and_wait(arguments.data(), variables.data()));
  }
  int status = 0;
  return between > 0 && waitpid(static_cast<pid_t>(between), &status, __WCLONE) == between &&
         status == 0;
}

}  // namespace shim
