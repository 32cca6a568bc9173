// StreamDecoder's part for the calls that CallGroups has summed up.
#include "capture/format/forms.hpp"
#include "capture/reader/stream_decoder.hpp"

namespace shim::capture {

// The chunk alone could not tell whether they have a caller, or times that need mending.
bool StreamDecoder::may_group(const CallGroups::Stretch& stretch, int64_t start_ns) {
  if (ticks_ != stretch.ticks_before || start_ns < latest_end_ns_ || stretch.end_ns < start_ns ||
      stretch.end_ns > kLatestNs ||
      !context_.clock.is_steady(ticks_,
                                stretch.last_ticks - ticks_ + (1U << SHIM_CALL_TICK_BITS))) {
    return false;
  }
  emit_pending();
  while (!stack_.empty() && stack_.back().end_ns <= start_ns) {
    emit_top(start_ns);
  }
  return is_wanted_ && stack_.empty() && latest_end_ns_ <= start_ns;
}

void StreamDecoder::describe_group(const CallGroups::Group& found,
                                   std::span<const shim_bucket> buckets, GroupEvent& into) {
  into.group = {sizeof into.group, static_cast<uint32_t>(buckets.size()), buckets.data(), 0,
                found.last};
  int64_t total_ns = 0;
  for (const shim_bucket& bucket : buckets) {
    into.group.calls += bucket.calls;
    total_ns += bucket.duration_ns * static_cast<int64_t>(bucket.calls);
  }
  Definitions& definitions = context_.definitions;
  uint32_t function_id = code_of(found.word);
  shim_attribute* attribute = into.attributes.data();
  if (shim_is_formed(found.word)) {
    const shim_form& form = forms_.of(found.word);
    function_id = form.function_id;
    if (form.text_id != 0) {
      *attribute++ = {definitions.name(form.text_key), definitions.text(form.text_id), 0};
    }
    if (formed_count(found.word) != SHIM_NO_COUNT) {
      *attribute++ = {definitions.name(form.count_key), nullptr,
                      static_cast<int64_t>(found.counts)};
    }
  }
  const Definitions::Function& function = definitions.function(function_id);
  shim_event& event = into.event;
  event.size = sizeof event;
  event.type = SHIM_EVENT_CALL;
  event.kind = function.kind;
  event.name = function.name;
  event.track = track_;
  event.start_ns = found.start_ns;
  event.self_ns = event.duration_ns = total_ns;
  event.attributes = into.attributes.data();
  event.attribute_count = static_cast<uint64_t>(attribute - into.attributes.data());
  event.group = &into.group;
}

std::span<const uint64_t> StreamDecoder::offer_stretch(std::span<const uint64_t> words,
                                                       const CallGroups& all,
                                                       const CallGroups::Stretch& stretch) {
  const std::span groups = all.groups_of(stretch);
  if (!may_group(stretch, groups.front().start_ns)) {
    return words;
  }
  group_events_.resize(std::max(group_events_.size(), groups.size()));
  offered_.clear();
  for (const CallGroups::Group& group : groups) {
    GroupEvent& described = group_events_[offered_.size()];
    describe_group(group, all.buckets_of(group), described);
    offered_.push_back(&described.event);
  }
  const std::span after = words.subspan(stretch.calls);
  if (const EventVisitor* rest = visit_.offer_groups(visit_.data, offered_)) {
    visit_ = *rest;
    decode_words(words, after.size());
    while (!stack_.empty()) {
      emit_top(0);
    }
    visit_ = context_.visit;
  } else {
    ticks_ = stretch.last_ticks;
    latest_end_ns_ = stretch.end_ns;
    timed_events_ += stretch.calls;
  }
  return after;
}

}  // namespace shim::capture
