// Gives a trace's rows as events.
#include <shim/device.h>

#include <algorithm>
#include <bit>

#include "base/progress.hpp"
#include "formats/imported/trace.hpp"

namespace shim::imported {
namespace {

class RowSource : public EventSource {
 public:
  RowSource(std::unique_ptr<Trace> trace, EventTables& tables)
      : trace_(std::move(trace)),
        blocking_key_(tables.intern(SHIM_KEY_BLOCKING)),
        name_count_(tables.names().size()) {
    trace_->texts.close();
    for (const Lane& lane : trace_->lanes) {
      if (!lane.rows.empty()) {
        lanes_.push_back(&lane);
      }
    }
    std::ranges::stable_sort(lanes_, {},
                             [](const Lane* lane) { return lane->track->process->index; });
  }

  bool read(EventVisitor visit) override {
    Progress progress("Reading the events", timed_events().value_or(0));
    Reading reading{*trace_, visit, progress, blocking_key_, std::vector<uint16_t>(name_count_)};
    for (const Lane* lane : lanes_) {
      reading.read(*lane);
    }
    return reading.is_wanted;
  }

  std::optional<uint64_t> timed_events() const override {
    uint64_t count = 0;
    for (const Lane& lane : trace_->lanes) {
      count += lane.rows.size();
    }
    return count;
  }

 private:
  struct Reading {
    struct OpenCall {
      const Row* row;
      int64_t children_ns;
    };

    // The rows are in the order of their starts, and calls nest.
    void read(const Lane& lane) {
      track = lane.track;
      for (auto row = lane.rows.begin(); is_wanted && row != lane.rows.end(); ++row) {
        progress.step();
        while (!stack.empty() && stack.back().row->end_ns() <= row->start_ns) {
          end_call();
        }
        if (lane.holds_calls && row->shape == Shape::kSlice) {
          const shim_name* name = trace.subjects[row->subject].name;
          ++open_calls[name->index];
          stack.push_back({&*row, 0});
          callers.push_back({name, row->start_ns - trace.origin_ns});
        } else {
          shim_event event = event_of(*row);
          emit(event, *row);
        }
      }
      while (!stack.empty()) {
        end_call();
      }
    }

    void end_call() {
      const OpenCall call = stack.back();
      stack.pop_back();
      callers.pop_back();
      shim_event event = event_of(*call.row);
      event.type = SHIM_EVENT_CALL;
      event.flags |= --open_calls[event.name->index] != 0 ? SHIM_EVENT_RECURSIVE : 0;
      event.self_ns -= call.children_ns;
      event.depth = static_cast<uint32_t>(stack.size());
      event.callers = callers.data();
      event.caller_count = callers.size();
      if (!stack.empty()) {
        stack.back().children_ns += event.duration_ns;
      }
      emit(event, *call.row);
    }

    shim_event event_of(const Row& row) const {
      shim_event event{};
      event.size = sizeof event;
      event.type = row.shape == Shape::kSlice     ? SHIM_EVENT_SPAN
                   : row.shape == Shape::kCounter ? SHIM_EVENT_COUNTER
                                                  : SHIM_EVENT_INSTANT;
      event.kind = trace.subjects[row.subject].kind;
      event.flags = (row.flags & kUnfinished) != 0 ? SHIM_EVENT_UNFINISHED : 0;
      event.name = trace.subjects[row.subject].name;
      event.track = track;
      event.start_ns = row.start_ns - trace.origin_ns;
      event.self_ns = event.duration_ns = row.end_ns() - row.start_ns;
      event.value = row.shape == Shape::kCounter ? std::bit_cast<double>(row.duration_ns) : 0;
      return event;
    }

    void emit(shim_event& event, const Row& row) {
      attributes.resize(row.attribute_count);
      auto stored = trace.attributes.begin() + row.first_attribute;
      for (shim_attribute& attribute : attributes) {
        const Attribute& from = *stored++;
        attribute.key = trace.texts[from.key].data();
        attribute.text =
            from.is_text ? trace.texts[static_cast<uint32_t>(from.value)].data() : nullptr;
        attribute.number = from.is_text ? 0 : from.value;
      }
      if ((row.flags & kBlocking) != 0) {
        attributes.push_back({blocking_key, nullptr, 1});
      }
      flows.clear();
      for (uint32_t link = row.last_flow; link != 0; link = trace.flows[link - 1].previous) {
        flows.push_back(trace.flows[link - 1].flow);
      }
      event.attributes = attributes.data();
      event.attribute_count = attributes.size();
      event.flows = flows.data();
      event.flow_count = flows.size();
      is_wanted = is_wanted && visit(event);
    }

    const Trace& trace;
    EventVisitor visit;
    Progress& progress;
    const char* blocking_key;
    std::vector<uint16_t> open_calls;  // by name
    const shim_track* track = nullptr;
    std::vector<OpenCall> stack{};
    std::vector<shim_caller> callers{};
    std::vector<shim_attribute> attributes{};
    std::vector<shim_flow> flows{};
    bool is_wanted = true;
  };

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
