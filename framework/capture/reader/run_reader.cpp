#include "capture/reader/run_reader.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "capture/reader/capture_source.hpp"

namespace shim {

RunReader::RunReader(RunFolder folder)
    : RunReader(std::move(folder),
                [this](RunFacts& facts) { return open_captures(folder_, facts); }) {}

RunReader::RunReader(RunFolder folder, const OpenSource& open) : folder_(std::move(folder)) {
  for (const std::string& warning : folder_.warnings) {
    facts_.warn(warning);
  }
  source_ = open(facts_);
}

void RunReader::narrow(const EventFilter& filter) {
  if (!filter.text.empty()) {
    source_ = filter_events(std::move(source_), filter, facts_);
    facts_.filter += (facts_.filter.empty() ? "" : " ") + filter.text;
  }
}

void RunReader::read(EventVisitor visit) {
  // Events that the visitor derives on the way are for later readers.
  const size_t derived_count = derived_.size();
  if (source_->read(visit)) {
    read_derived(visit, derived_count);
  }
}

void RunReader::read_derived(EventVisitor visit, size_t most) {
  const size_t count = std::min(most, derived_.size());
  for (size_t index = 0; index < count && visit(derived_[index].event); ++index) {
  }
}

uint64_t RunReader::count_timed_events(uint64_t limit) {
  if (const std::optional<uint64_t> known = source_->timed_events()) {
    return *known + derived_.size();
  }
  uint64_t count = 0;
  for_each([&](const shim_event& event) {
    count += event.type == SHIM_EVENT_TOTALS ? 0 : 1;
    return count <= limit;
  });
  return count;
}

const shim_event& RunReader::add_derived(std::string_view recorder, std::string_view lane,
                                         std::string_view name, shim_event event) {
  if (facts_.tables.processes().empty()) {
    facts_.tables.add_process(1, 0, "", "derived events");
  }
  Derived& derived = derived_.emplace_back();
  for (const shim_attribute& attribute : std::span(event.attributes, event.attribute_count)) {
    derived.attributes.push_back(
        {facts_.tables.intern(attribute.key),
         attribute.text == nullptr ? nullptr : facts_.tables.intern(attribute.text),
         attribute.number});
  }
  for (const shim_flow& flow : std::span(event.flows, event.flow_count)) {
    derived.flows.push_back(
        {flow.id, flow.name == nullptr ? nullptr : facts_.tables.intern(flow.name)});
  }
  if (event.type != SHIM_EVENT_INSTANT && event.type != SHIM_EVENT_COUNTER) {
    event.type = SHIM_EVENT_SPAN;
  }
  event.size = sizeof event;
  event.start_ns = std::max<int64_t>(event.start_ns, 0);
  event.self_ns = event.duration_ns = std::max<int64_t>(event.duration_ns, 0);
  event.flags |= kDerivedFlag;
  event.depth = 0;
  event.name = facts_.tables.name(recorder, name);
  const shim_track* like = event.track;
  if (like != nullptr && (like->flags & SHIM_TRACK_DEVICE) != 0) {
    event.track = facts_.tables.device_track(
        like->process, recorder,
        {like->flags & SHIM_TRACK_SIMULATED, like->device, like->model, recorder, lane});
  } else {
    event.track = facts_.tables.track(
        like != nullptr ? like->process : &facts_.tables.processes().front(), recorder, 0, lane);
  }
  event.flows = derived.flows.data();
  derived.messages.assign(event.messages, event.messages + event.message_count);
  event.messages = derived.messages.data();
  event.attributes = derived.attributes.data();
  event.totals = nullptr;
  event.group = nullptr;
  event.repeat_count = 0;
  event.caller_count = 0;
  return derived.event = event;
}

}  // namespace shim
