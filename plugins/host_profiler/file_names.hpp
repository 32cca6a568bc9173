// The name of the file behind each descriptor, asked of the kernel once and stored once.
#pragma once

#include <array>
#include <atomic>
#include <shim/writer.hpp>

namespace host_profiler {

class FileNames {
 public:
  explicit FileNames(const shim::Host& host);
  FileNames(const FileNames&) = delete;
  FileNames& operator=(const FileNames&) = delete;
  ~FileNames();

  // A flight recorder never drops a text, so past some names it gets them with each call instead.
  static constexpr uint32_t kUnstored = UINT32_MAX - 1;
  const char* unstored_name(int64_t descriptor) const {
    return unstored_[descriptor % kRemembered].data();
  }

  // The text id of its name, kUnstored, or 0 if it has none.
  uint32_t text_id(int64_t descriptor, bool may_look_up = true) {
    if (descriptor < 0 || descriptor > INT32_MAX) {
      return 0;
    }
    const uint32_t known =
        descriptor < kRemembered ? entry(descriptor).load(std::memory_order_relaxed) : 0;
    return known != 0 ? known - 1 : may_look_up ? look_up(static_cast<int>(descriptor)) : 0;
  }

  // As shim_plain_function.texts.
  std::span<const uint32_t> known_texts() const { return tables_->entries; }

  // Also takes SHIM_MANY_DESCRIPTORS.
  void forget(int64_t descriptor);

 private:
  static constexpr int64_t kRemembered = 1 << 16;
  static constexpr size_t kStoredNames = 512;
  static constexpr uint64_t kNamesPerMib = 64;  // each also has shares in the totals

  // A name that has been seen lately keeps its id, however often the file is opened.
  struct Stored {
    uint64_t hash;
    uint32_t id;
    bool is_busy;
  };
  struct Tables {
    std::array<Stored, kStoredNames> stored;
    std::array<uint32_t, kRemembered> entries;  // 1 + the text id, or 0 if not yet asked
    uint32_t stored_count;
  };
  using Name = std::array<char, 256>;

  std::atomic_ref<uint32_t> entry(int64_t descriptor) const {
    return std::atomic_ref(tables_->entries[static_cast<size_t>(descriptor)]);
  }
  uint32_t look_up(int descriptor);
  uint32_t store(const char* name);
  uint32_t add_text(const char* name);

  const shim::Host& host_;
  const shim_capture& capture_;
  Tables* tables_;
  uint64_t most_stored_;
  Name* unstored_ = nullptr;  // by descriptor
  std::atomic<int> highest_ = -1;
};

}  // namespace host_profiler
