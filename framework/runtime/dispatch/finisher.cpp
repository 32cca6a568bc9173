#include "runtime/dispatch/finisher.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <shim/support/libc.hpp>

#include "base/raw_file.hpp"
#include "loader/messages.hpp"

namespace shim {
namespace {

char* mutable_text(const char* text) { return const_cast<char*>(text); }

FileIdentity wanted_error;
int kept_error = -1;

// Opening it again gives a position of our own, so what the parent writes next to a file would land
// on our text.
int take_error_of(pid_t parent) {
  const auto handle = static_cast<int>(syscall(libc::kPidfdOpen, parent, 0));
  if (const long shared = syscall(libc::kPidfdGetfd, handle, STDERR_FILENO, 0); shared >= 0) {
    return static_cast<int>(shared);
  }
  const int found = open(FixedText<40>("/proc/", parent, "/fd/2").c_str(),
                         O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK);
  fcntl(found, F_SETFL, O_APPEND);
  struct stat status {};
  return fstat(found, &status) == 0 && !S_ISREG(status.st_mode) ? found : -1;
}

// The program may have closed it, or made it a file of its own. The parent, which is usually a
// shell, may still have the one that the run began with.
void restore_standard_error(FileIdentity wanted, pid_t parent) {
  if (FileIdentity::of(STDERR_FILENO) != wanted) {
    const int found = FileIdentity::of(kept_error) == wanted ? kept_error : take_error_of(parent);
    dup2(FileIdentity::of(found) == wanted ? found : open("/dev/null", O_WRONLY), STDERR_FILENO);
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

// A child with no exit signal is hidden from wait. Exec would give it one, hence a go-between.
template <class Prepare>
bool run_hidden(char* const* arguments, char* const* variables, Prepare prepare) {
  const long between = syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0);
  if (between == 0) {
    prepare();
    _exit(spawn_and_wait(arguments, variables));
  }
  int status = 0;
  return between > 0 && waitpid(static_cast<pid_t>(between), &status, __WCLONE) == between &&
         status == 0;
}

}  // namespace

void keep_standard_error_at_exit(FileIdentity standard_error) {
  // exit destroys its thread's objects first.
  struct Keeper {
    Keeper() = default;
    Keeper(const Keeper&) = delete;
    Keeper& operator=(const Keeper&) = delete;
    ~Keeper() {
      constexpr int kOutOfTheWay = 200;
      if (libc::gettid() == getpid() && FileIdentity::of(STDERR_FILENO) == wanted_error) {
        kept_error =
            static_cast<int>(syscall(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, kOutOfTheWay));
      }
    }
  };
  wanted_error = standard_error;
  thread_local const Keeper keeper;
}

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
  const pid_t parent = getppid();

  return run_hidden(arguments.data(), variables.data(),
                    [=] { restore_standard_error(standard_error, parent); });
}

bool run_helper(const Path& program, const std::string& argument, int file) {
  const std::array<char*, 3> arguments{mutable_text(program.c_str()),
                                       mutable_text(argument.c_str()), nullptr};
  return run_hidden(arguments.data(), &arguments.back(), [file] {
    const int copy = fcntl(file, F_DUPFD, STDERR_FILENO + 1);
    dup2(copy, STDIN_FILENO);
    dup2(copy, STDOUT_FILENO);
  });
}

}  // namespace shim
