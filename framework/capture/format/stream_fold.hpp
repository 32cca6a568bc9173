// Folds the start of a stream into totals, and keeps what the rest needs of it: the open calls. A
// flight recorder does that to the chunks that it drops. It nests calls as StreamDecoder does, but
// in ticks, and works in a signal handler.
#pragma once

#include <string_view>

#include "capture/format/forms.hpp"
#include "capture/format/tally.hpp"
#include "capture/format/window_edges.hpp"

namespace shim::capture {

// The name ids of the attributes that shares add up.
struct ShareKeys {
  void note(uint32_t id, std::string_view name);

  uint32_t file = 0;
  uint32_t source = 0;
  uint32_t error = 0;
  uint32_t bytes = 0;
  uint32_t stream_bytes = 0;
  uint32_t mapped_bytes = 0;
};

// What the streams of one capture share.
struct FoldContext {
  ShareKeys keys;
  Tallies tallies;
  uint64_t dropped_events = 0;         // those that are in no totals
  MappedVector<uint32_t> open_counts;  // by function id, while a stream is being folded
  Forms forms;                         // of the chunk that is being folded

  WindowEdges edges;
  uint32_t latest_edge = 0;
  uint64_t followers = 0;  // a bit for each instance whose calls count only within windows

  uint64_t until_ticks = UINT64_MAX;
  double ticks_per_ns = 1;  // for holding device events against that
};

class StreamFold {
 public:
  // Returns the index of the first word that is not before `until_ticks`, or else their count.
  size_t add(FoldContext& context, const ChunkHeader& header, std::span<const uint64_t> words);

  // After the last `add`: folds the calls that had ended by `until_ticks`.
  void finish(FoldContext& context);

  // As records, from which `restore` or a StreamDecoder goes on.
  void write_state(Words& words) const;
  void restore(FoldContext& context, uint32_t instance, std::span<const uint64_t> state);

  void clear();

  uint32_t instance() const { return instance_; }
  uint64_t end_position() const { return end_position_; }  // of the latest chunk
  bool has_failed() const { return stack_.has_failed() || attributes_.has_failed(); }

 private:
  struct OpenCall : OpenCallRecord {
    uint32_t function_id;
    uint32_t first_attribute;
  };

  void enter(FoldContext& context);
  void leave();
  size_t add_words(std::span<const uint64_t> words);
  const uint64_t* add_leaves(const uint64_t* word, const uint64_t* last);
  const uint64_t* add_short_leaves(const uint64_t* word, const uint64_t* last, uint64_t limit);
  const uint64_t* add_formed_calls(const uint64_t* word, const uint64_t* end);
  const uint64_t* add_formed_leaves(const uint64_t* word, const uint64_t* last);
  bool add_other(std::span<const uint64_t> record);
  bool add_event(std::span<const uint64_t> record);
  bool end_call(std::span<const uint64_t> record);
  void switch_thread(uint32_t thread_id, const void* name);
  void open(uint32_t function_id, const OpenCallRecord& call);
  void close_ended(uint64_t ticks);
  void close_top(uint64_t cut_off_ticks);
  void close_all();
  void count(uint32_t function_id, uint64_t ticks, uint64_t self_ticks, uint64_t calls = 1);
  void add_share(const OpenCall& call, uint64_t self_ticks);
  Tally& tally();

  uint32_t instance_ = 0;
  uint32_t thread_id_ = 0;
  ThreadName thread_name_{};
  uint64_t ticks_ = 0;
  uint64_t end_position_ = 0;
  bool is_in_event_ = false;  // attributes are a dropped event's, and not the top call's
  MappedVector<OpenCall> stack_;
  Words attributes_;

  FoldContext* context_ = nullptr;
  Tally* tally_ = nullptr;
};

}  // namespace shim::capture
