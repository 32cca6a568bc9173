#include "capture/reader/stream_decoder.hpp"

#include <shim/attribute_sets.h>
#include <shim/messages.h>
#include <shim/traits.h>

#include <algorithm>
#include <array>
#include <utility>

#include "capture/format/forms.hpp"
#include "capture/reader/capture_copy.hpp"

namespace shim::capture {
namespace {

constexpr size_t kMostRepeats = 512;

// Whether it begins with a call that has no details and no children: the next call follows its end.
bool begins_with_plain_call(std::span<const uint64_t> words) {
  return words.size() >= 2 && is_call(words[0]) && is_call(words[1]) && words[1] != 0 &&
         length_of(words[0]) - 1 <= gap_of(words[1]);
}

// The calls at the start of `words` that end before another call of the same function begins.
[[gnu::noinline]] size_t read_repeats(std::span<const uint64_t> words, const ClockFit clock,
                                      uint64_t& ticks, std::span<shim_repeat> repeats) {
  const size_t most = std::min(words.size() - 1, repeats.size());
  const uint16_t id = code_of(words.front());
  uint64_t start_ticks = ticks;
  uint64_t gap = gap_of(words.front());
  size_t count = 0;
  for (; count < most; ++count) {
    const uint64_t duration = length_of(words[count]) - 1;
    const uint64_t next_gap = gap_of(words[count + 1]);
    if (code_of(words[count + 1]) != id || duration > next_gap) {
      break;
    }
    start_ticks += std::exchange(gap, next_gap);
    const int64_t start_ns = clock.time_ns(start_ticks);
    repeats[count] = {start_ns, clock.time_ns(start_ticks + duration) - start_ns};
  }
  ticks = start_ticks;
  return count;
}

}  // namespace

// A writer leaves a chunk only for a record that does not fit, and a call needs little room.
void StreamDecoder::check_sequence(const ChunkBuffer& chunk) {
  constexpr size_t kMostUnusedWords = 64;
  const uint64_t position = chunk.header().first_position;  // 0 in a copy
  const uint64_t first = chunk.words().empty() ? 0 : chunk.words().front();
  constexpr std::array<uint16_t, 4> kOfCalls{SHIM_RECORD_FORM, SHIM_RECORD_TIME,
                                             SHIM_RECORD_WIDE_ID, SHIM_RECORD_END};
  const bool begins_with_call =
      first != 0 && (is_call(first) || std::ranges::count(kOfCalls, code_of(first)) != 0);
  if (end_position_ != 0 && position != 0) {
    looks_damaged_ |=
        position != end_position_ || (begins_with_call && unused_words_ > kMostUnusedWords);
  }
  end_position_ = position + chunk.words().size();
}

bool StreamDecoder::decode(const GroupedChunk& chunk) {
  check_sequence(chunk.buffer);
  const ChunkHeader& header = chunk.buffer.header();
  std::span words = chunk.buffer.words();
  forms_.clear();
  if (const std::optional<size_t> folded = std::exchange(folded_words_, std::nullopt)) {
    forms_.define_all(words.first(std::min(*folded, words.size())));
    words = words.subspan(std::min(*folded, words.size()));
  } else {
    recorder_ = context_.definitions.instance(header.instance);
    if ((header.flags & kAfterLostEnd) != 0) {
      emit_all(latest_end_ns_);
    }
    switch_thread(header.thread_id, text_of(header.thread_name));
    ticks_ = header.base_ticks;
  }
  for (const CallGroups::Stretch& stretch : chunk.groups.stretches()) {
    const size_t left = chunk.buffer.words().size() - stretch.first_word;
    words = decode_words(words, left);
    words = words.size() == left ? offer_stretch(words, chunk.groups, stretch) : words;
  }
  words = decode_words(words, 0);
  unused_words_ = words.size();
  looks_damaged_ |= is_wanted_ && ChunkBuffer::has_hole(words);
  return is_wanted_;
}

std::span<const uint64_t> StreamDecoder::decode_words(std::span<const uint64_t> words,
                                                      size_t left) {
  while (is_wanted_ && words.size() > left && words.front() != 0) {
    if (stack_.empty() && begins_with_plain_call(words)) {
      const size_t beyond = left - std::min<size_t>(left, 1);  // it only looks at its last word
      words = words.last(emit_plain_calls(words.first(words.size() - beyond)).size() + beyond);
    } else if (is_call(words.front())) {
      begin_call(code_of(words.front()), words.front(), end_position_ - words.size());
      if (begins_with_plain_call(words)) {
        emit_top(0);  // now, so that an empty stack lets the next one take the short way
      }
      words = words.subspan(1);
    } else if (shim_is_formed(words.front())) {
      begin_formed_call(words.front(), end_position_ - words.size());
      words = words.subspan(1);
    } else if (begins_with_wide_call(words)) {
      begin_call(static_cast<uint32_t>(words[0] >> 32), words[1], end_position_ - words.size() + 1);
      words = words.subspan(2);
    } else {
      decode_record(Record::take(words));
    }
  }
  return words;
}

void StreamDecoder::resume(uint32_t instance, std::span<const uint64_t> state,
                           size_t folded_words) {
  recorder_ = context_.definitions.instance(instance);
  folded_words_ = folded_words;
  while (!state.empty()) {
    decode_record(Record::take(state));
  }
}

bool StreamDecoder::finish() {
  emit_all(context_.last_seen_ns);
  return is_wanted_;
}

// Large captures consist of these, so they bypass the stack, and share one event.
std::span<const uint64_t> StreamDecoder::emit_plain_calls(std::span<const uint64_t> words) {
  emit_pending();
  const ClockFit clock = context_.clock;
  const EventVisitor visit = visit_;
  std::array<shim_repeat, kMostRepeats> repeats;
  shim_event event{};
  event.size = sizeof event;
  event.type = SHIM_EVENT_CALL;
  event.track = track_;
  event.repeats = repeats.data();
  const size_t words_before = words.size();
  // In locals, which the stores below cannot change.
  uint64_t ticks = ticks_;
  int64_t end_ns = latest_end_ns_;
  while (is_wanted_ && begins_with_plain_call(words)) {
    const uint64_t word = words.front();
    words = words.subspan(1);
    const Definitions::Function& function = context_.definitions.function(code_of(word));
    event.kind = function.kind;
    event.name = function.name;
    ticks += gap_of(word);
    const int64_t clock_end_ns = clock.time_ns(ticks + length_of(word) - 1);
    event.start_ns = std::max(bounded(clock.time_ns(ticks)), end_ns);
    end_ns = std::max(bounded(clock_end_ns), event.start_ns);
    event.self_ns = event.duration_ns = end_ns - event.start_ns;
    event.repeat_count = 0;
    // If this call's end needed no mending, neither do the times that follow it closely.
    if (code_of(words.front()) == code_of(word) && visit.takes_repeats && end_ns == clock_end_ns &&
        clock.is_steady(ticks, (kMostRepeats + 1) << SHIM_CALL_TICK_BITS)) {
      event.repeat_count = read_repeats(words, clock, ticks, repeats);
      words = words.subspan(event.repeat_count);
      end_ns = clock.time_ns(ticks + length_of(words.data()[-1]) - 1);
    }
    is_wanted_ = visit(event);
  }
  ticks_ = ticks;
  latest_end_ns_ = end_ns;
  timed_events_ += words_before - words.size();
  return words;
}

[[gnu::always_inline]] inline void StreamDecoder::push_call(uint32_t function_id, uint64_t position,
                                                            int64_t start_ns, int64_t end_ns) {
  Definitions::Function& function = context_.definitions.function(function_id);
  // Field by field, here and below: copying a struct that was just put together stalls the CPU.
  OpenCall& call = stack_.emplace_back();
  call.function = &function;
  call.position = position;
  call.start_ns = start_ns;
  call.end_ns = end_ns;
  call.first_extra = next_extras();
  call.flags = function.open_calls++ > 0 ? uint32_t{SHIM_EVENT_RECURSIVE} : 0;
  shim_caller& caller = callers_.emplace_back();
  caller.name = function.name;
  caller.start_ns = start_ns;
}

void StreamDecoder::begin_call(uint32_t function_id, uint64_t word, uint64_t position) {
  emit_pending();
  ticks_ += gap_of(word);
  int64_t start_ns = bounded(context_.clock.time_ns(ticks_));
  while (!stack_.empty() && (stack_.back().end_ns <= start_ns || stack_.size() == kDeepestStack ||
                             stack_.back().position >= position)) {
    emit_top(start_ns);
  }
  // Counters of different cores may disagree by a little; calls must nest all the same.
  start_ns = std::max({start_ns, latest_end_ns_, stack_.empty() ? 0 : stack_.back().start_ns});
  int64_t end_ns = kStillOpen;
  if (const uint64_t length = length_of(word); length != 0) {
    end_ns = std::min(bounded(context_.clock.time_ns(ticks_ + length - 1)),
                      stack_.empty() ? kStillOpen : stack_.back().end_ns);
  }
  push_call(function_id, position, start_ns, end_ns);
}

void StreamDecoder::begin_formed_call(uint64_t word, uint64_t position) {
  const shim_form& form = forms_.of(word);
  begin_call(form.function_id, unformed(word), position);
  if (form.text_id != 0) {
    add_attribute(form.text_key, context_.definitions.text(form.text_id), 0);
  }
  if (const uint64_t count = formed_count(word); count != SHIM_NO_COUNT) {
    add_attribute(form.count_key, nullptr, static_cast<int64_t>(count));
  }
}

void StreamDecoder::reopen_call(const Record& record) {
  OpenCallRecord stored{};
  std::memcpy(&stored, record.body.data(), sizeof stored);
  if (stack_.size() == kDeepestStack ||
      (!stack_.empty() && stack_.back().position >= stored.position)) {
    return;
  }
  const ClockFit& clock = context_.clock;
  push_call(record.b, stored.position, bounded(clock.time_ns(stored.start_ticks)),
            stored.end_ticks == kNotEnded ? kStillOpen : bounded(clock.time_ns(stored.end_ticks)));
  stack_.back().children_ns = bounded(clock.duration_ns(stored.children_ticks));
  stack_.back().flags |=
      (stored.flags & OpenCallRecord::kAbandoned) != 0 ? SHIM_EVENT_UNFINISHED : 0;
  pending_ = stored.flags != 0 ? Pending::kCall : Pending::kNothing;
}

void StreamDecoder::end_call(const Record& record) {
  if (!std::ranges::binary_search(stack_, record.body[0], {}, &OpenCall::position)) {
    return;
  }
  const int64_t end_ns = bounded(context_.clock.time_ns(record.body[1]));
  while (stack_.back().position != record.body[0]) {
    emit_top(end_ns);
  }
  stack_.back().end_ns = end_ns;
  stack_.back().flags |= (record.b & SHIM_END_UNFINISHED) != 0 ? SHIM_EVENT_UNFINISHED : 0;
  pending_ = Pending::kCall;
}

void StreamDecoder::decode_record(const Record& record) {
  switch (record.code) {
    case SHIM_RECORD_SMALL_NUMBER:
      return add_attribute(record.a, nullptr, record.b);
    case SHIM_RECORD_TEXT_ID:
      return add_attribute(record.a, context_.definitions.text(record.b), 0);
    case SHIM_RECORD_NUMBER:
      return add_attribute(record.b, nullptr,
                           record.body.empty() ? 0 : static_cast<int64_t>(record.body[0]));
    case SHIM_RECORD_TEXT:
      return add_attribute(record.b, context_.tables.intern(record.text()), 0);
    case SHIM_RECORD_ATTRIBUTE_SET:
      return add_attribute_set(record.b);
    case SHIM_RECORD_FLOW:
      return add_flow(record);
    case SHIM_RECORD_MESSAGE:
      return add_message(record);
    case SHIM_RECORD_STACK:
      return add_stack(record);
    case SHIM_RECORD_FORM:
      return forms_.define(record.b, record.body.empty() ? 0 : record.body[0]);
    case SHIM_RECORD_SUMMED:
      if (pending_ == Pending::kCall && !record.body.empty()) {
        int64_t& children_ns = stack_.back().children_ns;
        children_ns = bounded(children_ns + bounded(context_.clock.duration_ns(record.body[0])));
      }
      return;
    default:
      emit_pending();
      decode_standing_record(record);
  }
}

// One that does not add to the event before it.
void StreamDecoder::decode_standing_record(const Record& record) {
  if (record.code == SHIM_RECORD_TIME && !record.body.empty()) {
    ticks_ = record.body[0];
  } else if (record.code == SHIM_RECORD_END && record.body.size() >= 2) {
    end_call(record);
  } else if (record.code == SHIM_RECORD_THREAD) {
    switch_thread(record.b, record.text());
  } else if (record.code == SHIM_RECORD_EVENT &&
             record.body.size_bytes() >= sizeof(shim_event_record)) {
    begin_host_event(record);
  } else if (record.code == SHIM_RECORD_DEVICE &&
             record.body.size_bytes() >= sizeof(shim_device_record)) {
    begin_device_event(record);
  } else if (record.code == SHIM_RECORD_TOTALS &&
             record.body.size_bytes() >= sizeof(shim_totals_record)) {
    emit_totals(record);
  } else if (record.code == SHIM_RECORD_SUMS) {
    sums_.add(record.code, record.b, record.body);
  } else if (record.code == kOpenCall && record.body.size_bytes() >= sizeof(OpenCallRecord)) {
    reopen_call(record);
  } else if (record.code == SHIM_RECORD_SHARE &&
             record.body.size_bytes() >= sizeof(shim_share_record)) {
    emit_share(record);
  } else if (record.code == kCopiedEvent && record.body.size_bytes() >= sizeof(CopiedEvent)) {
    begin_copied_event(record);
  } else if (record.code == kCopiedCallers) {
    set_copied_callers(record);
  }
}

void StreamDecoder::add_attribute(uint32_t key_id, const char* text, int64_t number) {
  if (pending_ == Pending::kEvent || !stack_.empty()) {
    shim_attribute& attribute = attribute_of(context_.definitions.name(key_id));
    attribute.text = text;
    attribute.number = number;
  }
}

shim_attribute& StreamDecoder::attribute_of(const char* key) {
  const std::span own =
      std::span(attributes_)
          .subspan(pending_ == Pending::kEvent ? event_first_extra_.attribute
                                               : stack_.back().first_extra.attribute);
  const auto earlier = std::ranges::find(own, key, &shim_attribute::key);
  shim_attribute& attribute = earlier != own.end() ? *earlier : attributes_.emplace_back();
  attribute.key = key;
  return attribute;
}

void StreamDecoder::add_stack(const Record& record) {
  if ((pending_ != Pending::kEvent && stack_.empty()) || record.body.empty()) {
    return;
  }
  const shim_frame* frame = context_.definitions.stack(record.body);
  (pending_ == Pending::kEvent ? event_.stack : stack_.back().stack) = frame;
  const shim_attribute attribute = context_.stacks.as_attribute(*frame);
  attribute_of(attribute.key) = attribute;
}

void StreamDecoder::add_flow(const Record& record) {
  if ((pending_ != Pending::kEvent && stack_.empty()) || record.body.empty()) {
    return;
  }
  constexpr int kLocalIdBits = 40;
  const uint64_t id = record.body[0];
  flows_.push_back({is_copy_ || (id & SHIM_FLOW_ACROSS_PROCESSES) != 0
                        ? id
                        : id ^ uint64_t{context_.process->index} << kLocalIdBits,
                    record.b == 0 ? nullptr : context_.definitions.name(record.b)});
}

void StreamDecoder::add_message(const Record& record) {
  shim_message& message = messages_.emplace_back();
  if ((pending_ != Pending::kEvent && stack_.empty()) ||
      !shim_unpack_message(record.b, record.body.data(), record.body.size(), &message)) {
    return messages_.pop_back();
  }
  message.id = context_.definitions.message_id(message.id);
  // A copy has these flows as records of their own.
  if (!is_copy_ && (message.role == SHIM_MESSAGE_SENT || message.role == SHIM_MESSAGE_RECEIVED)) {
    flows_.push_back({message.id, message.role == SHIM_MESSAGE_SENT ? nullptr : message_name_});
  }
}

void StreamDecoder::switch_thread(uint32_t thread_id, std::string_view name) {
  if (track_ != nullptr && track_->thread_id != thread_id) {
    emit_all(latest_end_ns_);
  }
  track_ = context_.tables.track(context_.process, recorder_, thread_id,
                                 context_.definitions.thread_name(thread_id, name));
}

void StreamDecoder::emit_pending() {
  if (pending_ == Pending::kCall) {
    emit_top(0);
  } else if (pending_ == Pending::kEvent) {
    if (event_.type == SHIM_EVENT_INSTANT && !is_copy_) {
      add_traits_of_call();
    }
    emit(event_, event_first_extra_);
  }
  pending_ = Pending::kNothing;
}

void StreamDecoder::emit_top(int64_t cut_off_ns) {
  OpenCall call = stack_.back();
  stack_.pop_back();
  callers_.pop_back();
  if (call.end_ns == kStillOpen) {
    call.end_ns = bounded(cut_off_ns);
    if ((call.function->name->traits & SHIM_TRAIT_REPLACES_PROGRAM) == 0) {
      call.flags |= SHIM_EVENT_UNFINISHED;
    }
  }
  if (messages_.size() > call.first_extra.message && (call.flags & SHIM_EVENT_UNFINISHED) == 0) {
    messages_.erase(
        std::remove_if(messages_.begin() + static_cast<ptrdiff_t>(call.first_extra.message),
                       messages_.end(),
                       [](const shim_message& message) { return shim_is_awaited(&message); }),
        messages_.end());
  }
  latest_end_ns_ = std::max({call.end_ns, call.start_ns, latest_end_ns_});
  --call.function->open_calls;

  shim_event& event = call_event_;
  event.type = SHIM_EVENT_CALL;
  event.kind = call.function->kind;
  event.flags = call.flags;
  event.depth = static_cast<uint32_t>(stack_.size());
  event.callers = callers_.data();
  event.caller_count = callers_.size();
  event.stack = call.stack;
  event.name = call.function->name;
  event.track = track_;
  event.start_ns = call.start_ns;
  event.duration_ns = latest_end_ns_ - call.start_ns;
  event.self_ns = std::max<int64_t>(event.duration_ns - call.children_ns, 0);
  if (!stack_.empty()) {
    stack_.back().children_ns += event.duration_ns;
  }
  emit(event, call.first_extra);
}

void StreamDecoder::emit_all(int64_t cut_off_ns) {
  emit_pending();
  while (!stack_.empty()) {
    emit_top(cut_off_ns);
  }
  emit_sums();
}

void StreamDecoder::emit(shim_event& event, Extras first) {
  event.size = sizeof event;
  event.attributes = attributes_.data() + first.attribute;
  event.attribute_count = attributes_.size() - first.attribute;
  event.flows = flows_.data() + first.flow;
  event.flow_count = flows_.size() - first.flow;
  event.messages = messages_.data() + first.message;
  event.message_count = messages_.size() - first.message;
  is_wanted_ = is_wanted_ && visit_(event);
  timed_events_ += event.type == SHIM_EVENT_TOTALS ? 0 : 1;
  attributes_.resize(first.attribute);
  flows_.resize(first.flow);
  messages_.resize(first.message);
}

}  // namespace shim::capture
