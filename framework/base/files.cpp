#include "base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <shim/support/files.hpp>
#include <utility>

#include "base/text.hpp"

namespace shim {
namespace fs = std::filesystem;

FileIdentity FileIdentity::of(int descriptor) {
  struct stat status {};
  if (syscall(SYS_fstat, descriptor, &status) != 0) {
    return {};
  }
  return {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino)};
}

File::File(Path path, int flags) : path_(std::move(path)) {
  // Opened again, it would have a position of its own, and the shell would write over our bytes.
  struct stat status {};
  const bool is_redirected = path_ == "/dev/stdout" && (flags & O_WRONLY) != 0 &&
                             fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
  descriptor_ = is_redirected ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path_.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    fail();
  }
}

File File::open(const Path& path) {
  File file(path, O_RDONLY | O_NONBLOCK);
  fcntl(file.descriptor_, F_SETFL, 0);
  return file;
}

File File::create(const Path& path) { return {path, O_WRONLY | O_CREAT | O_TRUNC}; }

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

void File::fail() const { throw Error("{}: {}", path_.string(), std::strerror(errno)); }

uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error("{}: not a regular file", path_.string());
  }
  return static_cast<uint64_t>(status.st_size);
}

bool File::read_at(uint64_t offset, void* buffer, size_t bytes) const {
  const ssize_t count =
      TEMP_FAILURE_RETRY(pread(descriptor_, buffer, bytes, static_cast<off_t>(offset)));
  if (count < 0) {
    fail();
  }
  return static_cast<size_t>(count) == bytes;
}

std::string File::read_all(size_t max_bytes) const {
  std::string content;
  std::array<char, 8192> block{};
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, block.data(), block.size()))) {
    if (count < 0) {
      fail();
    }
    content.append(block.data(), static_cast<size_t>(count));
    if (content.size() > max_bytes) {
      throw Error("{}: larger than the limit of {} bytes", path_.string(), max_bytes);
    }
  }
  return content;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) {
      fail();
    }
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void File::lock() const { flock(descriptor_, LOCK_EX); }

void File::sync() const {
  if (fsync(descriptor_) != 0) {
    fail();
  }
}

void write_whole_file(const Path& path, const std::function<void(const File&)>& write) {
  try {
    write_whole_file(path, [&write](const Path& draft) { write(File::create(draft)); });
  } catch (const std::runtime_error& error) {
    throw Error("{}", error.what());
  }
}

void replace_file(const Path& path, std::string_view content) {
  write_whole_file(path, [content](const File& file) {
    file.write(content);
    file.sync();
  });
}

void make_directories(const Path& path) {
  std::error_code failure;
  fs::create_directories(path, failure);
  if (failure) {
    throw Error("cannot create the folder {}: {}", path.string(), failure.message());
  }
}

Path claim_folder(const Path& wanted) {
  make_directories(wanted.parent_path());
  Path path = wanted;
  for (int attempt = 2; mkdir(path.c_str(), 0700) != 0; ++attempt) {
    if (errno != EEXIST) {
      throw Error("cannot create the folder {}: {}", path.string(), std::strerror(errno));
    }
    path = format("{}_{}", wanted.string(), attempt);
  }
  return path;
}

bool is_present(const Path& path) { return access(path.c_str(), F_OK) == 0; }

uint64_t free_bytes(const Path& path) {
  std::error_code failure;
  const fs::space_info space = fs::space(path, failure);
  if (failure && path.has_relative_path()) {
    return free_bytes(path.parent_path());
  }
  return failure || space.capacity == 0 ? UINT64_MAX : space.available;
}

std::vector<Path> list_directory(const Path& directory, std::string_view extension) {
  std::vector<Path> paths;
  // A run's folder may hold thousands of other files, and a Path for each would take most of the
  // time.
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
  while (const dirent* entry = listing != nullptr ? readdir(listing.get()) : nullptr) {
    if (const std::string_view name = entry->d_name; name.size() > extension.size() &&
                                                     name.ends_with(extension) && name != "." &&
                                                     name != "..") {
      paths.push_back(directory / name);
    }
  }
  std::ranges::sort(paths, {}, &Path::native);
  return paths;
}

}  // namespace shim
