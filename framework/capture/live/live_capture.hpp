// Follows one capture of this host while it is written.
#pragma once

#include <deque>

#include "capture/live/totals_follower.hpp"
#include "capture/reader/definitions.hpp"

namespace shim::live {

// One moment, by shim_clock.
using Moment = std::array<capture::Anchor, 2>;

Moment this_moment();

class LiveCapture {
 public:
  // Throws an Error if it is not a capture.
  LiveCapture(const Path& path, EventTables& tables, StackTable& stacks);

  // Finds what is new, and reads the totals. Adds how many bytes of each stream could be passed by.
  void look(const Moment& now, std::vector<uint64_t>& backlogs);

  // Then reads the events up to that moment, with at most that much of each backlog. Returns the
  // bytes that it has read.
  uint64_t read(uint64_t most_bytes);

  // All that has been read since the last time.
  ProcessFrame take();

  uint32_t pid() const { return header_.pid; }
  void note_gone() { is_gone_ = true; }
  bool has_ended() const { return is_gone_ || header_.exit.ticks != 0; }

  // Whether it is a ring that may turn before the next frame.
  bool is_hurried() const { return is_hurried_ && file_.ring_bytes() != 0; }

 private:
  struct Stream {
    explicit Stream(Sums& sums) : calls(sums) {}

    enum class Content { kUnknown, kEvents, kTotals } content = Content::kUnknown;
    std::deque<Place> chunks;
    uint64_t position = 0;  // where the first of them should begin, or 0 if none was read yet
    size_t next_word = 0;
    bool may_hide_callers = false;
    CallFollower calls;
    TotalsFollower totals;
  };

  LiveCapture(capture::CaptureIndex index, EventTables& tables, StackTable& stacks);

  void read_definitions();
  void classify(Stream& stream);
  void rejoin(uint32_t number, Stream& stream, const LiveFile::LoggedStates& states);
  void pass_by(Stream& stream, uint64_t position);
  void read_events(Stream& stream, uint64_t most_bytes);
  bool is_counted(Sums::Key key);
  uint64_t to_ns(uint64_t ticks) const;
  void add_threads(const Stream& stream, ProcessFrame& frame);

  LiveFile file_;
  EventTables& tables_;
  const shim_process* process_;
  capture::Definitions definitions_;
  capture::FileHeader header_;
  capture::Anchor now_{};
  std::deque<Place> definition_chunks_;
  size_t next_definition_word_ = 0;
  Sums sums_;
  std::map<uint32_t, Stream> streams_;
  std::map<uint32_t, uint16_t> recorders_;  // by function id: the instance whose records count
  uint64_t read_bytes_ = 0;
  uint64_t unread_bytes_ = 0;
  uint64_t told_lost_events_ = 0;
  bool is_hurried_ = true;
  bool is_gone_ = false;
};

}  // namespace shim::live
