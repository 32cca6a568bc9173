#include "capture/format/stream_fold.hpp"

#include <shim/attribute_sets.h>
#include <shim/events.h>
#include <shim/messages.h>
#include <shim/runtimes.h>
#include <shim/writer.h>

#include <algorithm>
#include <utility>

namespace shim::capture {
namespace {

constexpr uint64_t kShortTicks = 256;
constexpr ptrdiff_t kBlockWords = 32;

bool is_call_word(uint64_t word) { return code_of(word) - 1U < SHIM_MAX_FUNCTION_ID; }
uint64_t call_ticks(uint64_t call) { return length_of(call) - 1; }

// A call with no attributes and no children, as the next one follows its end.
bool is_leaf(const uint64_t* call) {
  return is_call_word(call[1]) && call_ticks(call[0]) <= gap_of(call[1]) &&
         code_of(call[0]) != SHIM_MAX_FUNCTION_ID;
}

// The sum of the gaps of a block of words, or 0 unless all are short leaves. The first is a call.
uint64_t gaps_of_short_leaves(const uint64_t* word) {
  constexpr size_t kWordsAhead = 256;  // the processor's own prefetching stops at each page
  using Pair [[gnu::vector_size(16)]] = uint64_t;
  Pair all_ticks{};
  Pair signs{};
  Pair codes{};
  Pair gaps{};
  for (ptrdiff_t index = 0; index < kBlockWords; index += 2) {
    __builtin_prefetch(word + index + kWordsAhead);
    Pair own{};
    Pair next{};
    std::memcpy(&own, word + index, sizeof own);
    std::memcpy(&next, word + index + 1, sizeof next);
    const Pair ticks = (own >> (16 + SHIM_CALL_TICK_BITS)) - 1;
    const Pair gap = next >> 16 & ((1U << SHIM_CALL_TICK_BITS) - 1);
    all_ticks |= ticks;
    signs |= gap - ticks;
    codes |= next;
    gaps += gap;
  }
  // Every other record's code has that bit. A zero has no ticks, unless it is the last.
  const bool are_calls = ((codes[0] | codes[1]) & 0x8000) == 0 && is_call_word(word[kBlockWords]);
  return are_calls && (all_ticks[0] | all_ticks[1]) < kShortTicks &&
                 (signs[0] | signs[1]) >> 63 == 0
             ? gaps[0] + gaps[1] + gap_of(word[0]) - gap_of(word[kBlockWords])
             : 0;
}

bool is_formed_leaf(const uint64_t* call) {
  return shim_is_formed(call[1]) && formed_length(call[0]) - 1 <= formed_gap(call[1]);
}

bool is_attribute(uint16_t code) {
  return code == SHIM_RECORD_SMALL_NUMBER || code == SHIM_RECORD_TEXT_ID ||
         code == SHIM_RECORD_NUMBER || code == SHIM_RECORD_TEXT || code == SHIM_RECORD_FLOW ||
         code == SHIM_RECORD_MESSAGE || code == SHIM_RECORD_STACK ||
         code == SHIM_RECORD_ATTRIBUTE_SET;
}

template <class Body>
bool read_body(std::span<const uint64_t> record, Body& body) {
  const bool is_whole = record.size_bytes() > sizeof body;
  if (is_whole) {
    std::memcpy(&body, &record[1], sizeof body);
  }
  return is_whole;
}

// Returns whether it is of any weight to a share.
bool add_to_share(const ShareKeys& keys, std::span<const uint64_t> record, shim_share_record& own) {
  const uint16_t code = code_of(record[0]);
  if (shim_message message{};
      code == SHIM_RECORD_MESSAGE &&
      shim_unpack_message(b_of(record[0]), record.data() + 1, record.size() - 1, &message)) {
    if (shim_is_awaited(&message)) {
      return false;
    }
    shim_event call{};
    call.messages = &message;
    call.message_count = 1;
    own.bytes += shim_message_bytes(&call);
    own.calls_with_bytes |= shim_any_has_bytes(&message, 1) ? 1U : 0U;
    return true;
  }
  const bool is_short = code < SHIM_FIRST_RECORD_WITH_BODY;
  const uint32_t key = is_short ? code_of(record[0] >> 16) : b_of(record[0]);
  const uint64_t value = is_short ? b_of(record[0]) : record.back();
  if (key == 0 || code == SHIM_RECORD_FLOW) {
    return false;
  }
  if (key == keys.file || key == keys.source) {
    (key == keys.file ? own.file_id : own.source_id) =
        code == SHIM_RECORD_TEXT_ID ? b_of(record[0]) : 0;
  } else if (key == keys.error) {
    own.errors = 1;
  } else if (key == keys.bytes) {
    own.bytes += value;
    own.calls_with_bytes = 1;
  } else if (key == keys.stream_bytes || key == keys.mapped_bytes) {
    (key == keys.stream_bytes ? own.stream_bytes : own.mapped_bytes) = value;
  } else {
    return false;
  }
  return true;
}

}  // namespace

void ShareKeys::note(uint32_t id, std::string_view name) {
  for (const auto& [key, member] : {std::pair("file", &file),
                                    {"from_file", &source},
                                    {"error", &error},
                                    {"bytes", &bytes},
                                    {"stream_bytes", &stream_bytes},
                                    {"mapped_bytes", &mapped_bytes}}) {
    *member = name == key ? id : *member;
  }
}

void StreamFold::enter(FoldContext& context) {
  context_ = &context;
  tally_ = nullptr;
  for (const OpenCall& call : stack_) {
    ++context.open_counts[call.function_id];
  }
}

void StreamFold::leave() {
  for (const OpenCall& call : stack_) {
    --context_->open_counts[call.function_id];
  }
}

size_t StreamFold::add(FoldContext& context, const ChunkHeader& header,
                       std::span<const uint64_t> words) {
  enter(context);
  instance_ = header.instance;
  if ((header.flags & kAfterLostEnd) != 0) {
    close_all();
  }
  switch_thread(header.thread_id, header.thread_name.data());
  ticks_ = header.base_ticks;
  context.forms.clear();
  end_position_ = header.first_position + words.size();
  const size_t count = add_words(words);
  leave();
  return count;
}

void StreamFold::restore(FoldContext& context, uint32_t instance, std::span<const uint64_t> state) {
  enter(context);
  instance_ = instance;
  add_words(state);
  leave();
}

void StreamFold::finish(FoldContext& context) {
  enter(context);
  while (!stack_.empty() && stack_.back().end_ticks < context.until_ticks) {
    close_top(0);
  }
  leave();
}

void StreamFold::clear() {
  stack_.shrink(0);
  attributes_.shrink(0);
  is_in_event_ = false;
}

static uint64_t end_of_call(uint64_t call, uint64_t start) {
  const uint64_t ticks = call_ticks(call);
  return ticks == kNotEnded ? kNotEnded : start + ticks;
}

size_t StreamFold::add_words(std::span<const uint64_t> words) {
  const uint64_t* word = words.data();
  const uint64_t* const end = word + words.size();
  while (word != end && *word != 0) {
    const bool is_wide = code_of(*word) == SHIM_RECORD_WIDE_ID && word + 1 != end;
    if (const uint64_t* call = is_wide ? word + 1 : word; is_call_word(*call)) {
      const uint64_t start = ticks_ + gap_of(*call);
      if (start >= context_->until_ticks) {
        return static_cast<size_t>(word - words.data());
      }
      close_ended(ticks_ = start);
      if (call + 1 != end && is_leaf(call)) {
        word = add_leaves(call, end - 1);
        continue;
      }
      open(is_wide ? b_of(*word) : code_of(*call),
           {end_position_ - static_cast<uint64_t>(end - call), start, end_of_call(*call, start), 0,
            0});
      word = call + 1;
      continue;
    }
    if (shim_is_formed(*word)) {
      if (ticks_ + formed_gap(*word) >= context_->until_ticks) {
        return static_cast<size_t>(word - words.data());
      }
      word = add_formed_calls(word, end);
      continue;
    }
    std::span rest(word, end);
    if (!add_other(take_record(rest))) {
      return static_cast<size_t>(word - words.data());
    }
    word = rest.data();
  }
  return words.size();
}

inline Tally& StreamFold::tally() {
  if (SHIM_UNLIKELY(tally_ == nullptr)) {
    tally_ = &context_->tallies.of(instance_, thread_id_, thread_name_);
  }
  return *tally_;
}

[[gnu::always_inline]] inline void StreamFold::count(uint32_t function_id, uint64_t ticks,
                                                     uint64_t self_ticks, uint64_t calls) {
  Tally& own = tally();
  Tally::Row* row = own.row(function_id);
  if (SHIM_UNLIKELY(row == nullptr)) {
    return;
  }
  const MappedVector<uint32_t>& open_counts = context_->open_counts;
  const bool is_recursive = function_id < open_counts.size() && open_counts[function_id] != 0;
  shim_sums_record& sums = row->sums;
  sums.entered += calls;
  sums.total_ticks += is_recursive ? 0 : ticks * calls;
  sums.self_ticks += self_ticks * calls;
  if (SHIM_UNLIKELY(ticks < sums.min_ticks || ticks > sums.max_ticks)) {
    sums.min_ticks = std::min(sums.min_ticks, ticks);
    sums.max_ticks = std::max(sums.max_ticks, ticks);
  }
  own.count(*row, shim_bucket_of(ticks, SHIM_TOTALS_BITS), calls);
}

// Most calls are these, so they bypass the stack. The first begins at `ticks_`.
const uint64_t* StreamFold::add_leaves(const uint64_t* word, const uint64_t* last) {
  constexpr uint32_t kShortestRun = 64;
  const uint64_t limit =
      std::min(context_->until_ticks, stack_.empty() ? kNotEnded : stack_.back().end_ticks);
  uint64_t sum = 0;
  uint64_t start = ticks_;
  for (uint32_t run = 0;; start += gap_of(*word)) {
    const uint64_t ticks = call_ticks(*word);
    count(code_of(*word), ticks, ticks);
    sum += ticks;
    ++word;
    if (run = ticks < kShortTicks ? run + 1 : 0; run == kShortestRun) {
      ticks_ = start;
      word = add_short_leaves(word, last, limit);
      start = ticks_;
      run = 0;
    }
    if (word == last || !is_leaf(word) || start + gap_of(*word) >= limit) {
      break;
    }
  }
  ticks_ = start;
  if (!stack_.empty()) {
    stack_.back().children_ticks += sum;
  }
  return word;
}

// Those of a few functions, as in an inner loop, are first counted by their ticks.
[[gnu::noinline]] const uint64_t* StreamFold::add_short_leaves(const uint64_t* word,
                                                               const uint64_t* last,
                                                               uint64_t limit) {
  constexpr size_t kPlaces = 8;
  // Neighbours mostly take as long, and would wait for each other at one counter.
  using Counts = std::array<std::array<uint16_t, 2>, kShortTicks>;
  std::array<Counts, kPlaces> counts;  // NOLINT(*-member-init): each is zeroed when it is taken
  std::array<uint16_t, kPlaces> owners{};
  const auto count_apart = [this](uint64_t call) __attribute__((noinline)) {
    count(code_of(call), call_ticks(call), call_ticks(call));
    return call_ticks(call);
  };
  last = word + std::min<ptrdiff_t>(last - word, UINT16_MAX);
  uint64_t sum = 0;
  uint64_t start = ticks_;
  for (; last - word >= kBlockWords; word += kBlockWords) {
    const uint64_t gaps = gaps_of_short_leaves(word);
    if (gaps == 0 || start + gaps >= limit) {
      break;
    }
    start += gaps;
#pragma GCC unroll 32
    for (ptrdiff_t index = 0; index < kBlockWords; ++index) {
      const uint16_t function_id = code_of(word[index]);
      const size_t place = function_id % kPlaces;
      if (SHIM_UNLIKELY(owners[place] != function_id)) {
        if (owners[place] != 0) {
          sum += count_apart(word[index]);
          continue;
        }
        owners[place] = function_id;
        counts[place] = {};
      }
      ++counts[place][call_ticks(word[index])][static_cast<size_t>(index + index / 2) % 2];
    }
  }
  ticks_ = start;
  for (size_t place = 0; place < kPlaces; ++place) {
    for (uint64_t ticks = 0; owners[place] != 0 && ticks < kShortTicks; ++ticks) {
      if (const uint64_t calls = uint64_t{counts[place][ticks][0]} + counts[place][ticks][1]) {
        count(owners[place], ticks, ticks, calls);
        sum += ticks * calls;
      }
    }
  }
  if (!stack_.empty()) {
    stack_.back().children_ticks += sum;
  }
  return word;
}

// Takes at least one, which must be before `until_ticks`.
const uint64_t* StreamFold::add_formed_calls(const uint64_t* word, const uint64_t* end) {
  close_ended(ticks_ += formed_gap(*word));
  if (word + 1 != end && is_formed_leaf(word)) {
    return add_formed_leaves(word, end - 1);
  }
  const uint64_t length = formed_length(*word);
  open(context_->forms.of(*word).function_id,
       {end_position_ - static_cast<uint64_t>(end - word), ticks_,
        length == 0 ? kNotEnded : ticks_ + length - 1, 0, 0});
  context_->forms.for_each_attribute(*word,
                                     [this](uint64_t record) { attributes_.push_back(record); });
  return word + 1;
}

// As add_leaves. What they add to shares is first summed for each form.
[[gnu::noinline]] const uint64_t* StreamFold::add_formed_leaves(const uint64_t* word,
                                                                const uint64_t* last) {
  struct Sum {
    uint64_t calls;
    uint64_t ticks;
    uint64_t count;
    uint64_t word;
  };
  constexpr size_t kPlaces = 8;
  std::array<Sum, kPlaces> sums{};
  const Forms& forms = context_->forms;
  const auto add_up = [&](Sum& sum) {
    shim_share_record own{0, 0, sum.calls, sum.ticks, 0, 0, 0, 0, 0};
    bool has_share = false;
    forms.for_each_attribute(sum.word, [&](uint64_t record) {
      const std::array<uint64_t, 2> count{
          shim_short_record(SHIM_RECORD_NUMBER, 1, code_of(record >> 16)), sum.count};
      has_share |= add_to_share(
          context_->keys,
          code_of(record) == SHIM_RECORD_TEXT_ID ? std::span<const uint64_t>(&record, 1) : count,
          own);
    });
    own.calls_with_bytes *= sum.calls;
    if (has_share) {
      tally().add_share(forms.of(sum.word).function_id, own);
    }
    if (!stack_.empty()) {
      stack_.back().children_ticks += sum.ticks;
    }
    sum = {};
  };
  const uint64_t limit =
      std::min(context_->until_ticks, stack_.empty() ? kNotEnded : stack_.back().end_ticks);
  for (uint64_t start = ticks_;; start += formed_gap(*word)) {
    Sum& sum = sums[*word % kPlaces];
    if (sum.calls != 0 &&
        (code_of(sum.word) != code_of(*word) ||
         (formed_count(sum.word) == SHIM_NO_COUNT) != (formed_count(*word) == SHIM_NO_COUNT))) {
      add_up(sum);
    }
    const uint64_t ticks = formed_length(*word) - 1;
    count(forms.of(*word).function_id, ticks, ticks);
    sum = {sum.calls + 1, sum.ticks + ticks, sum.count + formed_count(*word), *word};
    ++word;
    if (word == last || !is_formed_leaf(word) || start + formed_gap(*word) >= limit) {
      ticks_ = start;
      break;
    }
  }
  for (Sum& sum : sums) {
    if (sum.calls != 0) {
      add_up(sum);
    }
  }
  return word;
}

inline void StreamFold::open(uint32_t function_id, const OpenCallRecord& call) {
  if (stack_.size() == SHIM_MAX_DEPTH) {
    close_top(call.start_ticks);
  }
  function_id &= SHIM_MAX_WIDE_FUNCTION_ID;
  if (context_->open_counts.reach(function_id + 1) && stack_.extend(1) != nullptr) {
    stack_.back() = {call, function_id, static_cast<uint32_t>(attributes_.size())};
    ++context_->open_counts[function_id];
  }
}

inline void StreamFold::close_ended(uint64_t ticks) {
  is_in_event_ = false;
  while (!stack_.empty() && (stack_.back().end_ticks <= ticks || stack_.back().flags != 0)) {
    close_top(ticks);
  }
}

void StreamFold::close_all() {
  while (!stack_.empty()) {
    close_top(ticks_);
  }
}

void StreamFold::close_top(uint64_t cut_off_ticks) {
  const OpenCall& call = stack_.back();
  stack_.shrink(stack_.size() - 1);
  --context_->open_counts[call.function_id];
  const bool has_ended = call.end_ticks != kNotEnded;
  const uint64_t end_ticks = std::max(has_ended ? call.end_ticks : cut_off_ticks, call.start_ticks);
  uint64_t ticks = end_ticks - call.start_ticks;
  if (instance_ < 64 && (context_->followers >> instance_ & 1) != 0) {
    ticks -= context_->edges.gap_ticks(context_->latest_edge, call.start_ticks, end_ticks);
  }
  if (!stack_.empty()) {
    stack_.back().children_ticks += ticks;
  }
  if (has_ended && (call.flags & OpenCallRecord::kAbandoned) == 0) {
    const uint64_t self_ticks = ticks - std::min(call.children_ticks, ticks);
    count(call.function_id, ticks, self_ticks);
    if (attributes_.size() != call.first_attribute) {
      add_share(call, self_ticks);
    }
  } else if (Tally::Row* row = tally().row(call.function_id)) {
    ++row->sums.entered;
  }
  attributes_.shrink(call.first_attribute);
}

void StreamFold::add_share(const OpenCall& call, uint64_t self_ticks) {
  shim_share_record own{0, 0, 1, self_ticks, 0, 0, 0, 0, 0};
  bool has_share = false;
  for (std::span<const uint64_t> rest(&attributes_[call.first_attribute], attributes_.end());
       !rest.empty();) {
    has_share |= add_to_share(context_->keys, take_record(rest), own);
  }
  if (has_share) {
    tally().add_share(call.function_id, own);
  }
}

void StreamFold::switch_thread(uint32_t thread_id, const void* name) {
  if (thread_id != thread_id_) {
    close_all();
  }
  thread_id_ = thread_id;
  std::memcpy(thread_name_.data(), name, sizeof thread_name_);
  tally_ = nullptr;
}

// These return false, and do nothing, for a record that is not before `until_ticks`.
bool StreamFold::add_other(std::span<const uint64_t> record) {
  const uint16_t code = code_of(record[0]);
  if (is_attribute(code)) {
    if (!is_in_event_ && !stack_.empty() && record.size() == words_of(record[0])) {
      attributes_.append(record.data(), record.size());
    }
    return true;
  }
  if (code == SHIM_RECORD_FORM && record.size() > 1) {
    context_->forms.define(b_of(record[0]), record[1]);
    return true;
  }
  if (code == SHIM_RECORD_END && record.size() > 2) {
    return end_call(record);
  }
  if (code == SHIM_RECORD_EVENT || code == SHIM_RECORD_DEVICE) {
    return add_event(record);
  }
  if (code == SHIM_RECORD_SUMMED && record.size() > 1 && !stack_.empty()) {
    stack_.back().children_ticks += record[1];
    return true;
  }
  close_ended(0);
  if (OpenCallRecord call{}; code == kOpenCall && read_body(record, call)) {
    open(b_of(record[0]), call);
  } else if (code == SHIM_RECORD_TIME && record.size() > 1) {
    ticks_ = record[1];
  } else if (code == SHIM_RECORD_THREAD && record.size() > 2) {
    switch_thread(b_of(record[0]), &record[1]);
  }
  return true;
}

bool StreamFold::end_call(std::span<const uint64_t> record) {
  const uint64_t position = record[1];
  const uint64_t end_ticks = record[2];
  if (end_ticks >= context_->until_ticks) {
    return false;
  }
  close_ended(0);
  if (std::ranges::binary_search(stack_, position, {}, &OpenCallRecord::position)) {
    while (stack_.back().position != position) {
      close_top(end_ticks);
    }
    stack_.back().end_ticks = end_ticks;
    stack_.back().flags = OpenCallRecord::kHasEndRecord;
    if ((b_of(record[0]) & SHIM_END_UNFINISHED) != 0) {
      stack_.back().flags |= OpenCallRecord::kAbandoned;
    }
  }
  return true;
}

bool StreamFold::add_event(std::span<const uint64_t> record) {
  shim_event_record event{};
  shim_device_record work{};
  const bool is_whole =
      code_of(record[0]) == SHIM_RECORD_EVENT ? read_body(record, event) : read_body(record, work);
  const double work_end = static_cast<double>(work.base_ticks) +
                          context_->ticks_per_ns * (static_cast<double>(work.offset_ns) +
                                                    static_cast<double>(work.duration_ns));
  if (std::max(event.start_ticks, event.end_ticks) >= context_->until_ticks ||
      work_end >= static_cast<double>(context_->until_ticks)) {
    return false;
  }
  close_ended(0);
  is_in_event_ = true;
  // A function's span counts as a call that is no other's child.
  if (event.type == SHIM_EVENT_SPAN && b_of(record[0]) >= SHIM_NAME_OF_FUNCTION) {
    const uint64_t ticks = std::max(event.end_ticks, event.start_ticks) - event.start_ticks;
    count(b_of(record[0]) - SHIM_NAME_OF_FUNCTION, ticks, ticks);
  } else if (is_whole) {
    ++context_->dropped_events;
  }
  return true;
}

void StreamFold::write_state(Words& words) const {
  add_record(words, SHIM_RECORD_THREAD, thread_id_, thread_name_.data(), sizeof thread_name_);
  add_record(words, SHIM_RECORD_TIME, 0, &ticks_, sizeof ticks_);
  for (const OpenCall& call : stack_) {
    add_record(words, kOpenCall, call.function_id, static_cast<const OpenCallRecord*>(&call),
               sizeof(OpenCallRecord));
    const size_t end = &call == &stack_.back() ? attributes_.size() : (&call)[1].first_attribute;
    words.append(attributes_.data() + call.first_attribute, end - call.first_attribute);
  }
  if (is_in_event_) {
    words.push_back(SHIM_RECORD_EVENT);
  }
}

}  // namespace shim::capture
