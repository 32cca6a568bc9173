#include "base/quota.hpp"

#include <sys/quota.h>
#include <sys/stat.h>

#include "base/raw_file.hpp"

namespace shim {
namespace {

// Filters class the request as privileged, and some kill for it.
bool is_free_of_seccomp() {
  std::array<char, 8192> status{};
  return RawFile("/proc/self/status", O_RDONLY).read(status).find("\nSeccomp:\t0") !=
         std::string_view::npos;
}

uint64_t left_of_quota(const RawFile& folder, unsigned type, unsigned id) {
  constexpr long kQuotactlFd = 443;  // on every processor; older headers lack it
  constexpr uint64_t kQuotaBlockBytes = 1024;
  dqblk quota{};
  if (syscall(kQuotactlFd, folder.number(), QCMD(unsigned{Q_GETQUOTA}, type), id, &quota) != 0) {
    return UINT64_MAX;
  }
  // A soft limit becomes a hard one in time, so it counts unless it is passed already.
  const uint64_t soft = quota.dqb_bsoftlimit * kQuotaBlockBytes;
  const uint64_t limit = soft > quota.dqb_curspace ? soft : quota.dqb_bhardlimit * kQuotaBlockBytes;
  return limit == 0 ? UINT64_MAX : limit - std::min<uint64_t>(limit, quota.dqb_curspace);
}

}  // namespace

uint64_t quota_bytes(const Path& path) {
  const RawFile folder(path.c_str(), O_PATH);
  struct stat status {};
  if (!folder.is_open() || fstat(folder.number(), &status) != 0) {
    return path.has_relative_path() ? quota_bytes(path.parent_path()) : UINT64_MAX;
  }
  if (!is_free_of_seccomp()) {
    return UINT64_MAX;
  }
  const gid_t group = (status.st_mode & S_ISGID) != 0 ? status.st_gid : getegid();
  return std::min(left_of_quota(folder, USRQUOTA, geteuid()),
                  left_of_quota(folder, GRPQUOTA, group));
}

}  // namespace shim
