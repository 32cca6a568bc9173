// A consistent copy of a capture that is being written. It only reads the capture, and never holds
// its writers up. It works in a signal handler.
#pragma once

#include "base/raw_file.hpp"
#include "capture/format/tally.hpp"

namespace shim::capture {

class CaptureImage {
 public:
  // Settles what the copy holds, and takes a ring's chunks into memory.
  explicit CaptureImage(const char* path, int folder = AT_FDCWD);
  CaptureImage(const CaptureImage&) = delete;
  CaptureImage& operator=(const CaptureImage&) = delete;
  ~CaptureImage();

  // As when its process is only just making it.
  bool is_unbegun() const { return failure_ == 0 && header_.magic != kFileMagic; }

  // Into an empty file. Returns 0, or the errno.
  int write_to(int descriptor);

 private:
  bool map_source();
  template <class Visit>
  void for_each_chunk(Visit visit);
  uint64_t sum_of_folded();
  uint64_t take_chunks(uint16_t kind, uint64_t latest_ticks);
  bool take_folded();
  bool take_ring();
  ChunkHeader& copy_of(const ChunkHeader& chunk) const;
  void append(int descriptor, const ChunkHeader& chunk);

  RawFile file_;
  int failure_ = 0;
  const char* source_ = nullptr;
  size_t source_bytes_ = 0;
  FileHeader header_{};
  bool is_running_ = false;
  MappedVector<char> ring_;  // each chunk at its offset in the source
  MappedVector<char> buffer_;
  uint64_t written_bytes_ = kBlockBytes;
};

// Returns 0, or the errno. It never causes SIGXFSZ.
int write_all_at(int descriptor, const void* bytes, size_t count, uint64_t offset);

}  // namespace shim::capture
