#include "programs.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <shim/support/libc.hpp>
#include <thread>

#include "base/environment.hpp"
#include "console/output.hpp"
#include "gui/requests.hpp"

namespace shim::gui {
namespace {

// Unlike a pipe, it holds any amount with no reader.
class MemoryFile {
 public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  Path path() const { return format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_ = memfd_create("shim", MFD_CLOEXEC);
};

// In a session of its own, so that Ctrl+C ends neither a save nor the user's browser.
// Returns whether it exits with 0.
bool run(const Strings& command, const Path& input, const Path& output) {
  std::vector<char*> words;
  for (const std::string& word : command) {
    words.push_back(const_cast<char*>(word.c_str()));
  }
  words.push_back(nullptr);
  std::array<int, 2> failures{};  // posix_spawn cannot close all other files before glibc 2.34
  const pid_t child = pipe2(failures.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) {
    setsid();
    dup2(open(input.c_str(), O_RDONLY), STDIN_FILENO);
    dup2(open(output.c_str(), O_WRONLY), STDOUT_FILENO);
    constexpr int kFailures = STDERR_FILENO + 1;
    dup3(failures[1], kFailures, O_CLOEXEC);
    libc::closefrom(kFailures + 1);
    execvp(words[0], words.data());
    static_cast<void>(!write(kFailures, &errno, sizeof errno));
    _exit(1);
  }
  int failure = child < 0 ? errno : 0;
  if (failures[1] != 0) {
    close(failures[1]);
    TEMP_FAILURE_RETRY(read(failures[0], &failure, sizeof failure));
    close(failures[0]);
  }
  int status = 0;
  if (child > 0) {
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  }
  if (failure != 0) {
    throw Error("cannot run {}: {}", command.front(), std::strerror(failure));
  }
  return status == 0;
}

}  // namespace

Backend::Backend(const Path& installed) : program_(environment("SHIM_CONFIG_PATH")) {
  const bool is_named = !program_.empty();
  if (!is_named) {
    program_ = installed;
  } else if (std::filesystem::is_directory(program_)) {
    program_ /= "shim_ctl";
  }
  try {
    ask("overview", "{}");
  } catch (const Error& error) {
    throw Error("{}{}", error.what(),
                is_named ? "; SHIM_CONFIG_PATH must name shim_ctl or its folder"
                         : "; SHIM_CONFIG_PATH can say where it is");
  }
}

Backend::Reply Backend::ask(const std::string& operation, const std::string& request) const {
  const MemoryFile input;
  const MemoryFile output;
  File::create(input.path()).write(request);
  const bool succeeded = run({program_, "gui-request", operation}, input.path(), output.path());
  std::string reply = File::open(output.path()).read_all(4 * kMaxRequestBytes);
  if (!reply.starts_with('{') || !reply.ends_with('}')) {
    throw Error("{} gave the editor no reply", program_.string());
  }
  return {succeeded, std::move(reply)};
}

void open_browser(const std::string& address) {
  const std::string chosen = environment("BROWSER");
  if (chosen.empty() && environment("DISPLAY").empty() && environment("WAYLAND_DISPLAY").empty()) {
    return;
  }
  // It may run for as long as its window is open.
  std::thread([program = chosen.empty() ? "xdg-open" : chosen, address] {
    try {
      run({program, address}, "/dev/null", "/dev/null");
    } catch (const Error& error) {
      ctl::tell(format("shim: {}; open the address yourself\n", printable(error.what())));
    }
  }).detach();
}

}  // namespace shim::gui
