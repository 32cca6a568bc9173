#include "trace/capture_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <span>

namespace shim::capture {
namespace {

class Descriptor {
 public:
  Descriptor(const char* path, int flags)
      : number_(static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666))) {}
  ~Descriptor() {
    if (number_ >= 0) {
      syscall(SYS_close, number_);
    }
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

 private:
  int number_;
};

// Joins what is not text, such as the NULs between arguments, with spaces.
void read_line(const char* path, std::span<char> text) {
  const Descriptor file(path, O_RDONLY);
  const long count = syscall(SYS_read, file.number(), text.data(), text.size());
  std::ranges::fill(text.subspan(count > 0 ? static_cast<size_t>(count) - 1 : 0), '\0');
  std::replace(text.begin(), text.begin() + std::max(count - 1, 0L), '\0', ' ');
}

// Going past it would send the program SIGXFSZ.
bool fits_file_size_limit(uint64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return bytes <= limit.rlim_cur;
}

// Real blocks, so that a full disk is an error here and not SIGBUS at a later store. Writing them
// also leaves the pages in memory, in large pieces, which is cheaper than a fault for each.
bool write_zeros(int descriptor, uint64_t offset, uint32_t bytes) {
  constexpr uint32_t kPieceBytes = 64 << 10;
  static std::array<char, kPieceBytes> zeros;
  for (uint32_t done = 0; done < bytes;) {
    const long count = syscall(SYS_pwrite64, descriptor, zeros.data(),
                               std::min(bytes - done, kPieceBytes), offset + done);
    if (count <= 0) {
      return false;
    }
    done += static_cast<uint32_t>(count);
  }
  return true;
}

}  // namespace

CaptureFile::CaptureFile(FileSettings settings)
    : settings_(std::move(settings)), manifest_path_(settings_.directory / kManifestName) {
  unwritten_header_.version = kVersion;
  unwritten_header_.clock = settings_.clock;
  unwritten_header_.start = read_anchor(settings_.clock);
  unwritten_header_.pid = static_cast<uint32_t>(getpid());
  unwritten_header_.parent_pid = static_cast<uint32_t>(getppid());
}

int CaptureFile::create_directory() {
  const std::string& directory = settings_.directory.native();
  for (size_t end = 1; end <= directory.size(); ++end) {
    if (end == directory.size() || directory[end] == '/') {
      *std::copy_n(directory.begin(), end, path_.begin()) = '\0';
      if (syscall(SYS_mkdir, path_.data(), 0777) != 0 && errno != EEXIST) {
        return errno;
      }
    }
  }
  return 0;
}

void CaptureFile::write_manifest() {
  if (fits_file_size_limit(settings_.manifest.size())) {
    const Descriptor file(manifest_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL);
    syscall(SYS_write, file.number(), settings_.manifest.data(), settings_.manifest.size());
  }
}

int CaptureFile::open() {
  constexpr size_t kLongestFileName = 128;
  if (settings_.directory.native().size() + kLongestFileName > path_.size()) {
    return ENAMETOOLONG;
  }
  if (syscall(SYS_access, manifest_path_.c_str(), F_OK) != 0) {
    if (const int failure = create_directory(); failure != 0) {
      return failure;
    }
    write_manifest();
  }
  gethostname(unwritten_header_.host_name.data(), unwritten_header_.host_name.size() - 1);
  read_line("/proc/sys/kernel/random/boot_id", unwritten_header_.boot_id);
  read_line("/proc/self/cmdline", unwritten_header_.command);
  return create_file();
}

// "host.pid.n.capture", where n tells apart the programs that one process runs through exec.
int CaptureFile::create_file() {
  char* cursor = stpcpy(stpcpy(path_.data(), settings_.directory.c_str()), "/");
  cursor = stpcpy(stpcpy(cursor, unwritten_header_.host_name.data()), ".");
  cursor = stpcpy(std::to_chars(cursor, path_.end(), unwritten_header_.pid).ptr, ".");
  for (unsigned sequence = 0;; ++sequence) {
    stpcpy(std::to_chars(cursor, path_.end(), sequence).ptr, kExtension);
    const Descriptor file(path_.data(), O_RDWR | O_CREAT | O_EXCL);
    if (file.number() < 0 && errno == EEXIST) {
      continue;
    }
    auto* mapped =
        static_cast<FileHeader*>(file.number() < 0 ? nullptr : grow(file.number(), kPageBytes));
    if (mapped == nullptr) {
      const int failure = errno;
      if (file.number() >= 0) {
        syscall(SYS_unlink, path_.data());
      }
      return failure;
    }
    *mapped = unwritten_header_;
    std::atomic_signal_fence(std::memory_order_release);
    mapped->magic = kFileMagic;
    __atomic_store_n(&header_, mapped, __ATOMIC_RELEASE);
    next_status_ = mapped->threads.begin();
    statuses_end_ = mapped->threads.end();
    return 0;
  }
}

void* CaptureFile::grow(int descriptor, uint32_t bytes) {
  if (!fits_file_size_limit(size_ + bytes)) {
    errno = EFBIG;
    return nullptr;
  }
  void* mapped = MAP_FAILED;
  if (write_zeros(descriptor, size_, bytes)) {
    mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
                  static_cast<off_t>(size_));
  }
  if (mapped == MAP_FAILED) {
    // Gives back what was written, which the program may need.
    const int failure = errno;
    syscall(SYS_ftruncate, descriptor, size_);
    errno = failure;
    return nullptr;
  }
  size_ += bytes;
  return mapped;
}

void CaptureFile::note_refusal(int error_number) {
  if (header_->first_refusal_ticks == 0) {
    header_->refusal_errno = static_cast<uint32_t>(error_number);
    header_->first_refusal_ticks = shim_read_clock(settings_.clock);
  }
}

ChunkHeader* CaptureFile::add_chunk(ChunkHeader header) {
  if (!is_open()) {
    return nullptr;
  }
  if (settings_.max_bytes != 0 && size_ + header.bytes > settings_.max_bytes) {
    note_refusal(0);
    return nullptr;
  }
  const Descriptor file(path_.data(), O_RDWR);
  auto* chunk =
      static_cast<ChunkHeader*>(file.number() < 0 ? nullptr : grow(file.number(), header.bytes));
  if (chunk == nullptr) {
    note_refusal(errno);
    return nullptr;
  }
  header.magic = 0;
  header.anchor = read_anchor(settings_.clock);
  *chunk = header;
  __atomic_store_n(&chunk->magic, kChunkMagic, __ATOMIC_RELEASE);
  return chunk;
}

ThreadStatus* CaptureFile::add_thread_status() {
  if (next_status_ == statuses_end_) {
    ChunkHeader header{};
    header.bytes = sizeof(StatusChunk);
    header.kind = kThreadStatuses;
    auto* chunk = reinterpret_cast<StatusChunk*>(add_chunk(header));
    if (chunk == nullptr) {
      return nullptr;
    }
    next_status_ = chunk->threads.begin();
    statuses_end_ = chunk->threads.end();
  }
  return next_status_++;
}

void CaptureFile::count_lost(uint64_t events) {
  __atomic_fetch_add(&__atomic_load_n(&header_, __ATOMIC_ACQUIRE)->lost_events, events,
                     __ATOMIC_RELAXED);
}

void CaptureFile::mark_exit() {
  const Anchor now = read_anchor(settings_.clock);
  header_->exit = {0, now.monotonic_ns, now.unix_ns};
  __atomic_store_n(&header_->exit.ticks, now.ticks, __ATOMIC_RELEASE);
}

void CaptureFile::restart() {
  header_ = &unwritten_header_;
  header_->parent_pid = header_->pid;
  header_->pid = static_cast<uint32_t>(getpid());
  header_->lost_events = 0;
  header_->first_refusal_ticks = 0;
  size_ = 0;
  next_status_ = statuses_end_ = nullptr;
}

}  // namespace shim::capture
