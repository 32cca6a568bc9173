#include "runtime/dispatch/memory_lock.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "arch/opaque_stubs.hpp"
#include "base/mappings.hpp"
#include "loader/preload.hpp"
#include "runtime/dispatch/gate.hpp"

namespace shim {
namespace {

const Plan* locking_plan = nullptr;
shim_any_function real_mlockall = nullptr;

int lock_all(int flags) { return reinterpret_cast<decltype(&lock_all)>(real_mlockall)(flags); }

// As the kernel names them: files, and the run's folder.
Strings own_paths() {
  std::vector<Path> paths{library_path(), locking_plan->run_directory};
  for (const PlannedPlugin& plugin : locking_plan->plugins) {
    paths.push_back(plugin.path);
  }
  for (const PlannedAdapter& adapter : locking_plan->adapters) {
    paths.push_back(adapter.path);
  }
  Strings resolved;
  for (std::error_code ignored; const Path& path : paths) {
    resolved.push_back(std::filesystem::weakly_canonical(path, ignored));
  }
  return resolved;
}

bool is_in_stub_room(const void* address) {
  return arch::stub_room != nullptr && address >= arch::stub_room && address < arch::stub_room + 1;
}

// False if the program's memory alone is too much, or all of it fits only by privilege.
bool lock_all_but_ours(int flags, uint64_t limit, bool is_all_locked) {
  const HostScope scope;
  const Strings paths = own_paths();
  std::vector<Mapping> mappings = own_mappings();
  const auto first_of_ours =
      std::partition(mappings.begin(), mappings.end(), [&paths](const Mapping& mapping) {
        return !is_in_stub_room(mapping.start) && !contains(paths, mapping.path) &&
               !contains(paths, Path(mapping.path).parent_path().native());
      });
  const std::span theirs(mappings.begin(), first_of_ours);
  const std::span ours(first_of_ours, mappings.end());
  uint64_t bytes = 0;
  for (const Mapping& mapping : theirs) {
    bytes += mapping.bytes;
  }
  if (mappings.empty() || bytes > limit) {
    return false;
  }
  if (is_all_locked) {
    for (const Mapping& mapping : ours) {
      munlock(mapping.start, mapping.bytes);
    }
    return true;
  }
  for (const Mapping& mapping : theirs) {
    mlock2(mapping.start, mapping.bytes, (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0);
  }
  return (flags & MCL_FUTURE) == 0 || lock_all(flags & ~MCL_CURRENT) == 0;
}

int watched_mlockall(int flags) {
  const int result = lock_all(flags);
  rlimit limit{};
  if ((flags & MCL_CURRENT) == 0 || (result != 0 && errno != ENOMEM) ||
      getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return result;
  }
  return lock_all_but_ours(flags, limit.rlim_cur, result == 0) ? 0 : result;
}

}  // namespace

Redirects memory_lock_redirects(const Plan& plan) {
  locking_plan = &plan;
  return {{"mlockall", redirect_to(watched_mlockall, real_mlockall)}};
}

}  // namespace shim
