// The name of the file behind each descriptor, asked of the kernel once and stored once.
#pragma once

#include <atomic>
#include <shim/writer.hpp>

namespace host_profiler {

class FileNames {
 public:
  explicit FileNames(const shim::Host& host);

  // The text id of its name, or 0 if it has none.
  uint32_t text_id(int64_t descriptor) {
    if (descriptor < 0 || descriptor > INT32_MAX) {
      return 0;
    }
    const uint32_t known =
        descriptor < kRemembered ? entry(descriptor).load(std::memory_order_relaxed) : 0;
    return known != 0 ? known - 1 : look_up(static_cast<int>(descriptor));
  }

  // Also takes SHIM_MANY_DESCRIPTORS.
  void forget(int64_t descriptor);

 private:
  static constexpr int64_t kRemembered = 1 << 16;

  std::atomic_ref<uint32_t> entry(int64_t descriptor) const {
    return std::atomic_ref(entries_.get()[descriptor]);
  }
  uint32_t look_up(int descriptor);

  const shim::Host& host_;
  const shim_capture& capture_;
  std::unique_ptr<uint32_t, void (*)(void*)> entries_;  // 1 + the text id, or 0 if not yet asked
  std::atomic<int> highest_ = -1;
};

}  // namespace host_profiler
