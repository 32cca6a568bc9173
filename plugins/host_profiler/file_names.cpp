#include "file_names.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace host_profiler {

FileNames::FileNames(const shim::Host& host)
    : host_(host),
      capture_(shim::capture_of(host)),
      // calloc, so that only the pages in use are ever touched.
      entries_(static_cast<uint32_t*>(std::calloc(kRemembered, sizeof(uint32_t))), std::free) {
  if (entries_ == nullptr) {
    throw std::bad_alloc();
  }
}

uint32_t FileNames::look_up(int descriptor) {
  // Not /proc/self, whose descriptors vanish when the main thread ends.
  std::array<char, 40> link{"/proc/thread-self/fd/"};
  std::to_chars(link.data() + std::strlen(link.data()), link.end(), descriptor);
  std::array<char, 1024> name{};  // small, as this may run on a signal's stack
  const bool is_named =
      syscall(SYS_readlinkat, AT_FDCWD, link.data(), name.data(), name.size() - 1) > 0;
  if (!is_named && errno == ENOENT) {
    return 0;  // not open, and it may be opened by a call that we do not see
  }
  const uint32_t id = is_named ? capture_.text_id(host_.raw(), name.data()) : 0;
  if (descriptor < kRemembered) {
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
