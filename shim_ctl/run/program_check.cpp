#include "run/program_check.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "loader/elf_file.hpp"

namespace shim::ctl {
namespace {

constexpr int kMostInterpreters = 4;

Path interpreter_of(const Path& script) {
  std::array<char, 256> start{};
  File::open(script).read_at(0, start.data(), start.size() - 1);
  const std::string_view text = start.data();
  const Strings words =
      split(text.substr(0, text.find('\n')).substr(text.starts_with("#!") ? 2 : 0), ' ');
  return text.starts_with("#!") && !words.empty() ? words.front() : "";
}

const char* privilege_of(const Path& program) {
  struct stat status {};
  struct statvfs mount {};
  if (stat(program.c_str(), &status) != 0 || statvfs(program.c_str(), &mount) != 0 ||
      (mount.f_flag & ST_NOSUID) != 0) {
    return nullptr;
  }
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) {
    return "is setuid";
  }
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) {
    return "is setgid";
  }
  const bool has_capabilities = getxattr(program.c_str(), "security.capability", nullptr, 0) > 0;
  return has_capabilities && getuid() != 0 ? "has file capabilities" : nullptr;
}

std::optional<std::string> obstacle_in(const Path& program, int interpreters) {
  if (const char* privilege = privilege_of(program)) {
    return format("{} {}, so the loader ignores LD_PRELOAD for it", program.string(), privilege);
  }
  if (access(program.c_str(), R_OK) != 0 || !std::filesystem::is_regular_file(program)) {
    return std::nullopt;
  }
  if (!starts_like_elf(program)) {
    const Path interpreter = interpreter_of(program);
    return interpreter.empty() || interpreters == kMostInterpreters
               ? std::nullopt
               : obstacle_in(interpreter, interpreters + 1);
  }
  try {
    const bool is_the_loader = program.filename().string().starts_with("ld-linux");
    if (!ElfFile(program).has_interpreter() && !is_the_loader) {
      return format("{} is statically linked, so it loads no libraries", program.string());
    }
  } catch (const Error& error) {
    return format("{} is {}", program.string(), error.what());
  }
  return std::nullopt;
}

}  // namespace

Path find_program(const std::string& name) {
  if (name.empty() || name.find('/') != std::string::npos) {
    return is_present(name) ? name : "";
  }
  for (const std::string& directory : split(environment("PATH"), ':')) {
    Path candidate = Path(directory) / name;
    if (access(candidate.c_str(), X_OK) == 0 && !std::filesystem::is_directory(candidate)) {
      return candidate;
    }
  }
  return {};
}

std::optional<std::string> interception_obstacle(const Path& program) {
  return obstacle_in(program, 0);
}

}  // namespace shim::ctl
