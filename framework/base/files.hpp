// Files, with errors that name the path and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace shim {

using Path = std::filesystem::path;

// Tells whether two descriptors, in any processes, are for the same file. Safe in a signal handler.
struct FileIdentity {
  static FileIdentity of(int descriptor);
  bool operator==(const FileIdentity&) const = default;

  int64_t device = -1;
  int64_t inode = -1;
};

class File {
 public:
  // Never blocks on a pipe that has no writer.
  static File open(const Path& path);
  static File create(const Path& path);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  // Throws unless it is a regular file.
  uint64_t size() const;

  // False if the file ends first.
  bool read_at(uint64_t offset, void* buffer, size_t bytes) const;
  std::string read_all(size_t max_bytes) const;
  void write(std::string_view bytes) const;
  void sync() const;
  int descriptor() const { return descriptor_; }

  // Waits for an advisory lock, which lasts until the file is closed.
  void lock() const;

 private:
  File(Path path, int flags);
  [[noreturn]] void fail() const;

  Path path_;
  int descriptor_;
};

// Readers see the old content or all of the new. Links and permissions are kept, and a device or
// pipe is simply written to.
void write_whole_file(const Path& path, const std::function<void(const File&)>& write);

// The same, and it also survives a power cut.
void replace_file(const Path& path, std::string_view content);

void make_directories(const Path& path);
// Makes a private folder at that path, or if that is taken, with "_2" or so added. Returns its
// path.
Path claim_folder(const Path& wanted);

bool is_present(const Path& path);

// On the disk of that path, whose end need not exist. UINT64_MAX if the disk does not tell.
uint64_t free_bytes(const Path& path);

// Sorted, and empty if the folder cannot be read. An empty extension lists every entry.
std::vector<Path> list_directory(const Path& directory, std::string_view extension);

}  // namespace shim
