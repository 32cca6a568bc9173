// Gives a packed trace's rows as events.
#include <shim/device.h>

#include <algorithm>
#include <bit>

#include "base/progress.hpp"
#include "formats/imported/packed_row.hpp"

namespace shim::imported {
namespace {

class LaneReader {
 public:
  LaneReader(const Trace& trace, EventVisitor visit, const char* blocking_key, size_t name_count)
      : trace_(trace), visit_(visit), blocking_key_(blocking_key), open_calls_(name_count) {
    event_.size = sizeof event_;
  }

  // The rows are in the order of their starts, and calls nest. False once the visitor has had
  // enough.
  bool read(const Lane& lane, Progress& progress) {
    event_.track = lane.track;
    for (const Shelf::Block& block : lane.blocks) {
      const std::span bytes = trace_.shelf->get(block, buffer_);
      int64_t start_ns = 0;
      for (const std::byte* next = bytes.data();
           is_wanted_ && next != bytes.data() + bytes.size();) {
        progress.step();
        next = read_row(next, start_ns, lane.holds_calls);
      }
    }
    while (!stack_.empty()) {
      end_call();
    }
    return is_wanted_;
  }

 private:
  // A row that is not yet given. Its attributes and flows are the last on their stacks.
  struct Open {
    int64_t start_ns;
    int64_t duration_ns;
    int64_t children_ns;
    const Subject* subject;
    size_t first_attribute;
    size_t first_flow;
    uint32_t flags;
  };

  const std::byte* read_row(const std::byte* bytes, int64_t& start_ns, bool holds_calls) {
    const auto row = take_packed<PackedRow>(bytes);
    int64_t duration_ns = row.duration_ns;
    if ((row.extras & PackedRow::kWideTimes) != 0) {
      start_ns = take_packed<int64_t>(bytes);
      duration_ns = take_packed<int64_t>(bytes);
    } else {
      start_ns += row.gap_ns;
    }
    const int64_t time_ns = start_ns - trace_.origin_ns;
    while (!stack_.empty() && stack_.back().start_ns + stack_.back().duration_ns <= time_ns) {
      end_call();
    }
    const Open open{time_ns,
                    row.shape == Shape::kSlice ? duration_ns : 0,
                    0,
                    &trace_.subjects[row.subject],
                    attributes_.size(),
                    flows_.size(),
                    (row.flags & kUnfinished) != 0 ? uint32_t{SHIM_EVENT_UNFINISHED} : 0};
    bytes = read_details(row, bytes);
    if (holds_calls && row.shape == Shape::kSlice) {
      stack_.push_back(open);
      stack_.back().flags |=
          open_calls_[open.subject->name->index]++ != 0 ? SHIM_EVENT_RECURSIVE : 0;
      callers_.push_back({open.subject->name, time_ns});
      return bytes;
    }
    event_.value = row.shape == Shape::kCounter ? std::bit_cast<double>(duration_ns) : 0;
    emit(row.shape == Shape::kSlice     ? SHIM_EVENT_SPAN
         : row.shape == Shape::kCounter ? SHIM_EVENT_COUNTER
                                        : SHIM_EVENT_INSTANT,
         open);
    event_.value = 0;
    return bytes;
  }

  const std::byte* read_details(const PackedRow& row, const std::byte* bytes) {
    const Texts& texts = trace_.texts;
    for (uint32_t left = (row.extras & PackedRow::kFlows) != 0 ? take_packed<uint32_t>(bytes) : 0;
         left != 0; --left) {
      const auto flow = take_packed<PackedFlow>(bytes);
      flows_.push_back({flow.id + trace_.earlier_flows,
                        flow.name != FlowLink::kStart ? texts[flow.name].data() : nullptr});
    }
    bytes = trace_.attributes.unpack(bytes, [&](const Attribute& from) {
      shim_attribute& attribute = *attributes_.extend(1);
      const bool is_text = from.type == Attribute::kText;
      attribute.key = texts[from.key].data();
      attribute.text = is_text ? texts[static_cast<uint32_t>(from.value)].data() : nullptr;
      attribute.number = from.type == Attribute::kLate
                             ? trace_.late_numbers[static_cast<size_t>(from.value)]
                         : is_text ? 0
                                   : from.value;
    });
    if ((row.flags & kBlocking) != 0) {
      attributes_.push_back({blocking_key_, nullptr, 1});
    }
    return bytes;
  }

  void end_call() {
    const Open& call = stack_.back();
    callers_.pop_back();
    --open_calls_[call.subject->name->index];
    if (!callers_.empty()) {
      stack_[callers_.size() - 1].children_ns += call.duration_ns;
    }
    emit(SHIM_EVENT_CALL, call);
    stack_.pop_back();
  }

  void emit(uint16_t type, const Open& row) {
    const bool is_call = type == SHIM_EVENT_CALL;
    event_.type = type;
    event_.kind = row.subject->kind;
    event_.flags = row.flags;
    event_.name = row.subject->name;
    event_.start_ns = row.start_ns;
    event_.duration_ns = row.duration_ns;
    event_.self_ns = row.duration_ns - row.children_ns;
    event_.callers = is_call ? callers_.data() : nullptr;
    event_.caller_count = event_.depth = is_call ? static_cast<uint32_t>(callers_.size()) : 0;
    event_.attributes = attributes_.begin() + row.first_attribute;
    event_.attribute_count = attributes_.size() - row.first_attribute;
    event_.flows = flows_.begin() + row.first_flow;
    event_.flow_count = flows_.size() - row.first_flow;
    is_wanted_ = is_wanted_ && visit_(event_);
    attributes_.shrink(row.first_attribute);
    flows_.shrink(row.first_flow);
  }

  const Trace& trace_;
  EventVisitor visit_;
  const char* blocking_key_;
  std::vector<uint16_t> open_calls_;  // by name
  std::vector<std::byte> buffer_;
  std::vector<Open> stack_;
  std::vector<shim_caller> callers_;
  GrowingArray<shim_attribute> attributes_;
  GrowingArray<shim_flow> flows_;
  shim_event event_{};  // kept, since clearing one for each row is slow
  bool is_wanted_ = true;
};

class RowSource : public EventSource {
 public:
  RowSource(std::unique_ptr<Trace> trace, EventTables& tables)
      : trace_(std::move(trace)),
        blocking_key_(tables.intern(SHIM_KEY_BLOCKING)),
        name_count_(tables.names().size()) {
    for (const Lane& lane : trace_->lanes) {
      if (!lane.blocks.empty()) {
        lanes_.push_back(&lane);
      }
    }
    std::ranges::stable_sort(lanes_, {},
                             [](const Lane* lane) { return lane->track->process->index; });
  }

  bool read(EventVisitor visit) override {
    Progress progress("Reading the events", trace_->row_count);
    LaneReader reader(*trace_, visit, blocking_key_, name_count_);
    return std::ranges::all_of(lanes_,
                               [&](const Lane* lane) { return reader.read(*lane, progress); });
  }

  std::optional<uint64_t> timed_events() const override { return trace_->row_count; }

 private:
  std::unique_ptr<Trace> trace_;
  const char* blocking_key_;
  size_t name_count_;
  std::vector<const Lane*> lanes_;  // by process
};

}  // namespace

std::unique_ptr<EventSource> open_source(std::unique_ptr<Trace> trace, EventTables& tables) {
  return std::make_unique<RowSource>(std::move(trace), tables);
}

}  // namespace shim::imported
