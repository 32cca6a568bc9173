#include "runtime/recorder/capture_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstring>
#include <shim/arch/cpu.hpp>
#include <span>

namespace shim::capture {
namespace {

// Each chunk is mapped at its own offset. A machine with larger pages would have to pad them.
static_assert(kBlockBytes % arch::kPageBytes == 0);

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

// Claims the disk space now, so that a full disk is an error here and not SIGBUS at a later store.
// It is also much cheaper than a fault on each page.
bool make_writable(char* pages, size_t bytes) {
  if (madvise(pages, bytes, MADV_POPULATE_WRITE) == 0) {
    return true;
  }
  // Before Linux 5.14, any system call that stores into a page does the same for that page.
  bool is_writable = errno == EINVAL;
  for (char* page = pages; is_writable && page < pages + bytes; page += arch::kPageBytes) {
    is_writable = syscall(SYS_getcpu, page, nullptr, nullptr) == 0;
    std::memset(page, 0, is_writable ? sizeof(unsigned) : 0);
  }
  errno = ENOSPC;
  return is_writable;
}

void write_new_file(const char* path, std::string_view content) {
  if (fits_file_size_limit(content.size())) {
    const Descriptor file(path, O_WRONLY | O_CREAT | O_EXCL);
    syscall(SYS_write, file.number(), content.data(), content.size());
  }
}

}  // namespace

void set_aside_spare(const char* path) {
  static constexpr std::array<char, kBlockBytes> kZeros{};
  write_new_file(path, {kZeros.data(), kZeros.size()});
}

CaptureFile::CaptureFile(FileSettings settings)
    : settings_(std::move(settings)),
      manifest_path_(settings_.directory / kManifestName),
      spare_path_(settings_.directory / kSpareName) {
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
      if (syscall(SYS_mkdirat, AT_FDCWD, path_.data(), 0777) != 0 && errno != EEXIST) {
        return errno;
      }
    }
  }
  return 0;
}

void CaptureFile::count_in_spare() {
  const Descriptor file(spare_path_.c_str(), O_RDWR);
  void* page = mmap(nullptr, kBlockBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (page == MAP_FAILED || !make_writable(static_cast<char*>(page), kBlockBytes)) {
    return;
  }
  auto* spare = static_cast<FileHeader*>(page);
  if (__sync_bool_compare_and_swap(&spare->pid, 0, unwritten_header_.pid)) {
    spare->version = kVersion;
    spare->clock = unwritten_header_.clock;
    spare->parent_pid = unwritten_header_.parent_pid;
    spare->start = unwritten_header_.start;
    spare->boot_id = unwritten_header_.boot_id;
    spare->host_name = unwritten_header_.host_name;
    spare->command = unwritten_header_.command;
  }
  spare->magic = kFileMagic;
  __atomic_store_n(&counting_header_, spare, __ATOMIC_RELEASE);
  count_lost(unwritten_header_.lost_events);
}

int CaptureFile::open() {
  constexpr size_t kLongestFileName = 128;
  if (settings_.directory.native().size() + kLongestFileName > path_.size()) {
    return ENAMETOOLONG;
  }
  if (syscall(SYS_faccessat, AT_FDCWD, manifest_path_.c_str(), F_OK) != 0) {
    if (const int failure = create_directory(); failure != 0) {
      return failure;
    }
    write_new_file(manifest_path_.c_str(), settings_.manifest);
    set_aside_spare(spare_path_.c_str());
  }
  if (!settings_.mark.empty()) {
    syscall(SYS_mkdirat, AT_FDCWD, settings_.mark.c_str(), 0777);
  }
  gethostname(unwritten_header_.host_name.data(), unwritten_header_.host_name.size() - 1);
  read_line("/proc/sys/kernel/random/boot_id", unwritten_header_.boot_id);
  read_line("/proc/self/cmdline", unwritten_header_.command);
  const int failure = create_file();
  if (failure != 0) {
    if (counting_header_ == &unwritten_header_) {
      count_in_spare();
    }
    note_refusal(failure);
  }
  return failure;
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
    void* spare = file.number() < 0 ? MAP_FAILED
                                    : mmap(nullptr, arch::kPageBytes, PROT_READ | PROT_WRITE,
                                           MAP_SHARED, file.number(), 0);
    spare_page_ = static_cast<char*>(spare);
    auto* mapped = static_cast<FileHeader*>(spare == MAP_FAILED ? nullptr : grow(kBlockBytes));
    if (mapped == nullptr) {
      const int failure = errno;
      if (file.number() >= 0) {
        syscall(SYS_unlinkat, AT_FDCWD, path_.data(), 0);
      }
      return failure;
    }
    *mapped = unwritten_header_;
    std::atomic_signal_fence(std::memory_order_release);
    mapped->magic = kFileMagic;
    header_ = mapped;
    __atomic_store_n(&counting_header_, mapped, __ATOMIC_RELEASE);
    next_status_ = mapped->threads.begin();
    statuses_end_ = mapped->threads.end();
    return 0;
  }
}

// The page after the file's end stays mapped, and stretching that mapping gives the next chunk.
void* CaptureFile::grow(uint32_t bytes) {
  if (!fits_file_size_limit(size_ + bytes)) {
    errno = EFBIG;
    return nullptr;
  }
  if (syscall(SYS_truncate, path_.data(), size_ + bytes) != 0) {
    return nullptr;
  }
  void* stretched = mremap(spare_page_, arch::kPageBytes, bytes + arch::kPageBytes, MREMAP_MAYMOVE);
  if (stretched != MAP_FAILED) {
    spare_page_ = static_cast<char*>(stretched);
    if (make_writable(spare_page_, bytes)) {
      spare_page_ += bytes;
      size_ += bytes;
      return stretched;
    }
    munmap(spare_page_ + arch::kPageBytes, bytes);
  }
  // Gives back what was claimed, which the program may need.
  const int failure = errno;
  syscall(SYS_truncate, path_.data(), size_);
  errno = failure;
  return nullptr;
}

void CaptureFile::note_refusal(int error_number) {
  if (counting_header_->first_refusal_ticks == 0) {
    counting_header_->refusal_errno = static_cast<uint32_t>(error_number);
    counting_header_->first_refusal_ticks = shim_read_clock(settings_.clock);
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
  auto* chunk = static_cast<ChunkHeader*>(grow(header.bytes));
  if (chunk == nullptr) {
    note_refusal(errno);
    return nullptr;
  }
  header.magic = 0;
  header.anchor = read_anchor(settings_.clock);
  *chunk = header;
  __atomic_store_n(&chunk->magic, kChunkMagic, __ATOMIC_RELEASE);
  __atomic_store_n(&header_->blocks, static_cast<uint32_t>(size_ / kBlockBytes), __ATOMIC_RELEASE);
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
  __atomic_fetch_add(&__atomic_load_n(&counting_header_, __ATOMIC_ACQUIRE)->lost_events, events,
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
