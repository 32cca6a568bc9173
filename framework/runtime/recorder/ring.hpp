// A flight recorder's chunks, which are all of one size and stay mapped. When they run out, the
// oldest are folded into totals and used again. It works in a signal handler, and the caller keeps
// threads apart.
//
// What is folded goes to a log in the same file, and counts from its commit record on. Only then
// are the chunks given up, so a kill at any instant leaves each call in the file exactly once.
#pragma once

#include "capture/format/stream_fold.hpp"
#include "runtime/recorder/capture_file.hpp"

namespace shim::capture {

struct WindowPage;

class Ring {
 public:
  // A stream's part.
  struct Member {
    StreamFold fold;
    uint32_t stream = 0;
    bool has_joined = false;
    bool has_changed = false;
    Member* next = nullptr;
  };

  // A size of 0 means that there is no ring.
  Ring(CaptureFile& file, uint64_t bytes);

  uint64_t bytes() const { return bytes_; }
  uint32_t chunk_bytes() const { return chunk_bytes_; }
  // Dropped calls of these instances count only as far as they lie within those windows.
  void heed_windows(const WindowPage& page) { windows_ = &page; }
  void add_follower(uint32_t instance) {
    context_.followers |= instance < 64 ? uint64_t{1} << instance : 0;
  }

  ShareKeys& keys() { return context_.keys; }

  // Whether `next_chunk` may have one for new events without the file's growing.
  bool can_reuse() const { return !has_failed_ && retired_.size() > 1; }

  // The chunk that follows `previous`, which may be null. Null if there is no room.
  ChunkHeader* next_chunk(Member& member, ChunkHeader* previous, ChunkHeader header);

  // In a forked child.
  void restart();

 private:
  struct Retired {
    ChunkHeader* chunk;
    Member* member;
    uint64_t ticks;
  };

  bool may_grow(uint64_t most_bytes) const;
  ChunkHeader* take_place(bool may_be_unused);
  void begin(ChunkHeader& chunk, ChunkHeader header);
  void give_up(ChunkHeader& chunk);
  void drop_oldest();
  void gather_changes(bool is_whole, uint64_t kept_from_ticks);
  bool append_to_log();

  CaptureFile& file_;
  const WindowPage* windows_ = nullptr;
  uint64_t bytes_;
  uint32_t chunk_bytes_;
  bool has_failed_ = false;  // nothing more is dropped, so the file grows as any other
  uint64_t latest_ticks_ = 0;
  MappedVector<Retired> retired_;  // oldest first
  MappedVector<ChunkHeader*> unused_;
  Member* members_ = nullptr;
  FoldContext context_;
  Words changes_;

  MappedVector<ChunkHeader*> log_;
  size_t log_words_ = 0;  // in its last chunk
  uint32_t generation_ = 0;
  size_t whole_chunks_ = 0;  // that the log took when it was last written anew
  size_t most_change_chunks_ = 0;
};

}  // namespace shim::capture
