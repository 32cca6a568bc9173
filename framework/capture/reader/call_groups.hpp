// Sums up the runs of simple calls in one chunk, for shim_analysis.add_groups. That needs nothing
// but the chunk and the clock, so any thread can do it ahead of the decoder.
#pragma once

#include "capture/format/clock.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/event_tables.hpp"

namespace shim::capture {

class CallGroups {
 public:
  struct Group {
    uint64_t word;  // of its first call, as is the start
    int64_t start_ns;
    shim_repeat last;
    uint64_t counts;  // the sum of what formed calls hold
    size_t first_bucket = 0;
    size_t bucket_count = 0;
  };

  // Finished calls that have no children, with no record among them. The word after it is a call.
  struct Stretch {
    size_t first_word;
    size_t calls;
    uint64_t ticks_before;  // where the call before it starts
    uint64_t last_ticks;    // where its own last one does
    int64_t end_ns;
    size_t first_group;
    size_t group_count;
  };

  // Finds none if the visitor takes no groups.
  void find(const ChunkBuffer& chunk, const ClockFit& clock, const EventVisitor& visit);

  std::span<const Stretch> stretches() const { return stretches_; }
  std::span<const Group> groups_of(const Stretch& stretch) const {
    return std::span(groups_).subspan(stretch.first_group, stretch.group_count);
  }
  std::span<const shim_bucket> buckets_of(const Group& group) const {
    return std::span(buckets_).subspan(group.first_bucket, group.bucket_count);
  }

 private:
  class Gatherer;

  std::vector<Stretch> stretches_;
  std::vector<Group> groups_;
  std::vector<shim_bucket> buckets_;
};

struct GroupedChunk {
  ChunkBuffer buffer;
  CallGroups groups;
};

}  // namespace shim::capture
