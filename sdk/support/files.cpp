#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <random>
#include <shim/support/files.hpp>
#include <shim/support/scratch.hpp>
#include <system_error>

namespace shim {
namespace {

namespace fs = std::filesystem;

int checked(int result) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category());
  }
  return result;
}

}  // namespace

void write_whole_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  struct stat old {};
  const bool has_old = stat(path.c_str(), &old) == 0;
  fs::path draft = path;
  try {
    if (path == "/dev/stdout" || (has_old && !S_ISREG(old.st_mode))) {
      return write(path);
    }
    std::error_code failure;
    // weakly_canonical stops at a link that leads nowhere yet.
    fs::path target = fs::weakly_canonical(path, failure);
    for (int links = 0; !failure && fs::is_symlink(target); ++links) {
      if (constexpr int kMostLinks = 40; links == kMostLinks) {  // as in the kernel
        throw std::system_error(ELOOP, std::generic_category());
      }
      target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target), failure);
    }
    if (failure) {
      throw std::system_error(failure);
    }
    // Not by process id, which writers on other hosts may share.
    draft = target.native() + "." + std::to_string(std::random_device()()) + ".tmp";
    const Transient transient(draft);
    if (has_old) {  // a private file's draft is private from its start
      close(checked(open(draft.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));
    }
    write(draft);
    if (has_old) {
      checked(chmod(draft.c_str(), old.st_mode & ALLPERMS));
    }
    checked(std::rename(draft.c_str(), target.c_str()));
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    if (const std::string said = draft.native() + ": "; cause.starts_with(said)) {
      cause.remove_prefix(said.size());
    }
    throw std::runtime_error(("cannot write " + path.native() + ": ").append(cause));
  }
}

fs::path temporary_folder() {
  const char* folder = secure_getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

std::string short_path(const fs::path& path) {
  std::error_code ignored;
  const std::string relative = path.lexically_relative(fs::current_path(ignored));
  // In a command, one that begins with '-' would be a flag.
  return relative.empty() || relative.starts_with("..") || relative.starts_with('-') ? path.string()
                                                                                     : relative;
}

}  // namespace shim
