// StreamDecoder's part for the records that each hold a whole event, as a call's do not.
#include <shim/runtimes.h>
#include <shim/samples.h>
#include <shim/traits.h>

#include <shim/event.hpp>

#include "capture/reader/capture_copy.hpp"
#include "capture/reader/kept_end.hpp"
#include "capture/reader/stream_decoder.hpp"

namespace shim::capture {

void StreamDecoder::begin_event(uint16_t type, uint16_t kind, double value) {
  event_ = {};
  event_.type =
      type == SHIM_EVENT_INSTANT || type == SHIM_EVENT_COUNTER ? type : uint16_t{SHIM_EVENT_SPAN};
  event_.kind = kind;
  event_.value = value;
  event_first_extra_ = next_extras();
  pending_ = Pending::kEvent;
}

void StreamDecoder::begin_host_event(const Record& record) {
  shim_event_record stored{};
  std::memcpy(&stored, record.body.data(), sizeof stored);
  begin_event(stored.type, stored.kind, stored.value);
  event_.name = record.b >= SHIM_NAME_OF_FUNCTION
                    ? context_.definitions.function(record.b - SHIM_NAME_OF_FUNCTION).name
                    : context_.tables.name(recorder_, context_.definitions.name(record.b));
  event_.track = stored.lane_id == 0
                     ? track_
                     : context_.tables.track(context_.process, recorder_, 0,
                                             context_.definitions.name(stored.lane_id));
  event_.start_ns = bounded(context_.clock.time_ns(stored.start_ticks));
  if (event_.type == SHIM_EVENT_SPAN) {
    event_.self_ns = event_.duration_ns =
        bounded(bounded(context_.clock.time_ns(stored.end_ticks)) - event_.start_ns);
  }
}

// A sample has only the name of the call that it fell in.
void StreamDecoder::add_traits_of_call() {
  event_.attributes = attributes_.data() + event_first_extra_.attribute;
  event_.attribute_count = attributes_.size() - event_first_extra_.attribute;
  const shim_attribute* call = find_attribute(event_, SHIM_KEY_CALL);
  if (call == nullptr || call->text == nullptr || !shim_is_sample(&event_)) {
    return;
  }
  const uint64_t all_traits =
      context_.tables.traits_of(text_attribute(event_, SHIM_KEY_CALL_API), call->text, event_.kind);
  if (const uint64_t traits = all_traits & ~uint64_t{SHIM_TRAIT_DECLARED}) {
    attribute_of(context_.tables.intern(SHIM_KEY_CALL_TRAITS)).number =
        static_cast<int64_t>(traits);
  }
}

void StreamDecoder::begin_device_event(const Record& record) {
  shim_device_record stored{};
  std::memcpy(&stored, record.body.data(), sizeof stored);
  begin_event(stored.type, stored.kind, stored.value);
  const shim_name*& name = device_names_[record.b];
  if (name == nullptr) {
    name = context_.tables.name(recorder_, context_.definitions.text(record.b));
  }
  event_.name = name;
  event_.track = lane_or_unknown(stored.lane_id);
  event_.start_ns = bounded(bounded(context_.clock.time_ns(stored.base_ticks)) +
                            std::clamp(stored.offset_ns, -kLatestNs, kLatestNs));
  if (event_.type == SHIM_EVENT_SPAN) {
    event_.self_ns = event_.duration_ns = bounded(stored.duration_ns);
  }
}

void StreamDecoder::add_attribute_set(uint32_t id) {
  const std::vector<shim_attribute>* set = context_.definitions.attribute_set(id);
  looks_damaged_ |= set == nullptr;
  if (set == nullptr || pending_ != Pending::kEvent) {
    return;
  }
  if (attributes_.size() == event_first_extra_.attribute) {
    attributes_.insert(attributes_.end(), set->begin(), set->end());
    return;
  }
  for (const shim_attribute& attribute : *set) {
    attribute_of(attribute.key) = attribute;
  }
}

const shim_track* StreamDecoder::lane_or_unknown(uint32_t lane_id) const {
  const shim_track* lane = context_.definitions.lane(lane_id);
  return lane != nullptr
             ? lane
             : context_.tables.device_track(context_.process, recorder_, {0, "?", "", "", "?"});
}

const shim_name* StreamDecoder::copied_name(CopiedName stored, uint16_t kind) {
  Definitions& definitions = context_.definitions;
  if (stored.api_text_id == 0) {
    return definitions.function(stored.id).name;
  }
  const shim_name*& name = copied_names_[{stored.id, stored.api_text_id, kind}];
  if (name == nullptr) {
    name = context_.tables.name(definitions.text(stored.api_text_id), definitions.text(stored.id),
                                kind);
  }
  return name;
}

void StreamDecoder::set_copied_callers(const Record& record) {
  constexpr size_t kWords = sizeof(CopiedCaller) / sizeof(uint64_t);
  copied_callers_.resize(std::min<size_t>(record.b, copied_callers_.size()));
  for (std::span rest = record.body;
       rest.size() >= kWords && copied_callers_.size() < kDeepestStack;
       rest = rest.subspan(kWords)) {
    CopiedCaller stored{};
    std::memcpy(&stored, rest.data(), sizeof stored);
    copied_callers_.push_back({copied_name(stored.name, SHIM_KIND_UNKNOWN),
                               bounded(context_.clock.time_ns(stored.start_ticks))});
  }
}

void StreamDecoder::begin_copied_event(const Record& record) {
  CopiedEvent stored{};
  std::memcpy(&stored, record.body.data(), sizeof stored);
  is_copy_ = true;
  begin_event(stored.type, stored.kind, stored.value);
  event_.type = stored.type == SHIM_EVENT_CALL ? stored.type : event_.type;
  event_.flags = stored.flags & (SHIM_EVENT_UNFINISHED | SHIM_EVENT_RECURSIVE);
  event_.depth = std::min<uint32_t>(stored.depth, kDeepestStack);
  event_.name = copied_name(stored.name, stored.kind);
  event_.track = lane_or_unknown(stored.lane_id);
  event_.start_ns = bounded(context_.clock.time_ns(stored.start_ticks));
  event_.duration_ns = bounded(stored.duration_ns);
  event_.self_ns = bounded(stored.self_ns);
  if (event_.type == SHIM_EVENT_CALL) {
    event_.callers = copied_callers_.data();
    event_.caller_count = copied_callers_.size();
  }

  std::span rest = record.body.subspan(sizeof stored / sizeof(uint64_t));
  if (stored.type == SHIM_EVENT_TOTALS && rest.size_bytes() >= sizeof(CopiedTotals)) {
    CopiedTotals sums{};
    std::memcpy(&sums, rest.data(), sizeof sums);
    std::vector<shim_bucket>& buckets = copied_buckets_;
    buckets.clear();
    for (rest = rest.subspan(sizeof sums / sizeof(uint64_t)); rest.size() >= 2;
         rest = rest.subspan(2)) {
      buckets.push_back({bounded(static_cast<int64_t>(rest[0])), rest[1]});
    }
    copied_totals_ = {sizeof copied_totals_, static_cast<uint32_t>(buckets.size()),
                      buckets.data(),        sums.unfinished_calls,
                      bounded(sums.min_ns),  bounded(sums.max_ns)};
    event_.type = SHIM_EVENT_TOTALS;
    event_.totals = &copied_totals_;
  }
}

void StreamDecoder::emit_totals(const Record& record) {
  const auto& stored = *reinterpret_cast<const shim_totals_record*>(record.body.data());
  std::vector<uint64_t> cells;
  for (uint32_t bucket = 0; bucket < std::size(stored.buckets); ++bucket) {
    if (const uint64_t calls = stored.buckets[bucket]; calls != 0) {
      cells.push_back(shim_empty_cell(bucket) | shim_cell_calls(calls));
    }
  }
  emit_totals(
      record.b,
      {stored.entered, stored.total_ticks, stored.self_ticks, stored.min_ticks, stored.max_ticks},
      cells);
}

void StreamDecoder::emit_sums() {
  std::vector<uint64_t> cells;
  for (const Tally::Row& row : sums_.rows()) {
    cells.clear();
    std::ranges::copy_if(sums_.cells(row), std::back_inserter(cells), [](uint64_t cell) {
      return shim_cell_bucket(cell) < SHIM_BUCKET_COUNT(SHIM_TOTALS_BITS);
    });
    std::ranges::sort(cells);
    emit_totals(row.function_id, row.sums, cells);
  }
  sums_.clear();
}

void StreamDecoder::emit_totals(uint32_t function_id, const shim_sums_record& stored,
                                std::span<const uint64_t> cells) {
  const auto to_ns = [this](uint64_t ticks) { return bounded(context_.clock.duration_ns(ticks)); };
  std::vector<shim_bucket> buckets;
  uint64_t finished = 0;
  for (const uint64_t cell : cells) {
    buckets.push_back({to_ns(shim_bucket_middle(shim_cell_bucket(cell), SHIM_TOTALS_BITS)),
                       shim_cell_calls(cell)});
    finished += buckets.back().calls;
  }
  const Definitions::Function& function = context_.definitions.function(function_id);
  uint64_t unfinished = stored.entered - std::min(stored.entered, finished);
  int64_t min_ns = to_ns(stored.min_ticks);
  if (unfinished != 0 && (function.name->traits & SHIM_TRAIT_REPLACES_PROGRAM) != 0) {
    buckets.insert(buckets.begin(),
                   {0, unfinished});  // the time from there on is the next program's
    unfinished = 0;
    min_ns = 0;
  }
  const shim_totals totals{sizeof totals,  static_cast<uint32_t>(buckets.size()),
                           buckets.data(), unfinished,
                           min_ns,         to_ns(stored.max_ticks)};
  shim_event event{};
  event.type = SHIM_EVENT_TOTALS;
  event.flags = folded_words_ ? kDroppedFlag : 0;
  event.kind = function.kind;
  event.name = function.name;
  event.track = track_;
  event.duration_ns = to_ns(stored.total_ticks);
  event.self_ns = to_ns(stored.self_ticks);
  event.totals = &totals;
  emit(event, next_extras());
}

void StreamDecoder::emit_share(const Record& record) {
  shim_share_record stored{};
  std::memcpy(&stored, record.body.data(), sizeof stored);
  const Extras first = next_extras();
  const auto add_text = [this](const char* key, uint32_t id) {
    if (id != 0) {
      attributes_.push_back({context_.tables.intern(key), context_.definitions.text(id), 0});
    }
  };
  const auto add_number = [this](const char* key, auto number, bool applies = true) {
    if (applies) {
      attributes_.push_back(
          {context_.tables.intern(key), nullptr, bounded(static_cast<int64_t>(number))});
    }
  };
  add_text("file", stored.file_id);
  add_text("from_file", stored.source_id);
  add_number("calls", stored.calls);
  add_number("self_ns", context_.clock.duration_ns(stored.self_ticks));
  add_number("errors", stored.errors);
  add_number("bytes", stored.bytes, stored.calls_with_bytes != 0);
  add_number("stream_bytes", stored.stream_bytes, stored.stream_bytes != 0);
  add_number("mapped_bytes", stored.mapped_bytes, stored.mapped_bytes != 0);

  const Definitions::Function& function = context_.definitions.function(record.b);
  const shim_totals no_calls{sizeof no_calls, 0, nullptr, 0, 0, 0};
  shim_event event{};
  event.type = SHIM_EVENT_TOTALS;
  event.flags = folded_words_ ? kDroppedFlag : 0;
  event.kind = function.kind;
  event.name = function.name;
  event.track = track_;
  event.totals = &no_calls;
  emit(event, first);
}

}  // namespace shim::capture
