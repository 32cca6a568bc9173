// What a flight recorder and a snapshot add to the layout of a capture and a run.
#pragma once

#include <shim/record.h>

#include <algorithm>
#include <span>

#include "capture/format/format.hpp"

namespace shim::capture {

// Kinds of chunks.
constexpr uint16_t kFolded = 4;  // what is left of dropped chunks; its stream is a generation
constexpr uint16_t kUnused = 5;

// Flags of chunks.
constexpr uint32_t kInRing = 2;   // its place is used again; the anchor's ticks tell the uses apart
constexpr uint32_t kRetired = 4;  // with that: it no longer changes

// The records of folded chunks. The first two are followed by those that they are about.
constexpr uint16_t kTallyOwner = 0xFFD9;   // b: thread id, or 0; body: instance, thread's name
constexpr uint16_t kStreamState = 0xFFDA;  // b: stream; body: instance, first position that is kept
constexpr uint16_t kCommit = 0xFFDB;       // body: from when all is kept; events in no totals
constexpr uint16_t kEdges =
    0xFFDC;  // b: the latest edge; body: WindowEdges, FoldContext::followers
constexpr uint16_t kOpenCall = 0xFF92;  // b: function id; body: OpenCallRecord

constexpr uint64_t kNotEnded = UINT64_MAX;

struct OpenCallRecord {
  enum Flag : uint64_t { kHasEndRecord = 1, kAbandoned = 2 };

  uint64_t position;
  uint64_t start_ticks;
  uint64_t end_ticks;
  uint64_t children_ticks;
  uint64_t flags;
};

constexpr const char* kSnapshotsName = "snapshots";  // in a run: a folder for each, named 1 and up
constexpr const char* kCauseName = "snapshot.txt";   // in a snapshot: what caused it

inline uint16_t code_of(uint64_t first_word) { return static_cast<uint16_t>(first_word); }
inline uint32_t b_of(uint64_t first_word) { return static_cast<uint32_t>(first_word >> 32); }

inline size_t words_of(uint64_t first_word) {
  return code_of(first_word) >= SHIM_FIRST_RECORD_WITH_BODY ? 1 + (first_word >> 16 & 0xFFFF) : 1;
}

// Takes the first record, which is cut short if `words` is.
inline std::span<const uint64_t> take_record(std::span<const uint64_t>& words) {
  const std::span record = words.first(std::min(words_of(words.front()), words.size()));
  words = words.subspan(record.size());
  return record;
}

inline std::span<const uint64_t> words_in(const ChunkHeader& chunk) {
  return {reinterpret_cast<const uint64_t*>(&chunk + 1), (chunk.bytes - sizeof chunk) / 8};
}

inline bool is_sound(const ChunkHeader& header) {
  return header.magic == kChunkMagic && header.bytes != 0 && header.bytes % kBlockBytes == 0 &&
         header.bytes <= kLargestChunkBytes;
}

}  // namespace shim::capture
