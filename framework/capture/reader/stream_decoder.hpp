// From the records of one stream to events, in memory that depends only on the depth of calls.
#pragma once

#include <algorithm>
#include <optional>

#include "capture/format/forms.hpp"
#include "capture/reader/call_groups.hpp"
#include "capture/reader/definitions.hpp"

namespace shim::capture {

struct DecodeContext {
  const ClockFit& clock;
  Definitions& definitions;
  EventTables& tables;
  StackTable& stacks;
  const shim_process* process;
  int64_t last_seen_ns;  // where calls that never ended are cut off
  EventVisitor visit;
};

class StreamDecoder {
 public:
  explicit StreamDecoder(const DecodeContext& context) : context_(context) {}

  // Both return false once the visitor has asked to stop.
  bool decode(const GroupedChunk& chunk);
  bool finish();

  // Before those, for a stream whose start is folded: takes the records of its state, and how many
  // words of the first chunk they stand for.
  void resume(uint32_t instance, std::span<const uint64_t> state, size_t folded_words);

  uint64_t timed_events() const { return timed_events_; }

  // Whether the chunks so far are not as a writer leaves them.
  bool looks_damaged() const { return looks_damaged_; }

 private:
  static constexpr int64_t kStillOpen = INT64_MAX;

  // A sound capture never passes it; it bounds what a damaged one can cost.
  static constexpr size_t kDeepestStack = SHIM_MAX_DEPTH;

  // Keeps the sums and differences of a damaged capture's times from overflowing.
  static constexpr int64_t kLatestNs = int64_t{1} << 60;

  static int64_t bounded(int64_t time_ns) { return std::clamp<int64_t>(time_ns, 0, kLatestNs); }

  // Places in the stacks of what belongs to open calls and to the pending event.
  struct Extras {
    uint32_t attribute;
    uint32_t flow;
    uint32_t message;
  };

  struct OpenCall {
    Definitions::Function* function;
    uint64_t position;
    int64_t start_ns;
    int64_t end_ns;
    int64_t children_ns;
    Extras first_extra;
    uint32_t flags;
    const shim_frame* stack = nullptr;
  };

  struct GroupEvent {
    shim_event event;
    shim_group group;
    std::array<shim_attribute, 2> attributes;
  };

  // These three return the words that are left. The first stops when those are no more than `left`.
  std::span<const uint64_t> decode_words(std::span<const uint64_t> words, size_t left);
  std::span<const uint64_t> offer_stretch(std::span<const uint64_t> words, const CallGroups& all,
                                          const CallGroups::Stretch& stretch);
  std::span<const uint64_t> emit_plain_calls(std::span<const uint64_t> words);
  bool may_group(const CallGroups::Stretch& stretch, int64_t start_ns);
  void describe_group(const CallGroups::Group& found, std::span<const shim_bucket> buckets,
                      GroupEvent& into);
  void begin_call(uint32_t function_id, uint64_t word, uint64_t position);
  void begin_formed_call(uint64_t word, uint64_t position);
  void push_call(uint32_t function_id, uint64_t position, int64_t start_ns, int64_t end_ns);
  void reopen_call(const Record& record);
  void end_call(const Record& record);
  void decode_record(const Record& record);
  void decode_standing_record(const Record& record);
  void add_attribute(uint32_t key_id, const char* text, int64_t number);
  shim_attribute& attribute_of(const char* key);  // of the pending event, or else the top call
  void add_attribute_set(uint32_t id);
  void add_stack(const Record& record);
  void add_flow(const Record& record);
  void add_message(const Record& record);
  void begin_event(uint16_t type, uint16_t kind, double value);
  void begin_host_event(const Record& record);
  void add_traits_of_call();
  void begin_device_event(const Record& record);
  const shim_name* copied_name(CopiedName stored, uint16_t kind);
  void set_copied_callers(const Record& record);
  void begin_copied_event(const Record& record);
  const shim_track* lane_or_unknown(uint32_t lane_id) const;
  Extras next_extras() const {
    return {static_cast<uint32_t>(attributes_.size()), static_cast<uint32_t>(flows_.size()),
            static_cast<uint32_t>(messages_.size())};
  }
  void emit_totals(const Record& record);
  void emit_totals(uint32_t function_id, const shim_sums_record& stored,
                   std::span<const uint64_t> cells);
  void emit_sums();
  void emit_share(const Record& record);
  void check_sequence(const ChunkBuffer& chunk);
  void switch_thread(uint32_t thread_id, std::string_view name);
  void emit_pending();
  void emit_top(int64_t cut_off_ns);
  void emit_all(int64_t cut_off_ns);
  void emit(shim_event& event, Extras first);

  const DecodeContext& context_;
  EventVisitor visit_ = context_.visit;
  const char* recorder_ = "?";
  const shim_track* track_ = nullptr;
  uint64_t ticks_ = 0;
  int64_t latest_end_ns_ = 0;
  uint64_t timed_events_ = 0;
  std::vector<OpenCall> stack_;
  std::vector<shim_caller> callers_;  // the same calls, as events show them
  shim_event call_event_{};           // kept, since clearing one for each call is slow
  std::vector<GroupEvent> group_events_;
  std::vector<const shim_event*> offered_;
  std::vector<shim_caller> copied_callers_;
  std::vector<shim_bucket> copied_buckets_;
  shim_totals copied_totals_{};
  std::vector<shim_attribute> attributes_;
  std::vector<shim_flow> flows_;
  std::vector<shim_message> messages_;
  const char* message_name_ = context_.tables.intern("message");
  std::unordered_map<uint32_t, const shim_name*> device_names_;  // by text id
  // Threads would wait for each other if they asked the tables for each event.
  std::map<std::tuple<uint32_t, uint32_t, uint16_t>, const shim_name*> copied_names_;

  // What has ended but may still get attributes: the top call, or `event_`.
  enum class Pending { kNothing, kCall, kEvent } pending_ = Pending::kNothing;
  shim_event event_{};
  Extras event_first_extra_{};
  bool is_copy_ = false;  // its flows have the ids that they had in their run
  bool is_wanted_ = true;

  Forms forms_;
  Tally sums_;
  std::optional<size_t> folded_words_;

  uint64_t end_position_ = 0;  // of the latest chunk, as is the next
  size_t unused_words_ = 0;
  bool looks_damaged_ = false;
};

}  // namespace shim::capture
