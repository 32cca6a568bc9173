#include "programs.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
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
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &files, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) {
    throw Error("cannot run {}: {}", command.front(), std::strerror(failure));
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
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
