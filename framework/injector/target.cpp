#include "injector/target.hpp"

#include <pwd.h>
#include <sys/stat.h>

#include <cstring>
#include <shim/support/libc.hpp>

#include "base/obstacles.hpp"
#include "base/proc.hpp"
#include "capture/format/attachment.hpp"

namespace shim::injector {
namespace {

int64_t status_number(pid_t pid, const char* name) {
  return std::strtoll(status_field(pid, name).c_str(), nullptr, 10);
}

std::string link_of(const std::string& path) {
  std::error_code unknown;
  return std::filesystem::read_symlink(path, unknown);
}

void require_same_user(pid_t pid) {
  const Strings ids = split(status_field(pid, "Uid"), '\t');
  const auto id = static_cast<uid_t>(ids.size() > 1 ? std::stoul(ids[1]) : geteuid());
  if (id != geteuid()) {
    const passwd* user = getpwuid(id);  // NOLINT(concurrency-mt-unsafe): there is one thread
    const std::string name = user != nullptr ? user->pw_name : format("#{}", id);
    throw Error(
        "it belongs to the user {}, and writes the run itself; attach as that user, with "
        "'sudo -u {} shim_ctl attach'",
        name, shell_word(name));
  }
}

void require_same_world(pid_t thread, const std::vector<Path>& paths) {
  const std::string space = link_of(format("/proc/{}/ns/pid", thread));
  if (space.empty() && errno != ENOENT) {
    throw refusal_to_trace(thread, EPERM);
  }
  const std::string remedy = format(
      "install Shim where it runs and attach from there, as after 'nsenter -a -t {}'", thread);
  if (space != link_of("/proc/self/ns/pid")) {
    throw Error("it is in another pid namespace, as in a container; {}", remedy);
  }
  for (const Path& path : paths) {
    if (std::error_code unknown; !std::filesystem::equivalent(
            Path(format("/proc/{}/root", thread)) / path.relative_path(), path, unknown)) {
      throw Error(
          "it has another mount namespace or root, and cannot see {}; choose a folder that "
          "it sees with -o, or {}",
          path.string(), remedy);
    }
  }
}

// A container's filter is ours as well, so it lets Shim work.
void require_no_filter(pid_t thread) {
  if (status_number(thread, "Seccomp") != 0 &&
      (status_number(thread, "Seccomp") != status_number(getpid(), "Seccomp") ||
       status_number(thread, "Seccomp_filters") > status_number(getpid(), "Seccomp_filters"))) {
    throw Error(
        "it has a seccomp filter, which may kill it for Shim's system calls; if the filter "
        "lets it load libraries, start threads and write files, add --despite-seccomp");
  }
}

}  // namespace

std::string status_field(pid_t pid, const char* name) {
  const std::string text = proc_text(pid, "status");
  const std::string label = format("\n{}:\t", name);
  const size_t place = text.find(label);
  const size_t start = place + label.size();
  return place != std::string::npos ? text.substr(start, text.find('\n', start) - start) : "";
}

bool has_signal(pid_t pid, const char* field, int number) {
  return (std::strtoull(status_field(pid, field).c_str(), nullptr, 16) >> (number - 1) & 1) != 0;
}

bool is_onlooker(pid_t thread) {
  return proc_text(thread, "comm").starts_with(capture::kOnlookerName);
}

std::vector<pid_t> threads_of(pid_t pid) {
  std::vector<pid_t> threads;
  RawFile(format("/proc/{}/task", pid).c_str(), O_RDONLY | O_DIRECTORY).list([&](const char* name) {
    const auto thread = static_cast<pid_t>(std::strtol(name, nullptr, 10));
    if (std::strchr("ZX", state_of_process(thread)) == nullptr && !is_onlooker(thread)) {
      threads.push_back(thread);
    }
  });
  return threads;
}

bool may_share_memory(pid_t pid) {
  return std::ranges::any_of(
      threads_of(static_cast<pid_t>(parent_of_process(pid))), [](pid_t thread) {
        const int64_t call = std::strtoll(proc_text(thread, "syscall").c_str(), nullptr, 10);
        return call == SYS_vfork || call == SYS_clone || call == libc::kClone3;
      });
}

Error refusal_to_trace(pid_t thread, int cause) {
  if (const int64_t tracer = status_number(thread, "TracerPid"); tracer != 0) {
    return Error("process {} ({}) traces it already; detach that first", tracer,
                 split(proc_text(static_cast<pid_t>(tracer), "comm") + "?", '\n').front());
  }
  std::array<char, 1> scope{'0'};
  RawFile("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY).read(scope);
  if (scope[0] == '3') {
    return Error(
        "kernel.yama.ptrace_scope is 3, which forbids it until a restart; start the "
        "program with 'shim_ctl run'");
  }
  if (scope[0] != '0') {
    return Error(
        "kernel.yama.ptrace_scope is {}; allow it with 'sudo sysctl "
        "kernel.yama.ptrace_scope=0', or give shim_ctl CAP_SYS_PTRACE",
        scope[0]);
  }
  return Error(
      "it may not be traced ({}); shim_ctl needs CAP_SYS_PTRACE if the program has "
      "changed its user or is not dumpable, and a container may need it too",
      std::strerror(cause));
}

void require_joinable(pid_t pid, const std::vector<Path>& paths, bool ignores_seccomp) {
  const std::vector<pid_t> threads = threads_of(pid);
  if (threads.empty()) {
    throw Error("there is no such process");
  }
  if (const int64_t process = status_number(pid, "Tgid"); process != pid) {
    throw Error("it is a thread of process {}; attach to that", process);
  }
  const pid_t thread = threads.front();
  require_same_user(thread);
  if (status_number(thread, "TracerPid") != 0) {
    throw refusal_to_trace(thread, EPERM);
  }
  if (state_of_process(thread) == 'T') {
    throw Error("it is stopped; let it go on first, with 'kill -CONT {}'", pid);
  }
  require_same_world(thread, paths);
  // What concerns only LD_PRELOAD is no obstacle here.
  PathText program("/proc/", thread, "/exe");
  if (const Obstacle* obstacle = find_obstacle(program);
      obstacle != nullptr && std::strstr(obstacle->why, "LD_PRELOAD") == nullptr) {
    throw Error("{}; {}", obstacle->why, obstacle->remedy);
  }
  if (!ignores_seccomp) {
    std::ranges::for_each(threads, require_no_filter);
  }
}

Memory::Memory(pid_t pid) : file_(format("/proc/{}/mem", pid).c_str(), O_RDWR) {
  if (!file_.is_open()) {
    throw errno == ENOENT || errno == ESRCH ? Error("it has ended") : refusal_to_trace(pid, errno);
  }
}

std::string Memory::read(uintptr_t address, size_t bytes) const {
  std::string text(bytes, '\0');
  text.resize(file_.read(text, address).size());
  return text;
}

bool Memory::write(uintptr_t address, std::string_view bytes) const {
  return pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         static_cast<ssize_t>(bytes.size());
}

}  // namespace shim::injector
