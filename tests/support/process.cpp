#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <shim/support/libc.hpp>

#include "base/environment.hpp"

namespace shim::test {
namespace {

constexpr int kPatienceMs = 1'200'000;

[[noreturn]] void become(const Strings& command, const Strings& variables) {
  for (const char* name : {"HABANA_PROFILE", "HABANA_PROF_CONFIG", "HABANA_PLUGINS_LIB_PATH",
                           "HABANA_SHIM_DISABLE", "SHIM_PLAN", "LD_PRELOAD", "XDG_CACHE_HOME"}) {
    unsetenv(name);
  }
  for (const std::string& variable : variables) {
    putenv(const_cast<char*>(variable.c_str()));
  }
  std::vector<char*> arguments;
  for (const std::string& word : command) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  setpgid(0, 0);
  libc::closefrom(3);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

// Appending, because several processes may write at once.
int make_capture() {
  const int descriptor = memfd_create("output", 0);
  fcntl(descriptor, F_SETFL, O_APPEND);
  return descriptor;
}

std::string take_capture(int descriptor) {
  std::string text = read_text(format("/proc/self/fd/{}", descriptor));
  close(descriptor);
  return text;
}

}  // namespace

int Outcome::exit_code() const { return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1; }
int Outcome::signal() const { return WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0; }

Path built(const Path& relative) { return SHIM_BUILD_DIR / relative; }
Path source(const Path& relative) { return SHIM_SOURCE_DIR / relative; }
std::string fixture(const std::string& name) { return built("tests/fixtures") / name; }
std::string read_text(const Path& path) { return File::open(path).read_all(SIZE_MAX); }

Strings local_openmpi() {
  // Open MPI 5 has no isolated launcher, and refuses to use the loopback interface alone.
  static const bool is_before_5 = Sandbox().shell("command -v orted").wait_status == 0;
  const char* launching = is_before_5 ? "--mca plm isolated --mca oob_tcp_if_include lo"
                                        " --mca btl_vader_single_copy_mechanism none"
                                      : "--mca plm_rsh_agent false --mca smsc ^cma";
  return split(
      format("mpirun.openmpi --allow-run-as-root --mca pml ob1 --mca btl self,vader {}", launching),
      ' ');
}

Strings operator+(Strings left, const Strings& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string Sandbox::write(const Path& relative, std::string_view content) const {
  make_directories((folder_.path() / relative).parent_path());
  File::create(folder_.path() / relative).write(content);
  return folder_.path() / relative;
}

Outcome Sandbox::run(const Strings& command, const Strings& variables) const {
  const int out = make_capture();
  const int err = make_capture();
  const pid_t child = fork();
  if (child == 0) {
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    std::filesystem::current_path(folder_.path());
    become(command, Strings{"HOME=" + folder_.path().string(), "LC_ALL=C",
                            "XDG_STATE_HOME=" + state_.path().string(),
                            format("PATH={}:{}", built("bin").string(), environment("PATH"))} +
                        variables);
  }
  pollfd ending{static_cast<int>(syscall(libc::kPidfdOpen, child, 0)), POLLIN, 0};
  if (ending.fd >= 0 && poll(&ending, 1, kPatienceMs) == 0) {
    kill(-child, SIGKILL);
  }
  close(ending.fd);
  Outcome outcome;
  waitpid(child, &outcome.wait_status, 0);
  outcome.out = take_capture(out);
  outcome.err = take_capture(err);
  return outcome;
}

Outcome Sandbox::shell(const std::string& script, const Strings& variables) const {
  return run({"bash", "-euo", "pipefail", "-c", script}, variables);
}

Outcome Sandbox::ctl(const Strings& arguments, const Strings& variables) const {
  return run(Strings{built("bin/shim_ctl")} + arguments, variables);
}

}  // namespace shim::test
