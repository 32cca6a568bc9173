#include "formats/timeline/ordered_timeline.hpp"

#include <algorithm>
#include <bit>
#include <deque>

#include "base/progress.hpp"

namespace shim {
namespace {

using Key = RecordSorter::Key;

// A slice's key is its row, its start, and two words that order those which start together.
// Its arrows have the same key without this bit, and so come just before it.
constexpr uint64_t kSliceBit = 1;

struct StoredSlice {
  const shim_name* name;
  const shim_track* track;
  int64_t duration_or_value;
  uint32_t attribute_count;
  uint32_t message_count;
  uint32_t depth;
  uint16_t kind;
  uint8_t type;
  uint8_t flags;
};

struct StoredArrow {
  uint64_t number;
  uint64_t is_at_end;
};

bool is_point(const shim_event& event) {
  return event.type == SHIM_EVENT_INSTANT || event.type == SHIM_EVENT_COUNTER;
}

void load(const Key& key, std::string_view body, TimelineSlice& slice) {
  StoredSlice stored{};
  take_raw(body, &stored);
  slice.attributes.resize(stored.attribute_count);
  take_raw(body, slice.attributes.data(), stored.attribute_count);
  slice.messages.resize(stored.message_count);
  take_raw(body, slice.messages.data(), stored.message_count);
  slice.row = {static_cast<uint32_t>(key[0] >> 32), static_cast<uint32_t>(key[0])};
  shim_event& event = slice.event;
  event.type = stored.type;
  event.kind = stored.kind;
  event.flags = stored.flags;
  event.depth = stored.depth;
  event.name = stored.name;
  event.track = stored.track;
  event.start_ns = static_cast<int64_t>(key[1]);
  event.duration_ns = is_point(event) ? 0 : stored.duration_or_value;
  event.value = is_point(event) ? std::bit_cast<double>(stored.duration_or_value) : 0;
  event.attributes = slice.attributes.data();
  event.attribute_count = stored.attribute_count;
  event.messages = slice.messages.data();
  event.message_count = stored.message_count;
}

// Turns sorted slices into begins and ends.
class Nester {
 public:
  explicit Nester(TimelineVisitor& visitor) : visitor_(visitor) {}

  void add(const Key& key, std::string_view body) {
    if ((key[3] & kSliceBit) == 0) {
      StoredArrow arrow{};
      take_raw(body, &arrow);
      (arrow.is_at_end != 0 ? next_.arrows_at_end : next_.arrows_at_start).push_back(arrow.number);
      return;
    }
    load(key, body, next_);
    while (open_ != 0 && !holds_next(stack_[open_ - 1])) {
      visitor_.end(stack_[--open_]);
    }
    if (is_point(next_.event)) {
      visitor_.point(next_);
    } else {
      open_next();
    }
    next_.arrows_at_start.clear();
    next_.arrows_at_end.clear();
  }

  void finish() {
    while (open_ != 0) {
      visitor_.end(stack_[--open_]);
    }
  }

 private:
  bool holds_next(const TimelineSlice& open) const {
    const bool is_last_child =
        open.end_ns() == next_.end_ns() && open.event.depth < next_.event.depth;
    return open.row.pid == next_.row.pid && open.row.tid == next_.row.tid &&
           (open.end_ns() > next_.event.start_ns || is_last_child);
  }

  void open_next() {
    if (open_ != 0) {
      // Only damaged input has calls that outlast their callers.
      next_.event.duration_ns =
          std::min(next_.end_ns(), stack_[open_ - 1].end_ns()) - next_.event.start_ns;
    }
    visitor_.begin(next_);
    std::swap(next_, open_ < stack_.size() ? stack_[open_] : stack_.emplace_back());
    ++open_;
  }

  TimelineVisitor& visitor_;
  TimelineSlice next_;
  std::deque<TimelineSlice> stack_;  // those past the open ones keep their memory for later
  size_t open_ = 0;
};

}  // namespace

// Calls arrive as they end. Ordered by this and then by depth, they are as they began, even where
// the clock gives several the same time.
uint64_t OrderedTimeline::first_arrival_within(const shim_event& call) {
  std::vector<Siblings>& waiting = waiting_[call.track->index];
  uint64_t first = arrivals_;
  for (; !waiting.empty() && waiting.back().depth > call.depth; waiting.pop_back()) {
    first = waiting.back().first_arrival;
  }
  if (waiting.empty() || waiting.back().depth < call.depth) {
    waiting.push_back({call.depth, first});
  }
  return first;
}

TimelineRow OrderedTimeline::add(const shim_event& event) {
  const int64_t duration_ns = is_point(event) ? 0 : event.duration_ns;
  const int64_t end_ns = event.start_ns + duration_ns;
  end_ns_ = std::max(end_ns_, end_ns);
  TimelineRow row = layout_.place(event, end_ns);
  row.tid = event.type == SHIM_EVENT_COUNTER ? 0 : row.tid;

  const bool is_call = event.type == SHIM_EVENT_CALL;
  const uint32_t depth = is_call ? event.depth : 0;
  ++arrivals_;
  // The spans of a row do not nest, so those of no length go first.
  const uint64_t tie = is_call                         ? first_arrival_within(event)
                       : event.type != SHIM_EVENT_SPAN ? arrivals_
                       : duration_ns == 0              ? 0
                                                       : UINT64_MAX;
  Key key{uint64_t{row.pid} << 32 | row.tid, static_cast<uint64_t>(event.start_ns), tie,
          uint64_t{std::min<uint32_t>(depth, UINT16_MAX)} << 48 | arrivals_ << 1};
  if (has_arrows_ && event.type != SHIM_EVENT_COUNTER) {
    for (const shim_flow& flow : flows_of(event)) {
      const bool is_end = flow.name != nullptr;
      flows_.add({flow.id, static_cast<uint64_t>(is_end ? end_ns : event.start_ns), is_end, 0},
                 bytes_of(key));
    }
  }
  const StoredSlice stored{event.name,
                           event.track,
                           is_point(event) ? std::bit_cast<int64_t>(event.value) : duration_ns,
                           static_cast<uint32_t>(event.attribute_count),
                           static_cast<uint32_t>(event.message_count),
                           depth,
                           event.kind,
                           static_cast<uint8_t>(event.type),
                           static_cast<uint8_t>(event.flags)};
  body_.assign(bytes_of(stored))
      .append(bytes_of(event.attributes, event.attribute_count))
      .append(bytes_of(event.messages, event.message_count));
  key[3] |= kSliceBit;
  slices_.add(key, body_);
  return row;
}

// Each end of a flow gets an arrow from the last start that began before it was over.
void OrderedTimeline::join_flows() {
  std::optional<uint64_t> started_flow;
  Key from{};
  uint64_t arrows = 0;
  flows_.drain([&](const Key& point, std::string_view body) {
    const auto [flow, time_ns, is_end, unused] = point;
    Key slice{};
    take_raw(body, &slice);
    if (is_end == 0) {
      started_flow = flow;
      from = slice;
    } else if (started_flow == flow && (slice[1] >= from[1] || time_ns > from[1])) {
      const StoredArrow tail{++arrows, 0};
      const StoredArrow head{arrows, slice[1] <= from[1] && time_ns > from[1]};
      slices_.add(from, bytes_of(tail));
      slices_.add(slice, bytes_of(head));
    }
  });
}

void OrderedTimeline::replay(TimelineVisitor& visitor) {
  join_flows();
  Progress progress("Writing the timeline", slices_.count());
  Nester nester(visitor);
  slices_.drain([&](const Key& key, std::string_view body) {
    nester.add(key, body);
    progress.step();
  });
  nester.finish();
}

}  // namespace shim
