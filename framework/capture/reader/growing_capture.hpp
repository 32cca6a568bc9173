// Reads a capture while its process writes it, and gives the events that a later reading will give,
// in the same order. That reading takes one stream after another, so only the first is read before
// the process has ended.
#pragma once

#include "capture/reader/opened_capture.hpp"
#include "capture/reader/stream_decoder.hpp"

namespace shim::capture {

// All that the events of a capture depend on, once its process has ended.
std::string fingerprint_of(const OpenedCapture& capture);

// Its functions throw an Error where they cannot be sure of giving the same.
class GrowingCapture {
 public:
  // Adds the run's next process to `facts`.
  GrowingCapture(OpenedCapture capture, ClockFit& clock, RunFacts& facts);

  // Looks for more chunks, and for its end.
  void refresh();
  // The same after the program's end, when a process that was killed is taken to have ended too.
  void refresh_last(int64_t program_pid, int64_t ended_unix_ns);

  bool has_begun() const { return context_.has_value(); }
  bool has_ended() const { return has_ended_; }
  bool has_step() const;
  uint64_t read_bytes() const { return read_bytes_; }
  const OpenedCapture& file() const { return capture_; }

  // Reads one chunk, always for the same visitor. After the last, the file has its `timed_events`.
  void step(EventVisitor visit, GroupedChunk& chunk);

 private:
  void read_index();
  void read_definitions(const File& file, ChunkBuffer& chunk);
  void take_definition(const Record& record);
  bool has_track_of(uint32_t thread_id) const;
  void end_stream();

  OpenedCapture capture_;
  RunFacts& facts_;
  bool has_ended_ = false;
  bool waits_for_end_ = false;  // its first stream is changed in place

  std::optional<Definitions> definitions_;
  bool has_new_definitions_ = true;
  size_t definition_chunk_ = 0;  // where the next one is
  size_t definition_word_ = 0;
  std::unordered_map<uint64_t, size_t> defined_;  // the hash of each, by its kind and id

  std::optional<DecodeContext> context_;
  std::optional<StreamDecoder> decoder_;
  size_t ended_streams_ = 0;
  uint32_t first_stream_ = 0;
  size_t next_chunk_ = 0;  // of the stream that is being read
  uint64_t read_bytes_ = 0;
  uint64_t timed_events_ = 0;
};

}  // namespace shim::capture
