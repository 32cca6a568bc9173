#include "runtime/dispatch/passing_folder.hpp"

#include <climits>
#include <csignal>

#include "base/unseen.hpp"
#include "capture/format/format.hpp"
#include "loader/messages.hpp"

namespace shim {
namespace {

// Those of first processes that were killed. Only an empty one goes.
void sweep_passing_folders(const Path& state_folder) {
  const RawFile folder(state_folder.c_str(), O_RDONLY | O_DIRECTORY);
  folder.list([&folder](const char* name) {
    const std::string_view number =
        std::string_view(name).substr(std::string_view(name).rfind('_') + 1);
    pid_t pid = 0;
    if (std::from_chars(number.begin(), number.end(), pid).ptr == number.end() && pid > 0 &&
        kill(pid, 0) != 0 && errno == ESRCH) {
      unlinkat(folder.number(), name, AT_REMOVEDIR);
    }
  });
}

void tell_stored_lines(const char* path) {
  const RawFile file(path, O_RDONLY);
  syscall(SYS_unlinkat, AT_FDCWD, path, 0);
  std::array<char, 4096> buffer{};
  uint64_t offset = 0;
  for (std::string_view text; !(text = file.read(buffer, offset)).empty();) {
    const size_t end = text.rfind('\n');
    write_line_for_user({getppid()}, text.substr(0, end));
    offset += end != std::string_view::npos ? end + 1 : text.size();
  }
}

}  // namespace

void make_passing_folder(const Plan& plan, const capture::RunFiles& run) {
  if (!plan.destination.empty()) {
    sweep_passing_folders(plan.run_directory.parent_path());
  }
  run.make_directory();
}

void leave_passing_folder(const Plan& plan, const capture::RunFiles& run) {
  const auto is_gone = [&run] {
    return syscall(SYS_unlinkat, AT_FDCWD, run.directory().c_str(), AT_REMOVEDIR) == 0 ||
           errno == ENOENT;
  };
  if (!is_gone() && !run.is_there()) {
    if (!plan.destination.empty()) {
      tell_stored_lines(FixedText<PATH_MAX>(run.directory().native(), "/", kMessagesName).c_str());
    }
    if (!is_gone()) {
      run.prepare();
    }
  }
}

void tell_entry(std::initializer_list<std::string_view> fields) {
  const std::string_view* field = fields.begin();
  if (field[0] == capture::kUnseenEntry && escapes_plugins(field[1])) {
    print_message("", FixedText<1024>("Shim cannot see ", field[2], ": ", field[3]));
  }
}

}  // namespace shim
