// What a flight recorder and a snapshot add to the layout of a capture and a run.
#pragma once

#include <shim/record.h>

#include "capture/format/words.hpp"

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

}  // namespace shim::capture
