// What a flight recorder has dropped, and where the reading of its streams begins.
#pragma once

#include <map>
#include <vector>

#include "capture/format/stream_fold.hpp"
#include "capture/reader/stream_decoder.hpp"

namespace shim::capture {

// Of a totals event: its calls ended before its process's kept_from_ns. Far from every
// shim_event_flag.
constexpr uint32_t kDroppedFlag = 1U << 30;

// The latest whole generation of a capture's folded chunks, up to its last commit.
struct FoldedLog {
  FoldedLog(const CaptureIndex& index, const File& file);

  std::vector<uint64_t> words;
  uint64_t kept_from_ticks = 0;  // 0 if nothing is dropped
  uint64_t dropped_events = 0;
  bool looks_damaged = false;
};

// One reading. A quiet thread's chunks reach further back than a busy one's. What they hold from
// before `kept_from_ticks` is folded here too, so that all threads cover the same stretch.
class KeptEnd {
 public:
  KeptEnd(const CaptureIndex& index, const File& file, const DecodeContext& context);

  // Gives the totals, and a mark where the kept end begins. False once the visitor has asked to
  // stop.
  bool emit_dropped();

  // Prepares the decoder of one of `streams`. It must then get the chunks of `chunks_of`.
  void resume(uint32_t stream, StreamDecoder& decoder) const;
  std::span<const ChunkPlace> chunks_of(uint32_t stream) const {
    return streams_.at(stream).places;
  }

  // Also those of which only open calls are left.
  std::vector<uint32_t> streams() const;

  bool looks_damaged() const { return looks_damaged_; }

 private:
  struct Stream {
    bool is_cut = false;
    uint32_t instance = 0;
    uint64_t position = 0;  // of the first chunk that is kept, or 0
    std::vector<uint64_t> state;
    std::span<const ChunkPlace> places;
    size_t folded_words = 0;  // of the first of them
  };

  void read_states(std::span<const uint64_t> words);
  void cut(Stream& stream, const File& file);

  const DecodeContext& context_;
  FoldContext fold_;
  std::map<uint32_t, Stream> streams_;
  bool has_dropped_ = false;
  bool looks_damaged_ = false;
};

// An instant of the host's own, with one attribute.
bool emit_host_mark(const DecodeContext& context, const char* name, int64_t time_ns,
                    shim_attribute attribute);

}  // namespace shim::capture
