#include "capture/reader/run_cache.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/environment.hpp"
#include "base/raw_bytes.hpp"
#include "base/text.hpp"
#include "capture/format/format.hpp"

namespace shim {
namespace {

constexpr uint64_t kLeastCachedBytes = 16 << 20;  // of captures
constexpr size_t kMostCachedFiles = 8;

// Any hash serves, since only this very build reads what it has written.
uint64_t digest(uint64_t earlier, std::string_view bytes) {
  return earlier * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()(bytes);
}

// A copy of a run has other stamps, so what came with it is never used.
std::string stamp_in(const struct stat& status) {
  return format("{} {}.{} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                status.st_ino);
}

std::string stamp_of(const Path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? stamp_in(status) : "";
}

// The owner could not remove what another user, such as root, has left there.
bool is_own(const Path& folder) {
  struct stat status {};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid();
}

// Beyond it, a write would end this process.
uint64_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

// A file is called STEM-CONTENTS, both in hexadecimal.
std::optional<uint64_t> contents_of(const Path& file, std::string_view stem) {
  const std::string name = file.filename();
  uint64_t contents = 0;
  const char* end = name.data() + name.size();
  return name.starts_with(stem) &&
                 std::from_chars(name.data() + stem.size(), end, contents, 16).ptr == end
             ? std::optional(contents)
             : std::nullopt;
}

// Each block follows its length. Then come a length of 0, and the digest of the name and blocks.
class CachedFile {
 public:
  explicit CachedFile(const Path& path)
      : file_(File::open(path)), size_(file_.size()), sum_(digest(0, path.filename().native())) {}

  bool is_own_and_whole() {
    struct stat status {};
    if (fstat(file_.descriptor(), &status) != 0 || status.st_uid != geteuid()) {
      return false;
    }
    for (std::string block; !(block = next()).empty();) {
      sum_ = digest(sum_, block);
    }
    return take(sizeof sum_) == bytes_of(sum_) && std::exchange(offset_, 0) == size_;
  }

  std::string next() {
    uint64_t length = 0;
    take(sizeof length).copy(reinterpret_cast<char*>(&length), sizeof length);
    return take(length);
  }

 private:
  std::string take(uint64_t count) {
    const bool fits = count <= size_ - offset_;
    std::string bytes(fits ? count : 0, '\0');
    if (!fits || !file_.read_at(offset_, bytes.data(), count)) {
      throw Error("a file in the run's folder '{}' has been cut short", kCacheName);
    }
    offset_ += count;
    return bytes;
  }

  File file_;
  uint64_t size_;
  uint64_t sum_;
  uint64_t offset_ = 0;
};

}  // namespace

std::optional<RunCache> RunCache::of(const RunFolder& folder, const Path& symbols) {
  const std::string mode = environment("SHIM_CACHE");
  if (!mode.empty() && mode != "off" && mode != "always") {
    throw Error("SHIM_CACHE: expected 'off' or 'always', found '{}'", printable(mode));
  }
  if (mode == "off" || folder.scratch != nullptr || folder.manifest.is_null() ||
      (folder.team != nullptr && !folder.team->leads())) {
    return std::nullopt;
  }
  uint64_t identity = 0;
  uint64_t bytes = 0;
  for (const Path& path : folder.captures) {
    struct stat status {};
    stat(path.c_str(), &status);
    identity = digest(digest(identity, path.filename().native()), stamp_in(status));
    bytes += static_cast<uint64_t>(status.st_size);
  }
  if (bytes < kLeastCachedBytes && mode != "always") {
    return std::nullopt;
  }
  for (const Path& path : list_directory(folder.directory, capture::kJournalExtension)) {
    identity = digest(identity, stamp_of(path));
  }
  RunCache cache;
  cache.folder_ = {folder.directory, {}, Json::Object(), {}};
  cache.symbols_ = symbols;
  cache.identity_ =
      digest(digest(identity, to_raw_json(folder.manifest)), stamp_of("/proc/self/exe"));
  cache.most_bytes_ = std::max(bytes, kLeastCachedBytes) / 2;
  return cache;
}

void RunCache::depend_on(std::string_view more) { identity_ = digest(identity_, more); }

std::string RunCache::stem_of(const std::string& key) const {
  return format("{:016x}-", digest(digest(identity_, key), stamp_of(symbols_)));
}

BlockSource RunCache::find(const std::string& key, uint64_t contents) const {
  const std::string stem = stem_of(key);
  for (const Path& path : list_directory(folder_.directory / kCacheName, "")) {
    if (const std::optional<uint64_t> has = contents_of(path, stem);
        !has || (contents & ~*has) != 0) {
      continue;
    }
    try {
      if (auto file = std::make_shared<CachedFile>(path); file->is_own_and_whole()) {
        return [file] { return file->next(); };
      }
    } catch (const Error&) {
      // The next to be kept replaces it.
    }
  }
  return nullptr;
}

void RunCache::keep(const std::string& key, uint64_t contents,
                    const std::function<void(const BlockSink&)>& write) const {
  if (!is_own(folder_.directory) || !folder_.is_writable()) {
    return;
  }
  const Path directory = folder_.directory / kCacheName;
  const Path path = directory / format("{}{:x}", stem_of(key), contents);
  uint64_t room =
      std::min({most_bytes_, free_bytes(folder_.directory) / 10, file_size_limit() / 2});
  mkdir(directory.c_str(), 0777);  // others who may write to the run must be able to list it
  unlink(path.c_str());            // it is damaged, or it would have been found
  try {
    write_whole_file(path, [&](const File& file) {
      fchmod(file.descriptor(), 0600);
      uint64_t sum = digest(0, path.filename().native());
      write([&](std::string_view block) {
        const uint64_t length = block.size();
        // A warning that names a capture would be wrong once the run has moved.
        if (length + sizeof length > room ||
            block.find(folder_.directory.native()) != std::string_view::npos) {
          throw Error("it cannot be kept");
        }
        room -= length + sizeof length;
        sum = digest(sum, block);
        file.write(bytes_of(length));
        file.write(block);
      });
      const std::array<uint64_t, 2> ending{0, sum};
      file.write(bytes_of(ending));
    });
    make_room(path);
  } catch (const Error&) {
    // The next report reads the run again.
  }
}

// Removes the files that the newest serves for, and then the oldest.
void RunCache::make_room(const Path& newest) const {
  const std::string name = newest.filename();
  const std::string stem = name.substr(0, name.find('-') + 1);
  const uint64_t contents = contents_of(newest, stem).value_or(0);
  std::vector<std::tuple<bool, int64_t, int64_t, uint64_t, Path>> files;
  for (const Path& path : list_directory(newest.parent_path(), "")) {
    struct stat status {};
    if (const std::optional<uint64_t> has = contents_of(path, stem);
        path != newest && has && (*has & ~contents) == 0) {
      unlink(path.c_str());
    } else if (lstat(path.c_str(), &status) == 0) {
      files.emplace_back(path == newest, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                         status.st_size, path);
    }
  }
  std::ranges::sort(files, std::greater());
  size_t count = 0;
  uint64_t sum = 0;
  for (const auto& [is_newest, seconds, nanoseconds, bytes, path] : files) {
    sum += bytes;
    if ((++count > kMostCachedFiles || sum > most_bytes_) && !is_newest) {
      unlink(path.c_str());
    }
  }
}

}  // namespace shim
