#include "capture/format/capture_image.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <csignal>

#include "base/environment.hpp"

namespace shim::capture {
namespace {

template <class Number>
Number load(const Number& shared) {
  return __atomic_load_n(&shared, __ATOMIC_ACQUIRE);
}

bool is_in_ring(const ChunkHeader& chunk) { return (load(chunk.flags) & kInRing) != 0; }

// First finds the end, so that a call which has a successor in the copy has its duration there too.
void copy_chunk(const ChunkHeader& chunk, ChunkHeader& copy) {
  const uint32_t flags = load(chunk.flags);
  const std::span words = words_in(chunk);
  size_t count = (flags & kRetired) != 0 || chunk.kind == kThreadStatuses ? words.size() : 0;
  for (uint64_t first = 0; count < words.size() && (first = load(words[count])) != 0;) {
    count = std::min(count + words_of(first), words.size());
  }
  auto* copied = reinterpret_cast<uint64_t*>(&copy + 1);
  copy = chunk;
  copy.flags = flags;
  std::copy_n(words.data(), count, copied);
  // What a call awaited may have given way to other records since, which end elsewhere.
  size_t whole = (flags & kRetired) != 0 || chunk.kind != kEvents ? count : 0;
  while (whole < count && copied[whole] != 0 && whole + words_of(copied[whole]) <= count) {
    whole += words_of(copied[whole]);
  }
  std::fill(copied + whole, copied + words.size(), 0);
  std::atomic_thread_fence(std::memory_order_acquire);
}

bool runs_here(const FileHeader& header) {
  decltype(header.host_name) host{};
  gethostname(host.data(), host.size() - 1);
  return header.exit.ticks == 0 && host == header.host_name &&
         (kill(static_cast<pid_t>(header.pid), 0) == 0 || errno == EPERM);
}

// Or readers would take it that the process died in a hook.
void leave_hooks(std::span<ThreadStatus> threads) {
  for (ThreadStatus& thread : threads) {
    thread.running = {};
  }
}

}  // namespace

int write_all_at(int descriptor, const void* bytes, size_t count, uint64_t offset) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + count > limit.rlim_cur) {
    return EFBIG;
  }
  for (size_t done = 0; done < count;) {
    const long more = syscall(SYS_pwrite64, descriptor, static_cast<const char*>(bytes) + done,
                              count - done, offset + done);
    if (more <= 0) {
      return more == 0 ? ENOSPC : errno;
    }
    done += static_cast<size_t>(more);
    own_io_bytes += static_cast<size_t>(more);
  }
  return 0;
}

CaptureImage::CaptureImage(const char* path, int folder)
    : file_(path, O_RDONLY | O_NONBLOCK, folder), failure_(file_.is_open() ? 0 : errno) {
  // The first try fills fresh memory, and each further one copies only what is new.
  constexpr int kMostTries = 100;
  for (int tries = 1; map_source() && !take_ring() && tries < kMostTries; ++tries) {
  }
}

CaptureImage::~CaptureImage() {
  if (source_ != nullptr) {
    munmap(const_cast<char*>(source_), source_bytes_);
  }
}

// Up to its last whole chunk.
bool CaptureImage::map_source() {
  uint32_t blocks = 0;
  file_.read({reinterpret_cast<char*>(&blocks), sizeof blocks}, offsetof(FileHeader, blocks));
  const long size = syscall(SYS_lseek, file_.number(), 0, SEEK_END);
  if (failure_ != 0 || size < kBlockBytes) {
    return false;
  }
  const size_t bytes =
      std::clamp<size_t>(size_t{blocks} * kBlockBytes, kBlockBytes, static_cast<size_t>(size));
  if (bytes <= source_bytes_) {
    return true;
  }
  void* mapped = source_ == nullptr
                     ? mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file_.number(), 0)
                     : mremap(const_cast<char*>(source_), source_bytes_, bytes, MREMAP_MAYMOVE);
  if (mapped == MAP_FAILED) {
    failure_ = errno;
    return false;
  }
  source_ = static_cast<const char*>(mapped);
  source_bytes_ = bytes;
  return true;
}

template <class Visit>
void CaptureImage::for_each_chunk(Visit visit) {
  for (size_t offset = kBlockBytes; offset + kBlockBytes <= source_bytes_ && failure_ == 0;) {
    const auto& chunk = *reinterpret_cast<const ChunkHeader*>(source_ + offset);
    if (!is_sound(chunk) || chunk.bytes > source_bytes_ - offset) {
      return;
    }
    offset += chunk.bytes;
    if (is_in_ring(chunk) && !ring_.reach(offset)) {
      failure_ = ENOMEM;
    } else {
      visit(chunk);
    }
  }
}

ChunkHeader& CaptureImage::copy_of(const ChunkHeader& chunk) const {
  return *reinterpret_cast<ChunkHeader*>(
      &ring_[static_cast<size_t>(reinterpret_cast<const char*>(&chunk) - source_)]);
}

// Those of that kind that were begun by then. Returns the sum of their ticks.
uint64_t CaptureImage::take_chunks(uint16_t kind, uint64_t latest_ticks) {
  uint64_t sum = 0;
  for_each_chunk([&](const ChunkHeader& chunk) {
    if (!is_in_ring(chunk)) {
      return;
    }
    ChunkHeader& copy = copy_of(chunk);
    const bool has_kind = load(chunk.kind) == kind;
    const uint64_t ticks = load(chunk.anchor.ticks);
    if (!has_kind || ticks > latest_ticks) {
      copy.kind = copy.kind == kind ? kUnused : copy.kind;
      return;
    }
    if (copy.kind != kind || copy.anchor.ticks != ticks || (copy.flags & kRetired) == 0) {
      copy_chunk(chunk, copy);
    }
    if (load(chunk.kind) == kind && load(chunk.anchor.ticks) == ticks) {
      sum += ticks;
    } else {
      copy.kind = kUnused;
    }
  });
  return sum;
}

uint64_t CaptureImage::sum_of_folded() {
  uint64_t sum = 0;
  map_source();
  for_each_chunk([&sum](const ChunkHeader& chunk) {
    sum += is_in_ring(chunk) && load(chunk.kind) == kFolded ? load(chunk.anchor.ticks) : 0;
  });
  return sum;
}

// False if one came or went meanwhile.
bool CaptureImage::take_folded() {
  const uint64_t sum = sum_of_folded();
  return take_chunks(kFolded, UINT64_MAX) == sum && sum_of_folded() == sum;
}

// The events come first: whichever of them is dropped meanwhile is then in the totals. False if
// that befell many, which leaves the copy right but short.
bool CaptureImage::take_ring() {
  header_ = *reinterpret_cast<const FileHeader*>(source_);
  is_running_ = runs_here(header_);
  if (is_running_) {
    header_.facts.alive_unix_ns = now_unix_ns();
  }
  uint64_t latest_ticks = 0;
  for_each_chunk([&latest_ticks](const ChunkHeader& chunk) {
    if (is_in_ring(chunk) && load(chunk.kind) == kEvents) {
      latest_ticks = std::max(latest_ticks, load(chunk.anchor.ticks));
    }
  });
  if (latest_ticks == 0) {
    return true;
  }
  map_source();  // a later chunk may have been put before the end, and an earlier one after it
  take_chunks(kEvents, latest_ticks);
  constexpr int kMostTries = 10'000;
  for (int tries = 0; failure_ == 0 && !take_folded(); ++tries) {
    failure_ = tries == kMostTries ? EBUSY : failure_;
  }
  size_t kept = 0;
  size_t later = 0;
  for_each_chunk([&](const ChunkHeader& chunk) {
    if (is_in_ring(chunk) && load(chunk.kind) == kEvents) {
      ++(load(chunk.anchor.ticks) <= latest_ticks ? kept : later);
    }
  });
  return later <= kept / 4;
}

void CaptureImage::append(int descriptor, const ChunkHeader& chunk) {
  if (!is_in_ring(chunk) && !buffer_.reach(chunk.bytes)) {
    failure_ = ENOMEM;
    return;
  }
  ChunkHeader& copy =
      is_in_ring(chunk) ? copy_of(chunk) : *reinterpret_cast<ChunkHeader*>(buffer_.data());
  if (!is_in_ring(chunk)) {
    copy_chunk(chunk, copy);
  }
  if (copy.kind == kThreadStatuses && is_running_) {
    leave_hooks(reinterpret_cast<StatusChunk&>(copy).threads);
  }
  if (copy.magic == kChunkMagic && copy.kind != kUnused) {
    failure_ = write_all_at(descriptor, &copy, copy.bytes, written_bytes_);
    written_bytes_ += copy.bytes;
  }
}

int CaptureImage::write_to(int descriptor) {
  for_each_chunk([&](const ChunkHeader& chunk) {
    if (chunk.kind != kDefinitions) {
      append(descriptor, chunk);
    }
  });
  // Last, so that they define all that the events use.
  map_source();
  for_each_chunk([&](const ChunkHeader& chunk) {
    if (chunk.kind == kDefinitions) {
      append(descriptor, chunk);
    }
  });
  header_.blocks = static_cast<uint32_t>(written_bytes_ / kBlockBytes);
  header_.facts.seal = 0;
  if (is_running_) {
    leave_hooks(header_.threads);
  }
  return failure_ != 0 ? failure_ : write_all_at(descriptor, &header_, sizeof header_, 0);
}

}  // namespace shim::capture
