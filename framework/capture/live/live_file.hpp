// Reads the chunks of a capture that is being written, without ever taking a torn record or one of
// a chunk that the ring has used again. It neither maps nor locks the file.
#pragma once

#include <functional>

#include "base/files.hpp"
#include "capture/live/call_follower.hpp"

namespace shim::live {

struct Place {
  uint64_t word_count() const { return (header.bytes - sizeof header) / 8; }
  uint64_t end_position() const { return header.first_position + word_count(); }
  bool lies_in_ring() const { return (header.flags & capture::kInRing) != 0; }

  uint64_t offset;
  capture::ChunkHeader header;
};

class LiveFile {
 public:
  // By stream: the first position that is kept, and the state there.
  using LoggedStates = std::map<uint32_t, std::pair<uint64_t, std::vector<uint64_t>>>;
  using Consumer = std::function<Halt(std::span<const uint64_t>& words, uint64_t position)>;

  explicit LiveFile(const Path& path) : file_(File::open(path)) {}

  const File& raw() const { return file_; }

  // Those that are new in the first `blocks`, or that the ring has begun again, oldest first.
  std::vector<Place> find_chunks(uint32_t blocks, uint64_t now_ticks);

  bool is_still_there(const Place& place) const;

  // As they are just now, with no check.
  bool peek(const Place& place, size_t first_word, std::span<uint64_t> words) const {
    return file_.read_at(place.offset + sizeof place.header + 8 * first_word, words.data(),
                         words.size_bytes());
  }

  // Both go on from `next_word`, and move it on. The first gives kNeedMore only if the chunk was
  // given up.
  Halt read_chunk(const Place& place, size_t& next_word, bool may_be_torn,
                  const Consumer& consume) const;
  void for_each_record(const Place& place, size_t& next_word, bool may_be_torn,
                       const std::function<void(std::span<const uint64_t>)>& visit) const;

  // 0 if it has no ring.
  uint64_t ring_bytes() const {
    return ring_.empty() ? 0 : ring_.size() * ring_.front().place.header.bytes;
  }
  LoggedStates read_log() const;

 private:
  struct RingPlace {
    Place place;
    uint64_t taken_ticks = 0;  // tell its uses apart
  };

  void find_ring_chunks(uint64_t now_ticks, std::vector<Place>& fresh);

  File file_;
  uint64_t next_offset_ = capture::kBlockBytes;
  std::vector<RingPlace> ring_;
};

}  // namespace shim::live
