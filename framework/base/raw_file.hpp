// Files by system calls alone, which are not intercepted, are no cancellation points, and work in a
// signal handler.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <shim/support/libc.hpp>
#include <span>
#include <string_view>

namespace shim {

// What Shim and its plugins have read and written in this process, as far as that is known.
inline std::atomic<uint64_t> own_io_bytes = 0;

class RawFile {
 public:
  // A new file is its owner's alone.
  RawFile(const char* path, int flags, int folder = AT_FDCWD)
      : number_(static_cast<int>(syscall(SYS_openat, folder, path, flags | O_CLOEXEC, 0600))) {}
  ~RawFile() {
    if (is_open()) {
      syscall(SYS_close, number_);
    }
  }
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

  // What one read gives, which is nothing on a failure.
  std::string_view read(std::span<char> buffer, uint64_t offset = 0) const {
    const auto count = static_cast<size_t>(
        std::max(syscall(SYS_pread64, number_, buffer.data(), buffer.size(), offset), 0L));
    own_io_bytes += count;
    return {buffer.data(), count};
  }

  // Of a folder: calls `visit(const char*)` with each name but "." and "..".
  template <class Visit>
  void list(Visit visit) const {
    libc::for_each_name_in(number_, visit);
  }

 private:
  int number_;
};

// 0, or the errno. `rights` are those of access(2).
inline int access_error(const char* path, int rights, int folder = AT_FDCWD) {
  return syscall(SYS_faccessat, folder, path, rights) == 0 ? 0 : errno;
}

// Text that is put together without allocating. What does not fit is cut off.
template <size_t Size>
class FixedText {
 public:
  template <class... Pieces>
  explicit FixedText(const Pieces&... pieces) {
    (add(pieces), ...);
  }

  void add(std::string_view piece) {
    size_ += piece.copy(text_.data() + size_, Size - 1 - size_);
    text_[size_] = '\0';
  }
  void add(int64_t number) {
    std::array<char, 20> digits{};
    add({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
  }

  const char* c_str() const { return text_.data(); }
  operator std::string_view() const { return {text_.data(), size_}; }

 private:
  std::array<char, Size> text_{};
  size_t size_ = 0;
};

}  // namespace shim
