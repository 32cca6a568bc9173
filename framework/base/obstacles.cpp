#include "base/obstacles.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <shim/support/text.hpp>

#include "arch/elf.hpp"

namespace shim {
namespace {

constexpr const char* kRunAsOwner = "run Shim as the user and group that it becomes";
constexpr Obstacle kSetuid{"it is setuid, so the loader ignores LD_PRELOAD for it", kRunAsOwner};
constexpr Obstacle kSetgid{"it is setgid, so the loader ignores LD_PRELOAD for it", kRunAsOwner};
constexpr Obstacle kCapable{"it has file capabilities, so the loader ignores LD_PRELOAD for it",
                            "run Shim as root, or profile a copy without them"};
constexpr Obstacle kStatic{"it is statically linked, so its calls cannot be intercepted",
                           "link it dynamically, or watch its system calls with strace"};
constexpr Obstacle kOtherMachine{"it is built for another architecture",
                                 "use a 64-bit build for this machine", true};
constexpr Obstacle kOtherLibc{"it is built for another C library than glibc",
                              "use a build for glibc", true};

bool is_runnable(const char* path, struct stat& status) {
  return access_error(path, X_OK) == 0 &&
         syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode);
}

const Obstacle* find_privilege(const char* path, const struct stat& status) {
  const Obstacle* found = nullptr;
  if ((status.st_mode & S_ISUID) != 0 ? status.st_uid != getuid() : geteuid() != getuid()) {
    found = &kSetuid;
  } else if ((status.st_mode & S_ISGID) != 0 ? status.st_gid != getgid() : getegid() != getgid()) {
    found = &kSetgid;
  } else if (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0) {
    found = &kCapable;
  }
  struct statfs mount {};
  const bool is_granted = found != nullptr && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
                          statfs(path, &mount) == 0 && (mount.f_flags & ST_NOSUID) == 0;
  return is_granted ? found : nullptr;
}

const Obstacle* examine_elf(const RawFile& file, std::string_view head, std::string_view path) {
  const auto is_glibc_loader = [](std::string_view name) {
    return file_name_of(name).starts_with("ld-linux") || file_name_of(name) == "ld.so";
  };
  Elf64_Ehdr header{};
  head.copy(reinterpret_cast<char*>(&header), sizeof header);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || !arch::is_for_this_machine(header)) {
    return &kOtherMachine;
  }
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    file.read({reinterpret_cast<char*>(&segment), sizeof segment},
              header.e_phoff + index * sizeof segment);
    if (segment.p_type == PT_INTERP) {
      std::array<char, 256> loader{};
      file.read(std::span(loader).first(loader.size() - 1), segment.p_offset);
      return is_glibc_loader(loader.data()) ? nullptr : &kOtherLibc;
    }
  }
  return is_glibc_loader(path) ? nullptr : &kStatic;
}

}  // namespace

PathText find_program(std::string_view name, std::string_view folders) {
  if (name.empty() || name.find('/') != std::string_view::npos) {
    return PathText(name);
  }
  for (size_t start = 0; start <= folders.size();) {
    const std::string_view folder = folders.substr(start, folders.find(':', start) - start);
    const PathText candidate(folder, folder.empty() ? "" : "/", name);
    if (struct stat status{}; is_runnable(candidate.c_str(), status)) {
      return candidate;
    }
    start += folder.size() + 1;
  }
  return PathText();
}

const Obstacle* find_obstacle(PathText& program) {
  constexpr int kMostInterpreters = 4;
  struct stat status {};
  for (int depth = 0; depth <= kMostInterpreters && is_runnable(program.c_str(), status); ++depth) {
    const RawFile file(program.c_str(), O_RDONLY);
    std::array<char, 256> buffer{};
    std::string_view head = file.read(buffer);
    if (!head.starts_with("#!")) {
      const Obstacle* privilege = find_privilege(program.c_str(), status);
      return privilege == nullptr && head.starts_with(ELFMAG) ? examine_elf(file, head, program)
                                                              : privilege;
    }
    head.remove_prefix(std::min(head.size(), head.find_first_not_of(" \t", 2)));
    program = PathText(head.substr(0, head.find_first_of(" \t\n")));
  }
  return nullptr;
}

}  // namespace shim
