#include "runtime/recorder/capture_file.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <shim/arch/cpu.hpp>
#include <shim/support/libc.hpp>
#include <shim/support/text.hpp>

#include "base/environment.hpp"
#include "base/mappings.hpp"
#include "capture/format/capture_name.hpp"
#include "runtime/recorder/own_command.hpp"
#include "runtime/recorder/usage.hpp"

namespace shim::capture {
namespace {

// Each chunk is mapped at its own offset. A machine with larger pages would have to pad them.
static_assert(kBlockBytes % arch::kPageBytes == 0);

// Claims the disk space now, so that a full disk is an error here and not SIGBUS at a later store.
// It is also much cheaper than a fault on each page.
bool make_writable(char* pages, size_t bytes) {
  if (madvise(pages, bytes, libc::kPopulateWrite) == 0) {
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

// Null on a failure.
void* map_shared_block(const RawFile& file) {
  void* page = mmap(nullptr, kBlockBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  return page != MAP_FAILED && make_writable(static_cast<char*>(page), kBlockBytes) ? page
                                                                                    : nullptr;
}

}  // namespace

CaptureFile::CaptureFile(FileSettings settings) : settings_(std::move(settings)) {
  unwritten_header_.version = kVersion;
  unwritten_header_.clock = settings_.clock;
  unwritten_header_.start = read_anchor(settings_.clock);
  unwritten_header_.pid = static_cast<uint32_t>(getpid());
  unwritten_header_.parent_pid = static_cast<uint32_t>(getppid());
  facts().began_unix_ns = unwritten_header_.start.unix_ns;
  // Now, since a program may take its arguments apart so that no secret can be told.
  read_own_command(unwritten_header_.command, settings_.keeps_secrets);
  facts().early_cpu_ns = std::max<int64_t>(own_cpu_ns(), 1);
}

void CaptureFile::count_in_spare() {
  auto* spare = static_cast<FileHeader*>(map_shared_block(RawFile(run().spare_path(), O_RDWR)));
  if (spare == nullptr) {
    return;
  }
  if (__sync_bool_compare_and_swap(&spare->pid, 0, unwritten_header_.pid)) {
    spare->version = kVersion;
    spare->clock = unwritten_header_.clock;
    spare->parent_pid = unwritten_header_.parent_pid;
    spare->start = unwritten_header_.start;
    spare->boot_id = unwritten_header_.boot_id;
    spare->host_name = unwritten_header_.host_name;
    spare->command = unwritten_header_.command;
    spare->facts.began_unix_ns = unwritten_header_.facts.began_unix_ns;
  }
  spare->magic = kFileMagic;
  __atomic_store_n(&counting_header_, spare, __ATOMIC_RELEASE);
  count_lost(unwritten_header_.lost_events);
}

void CaptureFile::join_quota_count() {
  Space& space = settings_.space;
  if (!space.quota_bytes || space.run_bytes != &Space::own_bytes ||
      file_size_limit() < kBlockBytes) {
    return;
  }
  const RawFile file(FixedText<PATH_MAX>(run().directory().native(), "/", kQuotaName).c_str(),
                     O_RDWR | O_CREAT);
  run().set_rights(file);
  syscall(SYS_ftruncate, file.number(), kBlockBytes);
  if (void* block = map_shared_block(file)) {
    space.run_bytes = static_cast<uint64_t*>(block);
  }
}

void CaptureFile::describe_process() {
  FileHeader& header = unwritten_header_;
  gethostname(header.host_name.data(), header.host_name.size() - 1);
  const size_t bytes =
      RawFile("/proc/sys/kernel/random/boot_id", O_RDONLY).read(header.boot_id).size();
  header.boot_id[bytes - std::min<size_t>(bytes, 1)] = '\0';
}

void CaptureFile::note_program(std::string_view ending) {
  // Until its exec, a forked child's memory is mostly its parent's. If it has done nothing else,
  // the next program's entry takes in its time.
  constexpr int64_t kBriefNs = 20'000'000;
  const bool has_own_memory = facts().early_cpu_ns != 0 || ending != kReplaced;
  if (!is_open() && ((!has_own_memory && now_unix_ns() - facts().began_unix_ns < kBriefNs) ||
                     !run().is_there())) {
    return;
  }
  ProgramFigures figures{header_->pid, header_->parent_pid, facts().began_unix_ns,
                         facts().early_cpu_ns};
  figures.peak_bytes = has_own_memory ? own_peak_bytes() : -1;
  figures.cpu_ns = own_cpu_ns();
  figures.ended_unix_ns = now_unix_ns();
  // A flight recorder's capture may be folded into another, without its command.
  const size_t told_bytes = !is_open() ? SIZE_MAX : settings_.keep_last_bytes != 0 ? 60 : 0;
  run().note_program(kProgramEntry, figures, ending,
                     std::string_view(header_->command.data()).substr(0, told_bytes));
}

int CaptureFile::open() {
  if (run().directory().native().size() + kLongestFileName > PATH_MAX) {
    return ENAMETOOLONG;
  }
  if (const int failure = run().prepare(); failure != 0) {
    return failure;
  }
  if (!settings_.mark.empty()) {
    syscall(SYS_mkdirat, AT_FDCWD, settings_.mark.c_str(), 0700);
  }
  describe_process();
  join_quota_count();
  const int failure = create_file();
  if (failure == 0) {
    run().note({kCaptureEntry, file_name_of(path_)});
    return 0;
  }
  if (counting_header_ == &unwritten_header_) {
    count_in_spare();
  }
  note_refusal(static_cast<uint32_t>(failure));
  return failure;
}

int CaptureFile::create_file() {
  if (settings_.space.refuse_anything(run().directory().c_str(), kBlockBytes)) {
    return ENOSPC;
  }
  for (int sequence = 0;; ++sequence) {
    path_ = FixedText<PATH_MAX>(
        run().directory().native(), "/",
        capture_name(unwritten_header_.host_name.data(), unwritten_header_.pid, sequence));
    const RawFile file(path(), O_RDWR | O_CREAT | O_EXCL);
    if (!file.is_open() && errno == EEXIST) {
      continue;
    }
    if (!file.is_open()) {
      return errno;
    }
    run().set_rights(file);
    ready_pages_.begin(unwritten_header_.pid, sequence);
    void* spare =
        mmap(nullptr, arch::kPageBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
    if (spare != MAP_FAILED) {
      munlock(spare,
              arch::kPageBytes);  // or after mlockall, chunks would use up what may be locked
    }
    spare_page_ = static_cast<char*>(spare);
    auto* mapped = static_cast<FileHeader*>(spare == MAP_FAILED ? nullptr : grow(kBlockBytes));
    if (mapped == nullptr) {
      const int failure = errno;
      syscall(SYS_unlinkat, AT_FDCWD, path(), 0);
      return failure;
    }
    *mapped = unwritten_header_;
    std::atomic_signal_fence(std::memory_order_release);
    mapped->magic = kFileMagic;
    __atomic_store_n(&header_, mapped, __ATOMIC_RELEASE);
    __atomic_store_n(&counting_header_, mapped, __ATOMIC_RELEASE);
    next_status_ = mapped->threads.begin();
    statuses_end_ = mapped->threads.end();
    return 0;
  }
}

// The page after the file's end stays mapped, and stretching that mapping gives the next chunk.
void* CaptureFile::grow(uint32_t bytes) {
  if (size_ + bytes > file_size_limit()) {
    errno = EFBIG;
    return nullptr;
  }
  const bool is_long_enough = ready_pages_.reach(path(), size_ + bytes) ||
                              syscall(SYS_truncate, path(), size_ + bytes) == 0;
  const int refusal = errno;
  void* stretched = mremap(spare_page_, arch::kPageBytes, bytes + arch::kPageBytes, MREMAP_MAYMOVE);
  if (stretched != MAP_FAILED) {
    spare_page_ = static_cast<char*>(stretched);
    bool is_writable = make_writable(spare_page_, bytes);
    // As in a sandbox, after chroot or as another user. Another process's order may displace ours.
    constexpr int kMostOrders = 3;
    for (int orders = 0; !is_writable && !is_long_enough && orders < kMostOrders &&
                         ready_pages_.wait_for(size_ + bytes, settings_.space);
         ++orders) {
      is_writable = make_writable(spare_page_, bytes);
    }
    if (is_writable) {
      spare_page_ += bytes;
      size_ += bytes;
      settings_.space.count(bytes);
      return stretched;
    }
    munmap(spare_page_ + arch::kPageBytes, bytes);
  }
  // Gives back what was claimed, which the program may need.
  const int failure = is_long_enough ? errno : refusal;
  syscall(SYS_truncate, path(), size_);
  errno = failure;
  return nullptr;
}

FileHeader& CaptureFile::header_to_count_in() {
  FileHeader& header = *__atomic_load_n(&counting_header_, __ATOMIC_ACQUIRE);
  unseal(header.facts);
  return header;
}

void CaptureFile::note_refusal(uint32_t cause) {
  if (FileHeader& header = header_to_count_in(); header.first_refusal_ticks == 0) {
    header.refusal_cause = cause;
    header.first_refusal_ticks = shim_read_clock(settings_.clock);
  }
}

void CaptureFile::become_full(uint32_t cause) {
  if (!is_full()) {
    facts().full_cause = cause;
    __atomic_store_n(&facts().full_ticks, shim_read_clock(settings_.clock), __ATOMIC_RELAXED);
  }
}

bool CaptureFile::takes_events(uint32_t bytes) {
  if (is_open() && !is_full()) {
    if (const auto cause = settings_.space.refuse_events(path(), size_, bytes)) {
      become_full(*cause);
    }
  }
  return !is_full();
}

ChunkHeader* CaptureFile::add_chunk(ChunkHeader header) {
  if (!is_open()) {
    return nullptr;
  }
  if (const auto cause = settings_.space.refuse_anything(path(), header.bytes)) {
    note_refusal(*cause);
    return nullptr;
  }
  auto* chunk = static_cast<ChunkHeader*>(grow(header.bytes));
  if (chunk == nullptr) {
    note_refusal(static_cast<uint32_t>(errno));
    return nullptr;
  }
  unseal(facts());
  header.magic = 0;
  header.anchor = read_anchor(settings_.clock);
  *chunk = header;
  __atomic_store_n(&chunk->magic, kChunkMagic, __ATOMIC_RELEASE);
  __atomic_store_n(&header_->blocks, static_cast<uint32_t>(size_ / kBlockBytes), __ATOMIC_RELEASE);
  if (settings_.keep_last_bytes == 0) {
    ready_pages_.keep_ahead(size_, header.anchor.monotonic_ns, settings_.space);
  }
  return chunk;
}

void CaptureFile::give_back_pages() {
  if (is_open() && size_ == uint64_t{header_->blocks} * kBlockBytes) {
    ready_pages_.give_back(path(), size_);
  }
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
  __atomic_fetch_add(&header_to_count_in().lost_events, events, __ATOMIC_RELAXED);
}

void CaptureFile::count_held(int64_t change) {
  __atomic_fetch_add(&header_to_count_in().facts.held_events, static_cast<uint64_t>(change),
                     __ATOMIC_RELAXED);
}

void CaptureFile::count_locked_out_program() {
  __atomic_fetch_add(&header_to_count_in().facts.locked_out_programs, 1, __ATOMIC_RELAXED);
}

void CaptureFile::mark_exit(bool has_exited) {
  const Anchor now = has_exited ? read_anchor(settings_.clock) : Anchor{};
  unseal(facts());
  header_->exit = {0, now.monotonic_ns, now.unix_ns};
  __atomic_store_n(&header_->exit.ticks, now.ticks, __ATOMIC_RELEASE);
  // The journal may have gone with it, and readers learn from there what is missing.
  if (is_open() && access_error(path(), F_OK) == ENOENT) {
    run().note({kCaptureEntry, file_name_of(path_)});
  }
}

void CaptureFile::let_go() {
  if (!is_open()) {
    return;
  }
  give_back_pages();
  const std::string ending =
      "/" + run().directory().filename().native() + "/" + std::string(file_name_of(path_));
  unwritten_header_ = *header_;
  header_ = counting_header_ = &unwritten_header_;
  for (const Mapping& mapping : own_mappings()) {
    if (mapping.path.ends_with(ending)) {
      static_cast<void>(mmap(mapping.start, mapping.bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0));
    }
  }
}

void CaptureFile::restart() {
  cpu_origin_ns = 0;
  header_ = &unwritten_header_;
  header_->parent_pid = header_->pid;
  header_->pid = static_cast<uint32_t>(getpid());
  header_->lost_events = 0;
  header_->first_refusal_ticks = 0;
  header_->exit = {};
  header_->facts = {};
  header_->facts.began_unix_ns = now_unix_ns();
  size_ = 0;
  next_status_ = statuses_end_ = nullptr;
}

}  // namespace shim::capture
