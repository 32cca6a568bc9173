#include "file_names.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>
#include <shim/support/memory.hpp>

#include "peers.hpp"

namespace host_profiler {

FileNames::FileNames(const shim::Host& host)
    : host_(host),
      capture_(shim::capture_of(host)),
      tables_(static_cast<Tables*>(shim::map_unlocked(sizeof(Tables)))),
      most_stored_(host.setting<uint64_t>("GeneralSettings.capture.keep_last_mib") * kNamesPerMib) {
  if (most_stored_ != 0) {
    unstored_ = static_cast<Name*>(shim::map_unlocked(kRemembered * sizeof(Name), MAP_NORESERVE));
  }
  if (tables_ == nullptr || (most_stored_ != 0 && unstored_ == nullptr)) {
    throw std::bad_alloc();
  }
  madvise(tables_, sizeof(Tables), MADV_WIPEONFORK);  // a child's capture has none of the texts
}

FileNames::~FileNames() {
  munmap(tables_, sizeof(Tables));
  if (unstored_ != nullptr) {
    munmap(unstored_, kRemembered * sizeof(Name));
  }
}

uint32_t FileNames::add_text(const char* name) {
  if (most_stored_ == 0) {
    return capture_.text_id(host_.raw(), name);
  }
  const std::atomic_ref count(tables_->stored_count);
  const uint32_t id = count < most_stored_ ? capture_.text_id(host_.raw(), name) : 0;
  count += id != 0 ? 1 : 0;
  return id != 0 ? id : kUnstored;
}

uint32_t FileNames::store(const char* name) {
  const uint64_t hash = std::hash<std::string_view>()(name) | 1;
  Stored& stored = tables_->stored[hash / 2 % kStoredNames];
  // A thread that finds the place in use passes it by.
  if (std::atomic_ref(stored.is_busy).exchange(true, std::memory_order_acquire)) {
    return add_text(name);
  }
  const uint32_t id = stored.hash == hash && stored.id != 0 ? stored.id : add_text(name);
  if (id != kUnstored) {
    stored.id = id;
    stored.hash = hash;
  }
  std::atomic_ref(stored.is_busy).store(false, std::memory_order_release);
  return id;
}

uint32_t FileNames::look_up(int descriptor) {
  // /proc/self is quicker to find, but its descriptors vanish when the main thread ends.
  std::array<char, 40> link{};
  std::string_view(syscall(SYS_gettid) == getpid() ? "/proc/self/fd/" : "/proc/thread-self/fd/")
      .copy(link.data(), link.size());
  std::to_chars(link.data() + std::strlen(link.data()), link.end(), descriptor);
  std::array<char, 1024> name{};  // small, as this may run on a signal's stack
  const bool is_named =
      syscall(SYS_readlinkat, AT_FDCWD, link.data(), name.data(), name.size() - 1) > 0;
  if (!is_named && errno == ENOENT) {
    return 0;  // not open, and it may be opened by a call that we do not see
  }
  const bool is_final =
      !std::string_view(name.data()).starts_with("socket:") || name_socket(descriptor, name);
  const uint32_t id = is_named ? store(name.data()) : 0;
  if (id == kUnstored) {
    Name& kept = unstored_[descriptor % kRemembered];
    kept[std::string_view(name.data()).copy(kept.data(), kept.size() - 1)] = '\0';
  }
  if (is_final && descriptor < kRemembered) {
    for (int seen = highest_;
         seen < descriptor && !highest_.compare_exchange_weak(seen, descriptor);) {
    }
    entry(descriptor).store(id + 1, std::memory_order_relaxed);
  }
  return id;
}

void FileNames::forget(int64_t descriptor) {
  if (descriptor == SHIM_MANY_DESCRIPTORS) {
    for (int each = 0; each <= highest_; ++each) {
      forget(each);
    }
  } else if (descriptor >= 0 && descriptor < kRemembered) {
    entry(descriptor).store(0, std::memory_order_relaxed);
  }
}

}  // namespace host_profiler
