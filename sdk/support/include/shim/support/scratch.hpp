// Temporary space in TMPDIR, or else in /tmp. A failure throws a std::system_error that names the
// folder.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace shim {

// A file or folder that goes, with all in it, when this does, or when a signal ends shim_ctl. A
// forked child leaves it alone.
class Transient {
 public:
  explicit Transient(std::filesystem::path path);
  Transient(const Transient&) = delete;
  Transient& operator=(const Transient&) = delete;
  ~Transient();

  void keep();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  pid_t creator_;
};

class ScratchFolder : public Transient {
 public:
  ScratchFolder();
};

// For what is too large to keep in memory. It is made at the first append, and has no name, so
// that not even a kill leaves it behind.
class ScratchFile {
 public:
  ScratchFile() = default;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  uint64_t size() const { return size_; }

  // Returns where the bytes are.
  uint64_t append(std::span<const std::byte> bytes);
  void read(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace shim
