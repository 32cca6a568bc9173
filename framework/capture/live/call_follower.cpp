#include "capture/live/call_follower.hpp"

#include <shim/messages.h>
#include <shim/runtimes.h>
#include <shim/writer.h>

#include <algorithm>
#include <cstring>
#include <functional>

namespace shim::live {
namespace {

using capture::b_of;
using capture::body_of;
using capture::code_of;
using capture::kNotEnded;

uint64_t end_of(uint64_t word, uint64_t start_ticks) {
  const uint64_t stored = capture::length_of(word);
  return stored == 0 ? kNotEnded : start_ticks + stored - 1;
}

// Its role is 0 if the record is too short.
shim_message message_in(std::span<const uint64_t> record) {
  shim_message message{};
  shim_unpack_message(b_of(record[0]), record.data() + 1, record.size() - 1, &message);
  return message;
}

}  // namespace

std::string_view text_in(std::span<const uint64_t> record) {
  const auto* text = reinterpret_cast<const char*>(record.data() + 1);
  return {text, strnlen(text, record.size_bytes() - 8)};
}

void CallFollower::begin_chunk(const capture::ChunkHeader& header) {
  if ((header.flags & capture::kAfterLostEnd) != 0) {
    forget();
  }
  instance_ = header.instance;
  switch_thread(header.thread_id, header.thread_name.data());
  ticks_ = header.base_ticks;
  forms_.clear();
}

void CallFollower::forget() {
  pass_to(charged_ticks_);
  stack_.clear();
  subject_ = nullptr;
  is_subject_open_ = false;
  sample_ns_ = 0;
}

void CallFollower::switch_thread(uint32_t id, const void* name) {
  if (id != thread_id_) {
    close_ended(kNotEnded - 1);
    forget();
  }
  thread_id_ = id;
  std::memcpy(thread_name_.data(), name, sizeof thread_name_);
}

inline Sums::Entry& CallFollower::function(uint32_t id) {
  Sums::Entry*& entry = recent_[id % recent_.size()];
  if (SHIM_UNLIKELY(entry == nullptr || entry->first.first != id)) {
    entry = &*sums_.functions.try_emplace({id, instance_}).first;
  }
  return *entry;
}

inline void CallFollower::charge(uint64_t ticks) {
  if (ticks > charged_ticks_) {
    if (!stack_.empty()) {
      stack_.back().function->second.self_time += ticks - charged_ticks_;
    }
    charged_ticks_ = ticks;
  }
}

void CallFollower::pass_to(uint64_t ticks) {
  while (!stack_.empty() && stack_.back().end_ticks <= ticks) {
    const Call& call = stack_.back();
    charge(call.end_ticks);
    ++call.function->second.calls;
    call.function->second.total_time += call.end_ticks - call.start_ticks;
    stack_.pop_back();
    is_subject_open_ = false;
  }
  charge(ticks);
}

void CallFollower::close_ended(uint64_t ticks) {
  while (!stack_.empty() && stack_.back().end_ticks <= ticks) {
    pass_to(stack_.back().end_ticks);
  }
}

inline void CallFollower::open(uint32_t id, uint64_t position, uint64_t start_ticks,
                               uint64_t end_ticks) {
  if (SHIM_UNLIKELY(stack_.size() == SHIM_MAX_DEPTH)) {
    stack_.pop_back();
  }
  Sums::Entry& entry = function(id);
  stack_.push_back({position, start_ticks, end_ticks, &entry});
  subject_ = &entry.second;
  is_subject_open_ = end_ticks >= until_ticks_;
  sample_ns_ = 0;
}

// These two return false, and do nothing, for a call that is not before `until_ticks_`.
inline bool CallFollower::add_call(uint32_t id, uint64_t word, uint64_t position) {
  const uint64_t start = ticks_ + capture::gap_of(word);
  if (start >= until_ticks_) {
    return false;
  }
  pass_to(ticks_ = start);
  open(id, position, start, end_of(word, start));
  return true;
}

bool CallFollower::add_formed_call(uint64_t word, uint64_t position) {
  const shim_form& form = forms_.of(word);
  if (!add_call(form.function_id, capture::unformed(word), position)) {
    return false;
  }
  stack_.back().counts_bytes = form.count_key != 0 && (form.count_key == sums_.keys.bytes ||
                                                       form.count_key == sums_.keys.stream_bytes);
  forms_.for_each_attribute(word, [this](uint64_t record) { add_attribute({&record, 1}); });
  return true;
}

[[gnu::flatten]] Halt CallFollower::add(std::span<const uint64_t>& words, uint64_t position,
                                        uint64_t until_ticks, bool may_change) {
  until_ticks_ = until_ticks;
  const uint64_t* const first = words.data();
  while (!words.empty() && words[0] != 0) {
    const bool is_wide = code_of(words[0]) == SHIM_RECORD_WIDE_ID;
    const size_t count = is_wide ? 2 : capture::words_of(words[0]);
    if (count > words.size()) {
      return Halt::kNeedMore;
    }
    const uint64_t& word = words[is_wide ? 1 : 0];
    if (word == 0) {
      return Halt::kEnd;
    }
    const uint64_t place = position + static_cast<uint64_t>(&word - first);
    bool is_taken = false;
    if (code_of(word) <= SHIM_MAX_FUNCTION_ID) {
      is_taken = add_call(is_wide ? b_of(words[0]) : code_of(word), word, place);
    } else if (shim_is_formed(word)) {
      is_taken = add_formed_call(word, place);
    } else if (const auto halt = may_change ? peek_at_awaited(words) : std::nullopt) {
      return *halt;
    } else {
      is_taken = add_other(words.first(count));
    }
    if (!is_taken) {
      return Halt::kLater;
    }
    words = words.subspan(count);
  }
  return words.empty() ? Halt::kNeedMore : Halt::kEnd;
}

// What a call awaits is taken back when it returns, unless something follows. So it is noted, but
// not passed.
std::optional<Halt> CallFollower::peek_at_awaited(std::span<const uint64_t> words) {
  if (code_of(words[0]) != SHIM_RECORD_MESSAGE) {
    return std::nullopt;
  }
  std::vector<shim_message> awaited;
  while (!words.empty() && code_of(words[0]) == SHIM_RECORD_MESSAGE &&
         capture::words_of(words[0]) <= words.size()) {
    const shim_message message = message_in(capture::take_record(words));
    if (!shim_is_awaited(&message)) {
      return std::nullopt;
    }
    awaited.push_back(message);
  }
  if (words.empty() || code_of(words[0]) == SHIM_RECORD_MESSAGE) {
    return Halt::kNeedMore;
  }
  Detail* own = open_detail();
  if (own != nullptr) {
    own->awaited = std::move(awaited);
  }
  return words[0] == 0 ? std::optional(Halt::kEnd) : std::nullopt;
}

void CallFollower::complete(uint64_t position, const std::function<uint64_t(uint64_t)>& word_at) {
  for (Call& call : stack_) {
    if (call.end_ticks != kNotEnded || call.position < position) {
      continue;
    }
    const uint64_t word = word_at(call.position);
    call.end_ticks =
        end_of(shim_is_formed(word) ? capture::unformed(word) : word, call.start_ticks);
    if (call.counts_bytes && call.end_ticks != kNotEnded &&
        capture::formed_count(word) != SHIM_NO_COUNT) {
      call.function->second.bytes += capture::formed_count(word);
      call.function->second.has_bytes = true;
    }
  }
}

// These return false, and do nothing, for a record that is not before `until_ticks_`.
bool CallFollower::add_other(std::span<const uint64_t> record) {
  switch (code_of(record[0])) {
    case SHIM_RECORD_END:
      return record.size() < 3 || end_call(record);
    case SHIM_RECORD_EVENT:
    case SHIM_RECORD_DEVICE:
    case SHIM_RECORD_HIDDEN:
      return add_event(record);
    case SHIM_RECORD_TIME:
      ticks_ = record.back();
      break;
    case SHIM_RECORD_FORM:
      forms_.define(b_of(record[0]), record.back());
      break;
    case SHIM_RECORD_THREAD:
      if (record.size() > 2) {
        switch_thread(b_of(record[0]), &record[1]);
      }
      break;
    case SHIM_RECORD_STACK:
      if (sample_ns_ > 0) {
        sums_.stacks[{record.begin() + 1, record.end()}] += sample_ns_;
      }
      break;
    case SHIM_RECORD_MESSAGE:
      if (const shim_message message = message_in(record); message.role != 0) {
        add_message(message);
      }
      break;
    case SHIM_RECORD_SMALL_NUMBER:
    case SHIM_RECORD_TEXT_ID:
    case SHIM_RECORD_NUMBER:
    case SHIM_RECORD_TEXT:
      add_attribute(record);
      break;
    default:
      break;
  }
  return true;
}

bool CallFollower::end_call(std::span<const uint64_t> record) {
  const uint64_t position = record[1];
  const uint64_t ticks = record[2];
  if (ticks >= until_ticks_) {
    return false;
  }
  pass_to(ticks);
  subject_ = nullptr;
  is_subject_open_ = false;
  while (!stack_.empty() && stack_.back().position > position) {
    stack_.pop_back();
  }
  if (!stack_.empty() && stack_.back().position == position) {
    const Call call = stack_.back();
    stack_.pop_back();
    if ((b_of(record[0]) & SHIM_END_UNFINISHED) == 0) {
      subject_ = &call.function->second;
      ++subject_->calls;
      subject_->total_time += ticks - std::min(ticks, call.start_ticks);
    }
  }
  return true;
}

bool CallFollower::add_event(std::span<const uint64_t> record) {
  const uint32_t name = b_of(record[0]);
  const shim_event_record event =
      code_of(record[0]) == SHIM_RECORD_EVENT
          ? body_of<shim_event_record>(record).value_or(shim_event_record{})
          : shim_event_record{};
  const bool is_sample = event.type == SHIM_EVENT_INSTANT && name == sums_.sample_name;
  const bool is_call = event.type == SHIM_EVENT_SPAN && name >= SHIM_NAME_OF_FUNCTION;
  const uint64_t end_ticks = std::max(event.start_ticks, event.end_ticks);
  if ((is_sample || is_call) && end_ticks >= until_ticks_) {
    return false;
  }
  is_subject_open_ = false;
  sample_ns_ = is_sample ? event.value : 0;
  subject_ = is_call ? &function(name - SHIM_NAME_OF_FUNCTION).second : nullptr;
  if (is_call) {
    ++subject_->calls;
    subject_->total_time += end_ticks - event.start_ticks;
  }
  return true;
}

void CallFollower::add_attribute(std::span<const uint64_t> record) {
  const uint16_t code = code_of(record[0]);
  const bool is_short = code < SHIM_FIRST_RECORD_WITH_BODY;
  const uint32_t key = is_short ? code_of(record[0] >> 16) : b_of(record[0]);
  const capture::ShareKeys& keys = sums_.keys;
  if (subject_ == nullptr || key == 0) {
    return;
  }
  if (key == keys.error) {
    ++subject_->errors;
  } else if (code == SHIM_RECORD_SMALL_NUMBER || code == SHIM_RECORD_NUMBER) {
    if (key == keys.bytes || key == keys.stream_bytes) {
      subject_->bytes += is_short ? b_of(record[0]) : record.back();
      subject_->has_bytes = true;
    }
  } else if (Detail* own = open_detail();
             own != nullptr && (key == keys.file || (own->text_id == 0 && own->text.empty()))) {
    own->text_id = is_short ? b_of(record[0]) : 0;
    own->text = text_in(record);
  }
}

void CallFollower::add_message(const shim_message& message) {
  if (shim_is_awaited(&message)) {
    Detail* own = open_detail();
    if (own != nullptr && std::ranges::none_of(own->awaited, [&](const shim_message& known) {
          return std::memcmp(&known, &message, sizeof message) == 0;
        })) {
      own->awaited.push_back(message);
    }
  } else if (subject_ != nullptr) {
    shim_event call{};
    call.messages = &message;
    call.message_count = 1;
    subject_->bytes += shim_message_bytes(&call);
    subject_->has_bytes = subject_->has_bytes || shim_any_has_bytes(&message, 1);
  }
}

CallFollower::Detail* CallFollower::open_detail() {
  if (!is_subject_open_ || stack_.empty()) {
    return nullptr;
  }
  details_.resize(std::max(details_.size(), stack_.size()));
  Detail& own = details_[stack_.size() - 1];
  if (own.position != stack_.back().position) {
    own = {stack_.back().position};
  }
  return &own;
}

const CallFollower::Detail* CallFollower::detail(size_t depth) const {
  return depth < details_.size() && details_[depth].position == stack_[depth].position
             ? &details_[depth]
             : nullptr;
}

void CallFollower::restore(uint16_t instance, std::span<const uint64_t> state) {
  forget();
  instance_ = instance;
  until_ticks_ = kNotEnded;
  while (!state.empty()) {
    const std::span record = capture::take_record(state);
    if (code_of(record[0]) != capture::kOpenCall) {
      add_other(record);
    } else if (const auto call = body_of<capture::OpenCallRecord>(record);
               call && call->end_ticks == kNotEnded) {
      open(b_of(record[0]), call->position, call->start_ticks, kNotEnded);
    } else {
      subject_ = nullptr;
      is_subject_open_ = false;
    }
  }
  charged_ticks_ = std::max(charged_ticks_, ticks_);
}

}  // namespace shim::live
