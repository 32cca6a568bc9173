#include "capture/reader/opened_capture.hpp"

#include <sys/mman.h>

#include <cstring>

#include "base/environment.hpp"
#include "capture/format/capture_image.hpp"
#include "capture/format/ended_processes.hpp"
#include "capture/reader/kept_end.hpp"
#include "capture/reader/packing.hpp"

namespace shim::capture {
namespace {

// The rest of a header is most of its size, and what counts of it has been taken out.
struct OutlinedIndex {
  CaptureIndex& index;

  void transfer(PartArchive& archive) const {
    archive.bytes(&index.header, offsetof(FileHeader, command));
    archive.bytes(&index.header.facts, sizeof index.header.facts);
    archive(index.command, index.has_ring, index.is_copy, index.most_thread_cost_ticks,
            index.first_chunk_anchor, index.last_chunk_anchor, index.holds_secrets);
  }
};

}  // namespace

OpenedCapture::OpenedCapture(const Path& path)
    : index(path), running_unix_ns(index.is_being_written() ? now_unix_ns() : 0) {
  hold_still();
}

std::string OpenedCapture::outline() const {
  return pack(OutlinedIndex{const_cast<CaptureIndex&>(index)}, running_unix_ns,
              Outlined{weight(), kept_from_ticks()});
}

OpenedCapture::OpenedCapture(const Path& path, std::string_view outline) {
  index.path = path;
  OutlinedIndex outlined_index{index};
  unpack(outline, outlined_index, running_unix_ns, outlined_.emplace());
}

void OpenedCapture::fill_in() {
  if (is_outline()) {
    OpenedCapture opened(index.path);
    index = std::move(opened.index);
    still = std::move(opened.still);
    outlined_.reset();
  }
}

bool OpenedCapture::may_run_elsewhere() const {
  const FileHeader& header = index.header;
  return header.exit.ticks == 0 && header.facts.seal == 0 &&
         text_of(header.host_name) != host_name() &&
         !is_present(index.path.parent_path() / kCauseName);
}

void OpenedCapture::hold_still() {
  if (!index.has_ring || (running_unix_ns == 0 && !may_run_elsewhere())) {
    return;
  }
  const int memory = memfd_create("capture", MFD_CLOEXEC);
  const int failure = memory < 0 ? errno : CaptureImage(index.path.c_str()).write_to(memory);
  const Path copy = format("/proc/self/fd/{}", memory);
  if (failure == 0) {
    still = std::make_shared<File>(File::open(copy));
    CaptureIndex copied(copy);
    copied.path = index.path;
    index = std::move(copied);
    running_unix_ns = running_unix_ns != 0 ? index.header.facts.alive_unix_ns : 0;
  }
  close(memory);
  if (failure != 0) {
    throw Error("{}: cannot copy it while it is written: {}", index.path.string(),
                std::strerror(failure));
  }
}

uint64_t OpenedCapture::weight() const {
  if (outlined_) {
    return outlined_->weight;
  }
  uint64_t bytes = kOpeningBytes;
  for (const auto& [stream, places] : index.streams) {
    for (const ChunkPlace& place : places) {
      bytes += place.bytes;
    }
  }
  return bytes;
}

uint64_t OpenedCapture::kept_from_ticks() const {
  if (outlined_) {
    return outlined_->kept_from_ticks;
  }
  if ((index.header.facts.flags & kHasEndedProcesses) != 0) {
    return index.header.exit.ticks;
  }
  return index.has_ring ? FoldedLog(index, open()).kept_from_ticks : 0;
}

int64_t OpenedCapture::last_seen_ns() const {
  const FileHeader& header = index.header;
  if (header.exit.ticks != 0) {
    return clock->time_ns(header.exit.ticks);
  }
  const int64_t alive_unix_ns =
      std::max({header.facts.alive_unix_ns, running_unix_ns, launcher_saw_unix_ns});
  // From the process's own start, since its host's clock may have been aligned.
  const auto start_ns = clock->time_ns(header.start.ticks);
  return std::max(clock->time_ns(index.last_chunk_anchor.ticks),
                  alive_unix_ns == 0
                      ? 0
                      : bounded_date(start_ns) + bounded_date(bounded_date(alive_unix_ns) -
                                                              bounded_date(header.start.unix_ns)));
}

void OpenedCapture::keep(std::unique_ptr<Definitions> read) {
  // So that all processes of a large run together take little memory.
  constexpr uint64_t kMostBytes = 64 << 10;
  constexpr uint32_t kMostProcesses = 2048;
  uint64_t bytes = 0;
  for (const ChunkPlace& place : index.definitions) {
    bytes += place.bytes;
  }
  definitions = bytes <= kMostBytes && process->index < kMostProcesses ? std::move(read) : nullptr;
}

}  // namespace shim::capture
