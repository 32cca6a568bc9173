// Decodes a stream of events piece by piece while it is written. Unlike a reader of finished
// streams, it gives out a call's time as that passes, and may begin anywhere.
#pragma once

#include <unordered_map>

#include "capture/format/stream_fold.hpp"
#include "capture/live/frame.hpp"

namespace shim::live {

// What the streams of one capture add to. No function's entry is ever removed.
struct Sums {
  using Key = std::pair<uint32_t, uint16_t>;  // a function's id, and the instance that records it
  using Entry = std::pair<const Key, Figures>;

  capture::ShareKeys keys;
  uint32_t sample_name = 0;
  std::map<Key, Figures> functions;
  std::map<std::vector<uint64_t>, double> stacks;
};

enum class Halt {
  kEnd,      // at a zero
  kLater,    // at what is not to be taken yet
  kNeedMore  // at the end of the words, or at a record that goes on past it
};

class CallFollower {
 public:
  struct Call {
    uint64_t position;
    uint64_t start_ticks;
    uint64_t end_ticks;
    Sums::Entry* function;
    bool counts_bytes = false;  // its word is formed, and its count is of those
  };

  struct Detail {
    uint64_t position = 0;  // of its call
    uint32_t text_id = 0;
    std::string text{};
    std::vector<shim_message> awaited{};
  };

  explicit CallFollower(Sums& sums) : sums_(sums) {}

  void begin_chunk(const capture::ChunkHeader& header);

  // Takes from `words`, which begin at `position`, what happened before `until_ticks`.
  Halt add(std::span<const uint64_t>& words, uint64_t position, uint64_t until_ticks,
           bool may_change);

  // Gives the open calls from `position` on the durations that they have got in place.
  void complete(uint64_t position, const std::function<uint64_t(uint64_t)>& word_at);

  void pass_to(uint64_t ticks);

  // Only as far as the end of the last call that had ended by then.
  void close_ended(uint64_t ticks);

  // After words that were not read, in which the open calls may have ended.
  void forget();

  // Goes on from a stream's state in a ring's log.
  void restore(uint16_t instance, std::span<const uint64_t> state);

  uint32_t thread_id() const { return thread_id_; }
  const capture::ThreadName& thread_name() const { return thread_name_; }
  const std::vector<Call>& open_calls() const { return stack_; }
  const Detail* detail(size_t depth) const;

 private:
  Sums::Entry& function(uint32_t id);
  void open(uint32_t id, uint64_t position, uint64_t start_ticks, uint64_t end_ticks);
  bool add_call(uint32_t id, uint64_t word, uint64_t position);
  bool add_formed_call(uint64_t word, uint64_t position);
  void charge(uint64_t ticks);
  bool add_other(std::span<const uint64_t> record);
  bool add_event(std::span<const uint64_t> record);
  bool end_call(std::span<const uint64_t> record);
  void add_attribute(std::span<const uint64_t> record);
  void add_message(const shim_message& message);
  std::optional<Halt> peek_at_awaited(std::span<const uint64_t> words);
  Detail* open_detail();
  void switch_thread(uint32_t id, const void* name);

  Sums& sums_;
  std::array<Sums::Entry*, 64> recent_{};
  uint16_t instance_ = 0;
  uint32_t thread_id_ = 0;
  capture::ThreadName thread_name_{};
  uint64_t ticks_ = 0;  // what the next gap counts from
  uint64_t charged_ticks_ = 0;
  uint64_t until_ticks_ = 0;
  capture::Forms forms_;
  std::vector<Call> stack_;
  std::vector<Detail> details_;  // by depth

  // What the next attributes belong to.
  Figures* subject_ = nullptr;
  bool is_subject_open_ = false;
  double sample_ns_ = 0;
};

// The string in a record's body.
std::string_view text_in(std::span<const uint64_t> record);

}  // namespace shim::live
