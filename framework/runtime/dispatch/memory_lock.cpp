#include "runtime/dispatch/memory_lock.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <utility>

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
  std::vector<Path> paths{library_path(), planning_path(), locking_plan->run_directory};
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

struct Memory {
  std::vector<Mapping> ours;
  std::vector<Mapping> theirs;
};

Memory divide_memory() {
  const HostScope scope;
  const Strings paths = own_paths();
  Memory memory;
  for (Mapping& mapping : own_mappings()) {
    const bool is_ours = is_in_stub_room(mapping.start) || contains(paths, mapping.path) ||
                         contains(paths, Path(mapping.path).parent_path().native());
    (is_ours ? memory.ours : memory.theirs).push_back(std::move(mapping));
  }
  return memory;
}

// False if the program's memory alone is too much, or all of it fits only by privilege.
bool lock_all_but_ours(const Memory& memory, int flags, uint64_t limit, bool is_all_locked) {
  uint64_t bytes = 0;
  for (const Mapping& mapping : memory.theirs) {
    bytes += mapping.bytes;
  }
  if (memory.theirs.empty() || bytes > limit) {
    return false;
  }
  if (is_all_locked) {
    for (const Mapping& mapping : memory.ours) {
      munlock(mapping.start, mapping.bytes);
    }
    return true;
  }
  for (const Mapping& mapping : memory.theirs) {
    mlock2(mapping.start, mapping.bytes, (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0);
  }
  return (flags & MCL_FUTURE) == 0 || lock_all(flags & ~MCL_CURRENT) == 0;
}

int watched_mlockall(int flags) {
  rlimit limit{};
  if ((flags & MCL_CURRENT) == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
      limit.rlim_cur == RLIM_INFINITY) {
    return lock_all(flags);
  }
  // Beforehand, since there may be no room to allocate once everything is locked.
  Memory memory = divide_memory();
  const int result = lock_all(flags);
  const int error_number = errno;
  const HostScope scope;
  const bool is_mended = (result == 0 || error_number == ENOMEM) &&
                         lock_all_but_ours(memory, flags, limit.rlim_cur, result == 0);
  memory = {};
  errno = error_number;
  return is_mended ? 0 : result;
}

}  // namespace

Redirects memory_lock_redirects(const Plan& plan) {
  locking_plan = &plan;
  return {{"mlockall", redirect_to(watched_mlockall, real_mlockall)}};
}

}  // namespace shim
