#include "formats/imported/trace_builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <shim/event.hpp>

#include "formats/imported/slices.hpp"

namespace shim::imported {
namespace {

const char* or_empty(const char* text) { return text != nullptr ? text : ""; }

void require_within(const char* what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    throw Error("{} is {}, but must be from {} to {}", what, value, least, most);
  }
}

}  // namespace

void TraceBuilder::require_own(const void* item, const char* what) const {
  if (const auto found = given_.find(item); found == given_.end() || found->second != what) {
    throw Error("it gave a {0} that is not from add_{0}", what);
  }
}

void TraceBuilder::warn(std::string_view message) {
  // A plugin may warn of every line.
  constexpr size_t kMostWarnings = 100;
  facts_.warn(format("{}: {}", file_,
                     facts_.warnings.size() < kMostWarnings ? message : "there are more warnings"));
}

const shim_process* TraceBuilder::add_process(uint32_t pid, const char* command) {
  const shim_process* process = tables_.add_process(pid, 0, "", or_empty(command));
  tables_.edit(process).start_ns = -1;
  given_.emplace(process, "process");
  return process;
}

void TraceBuilder::update_process(const shim_process& changed) {
  if (changed.index >= tables_.processes().size()) {
    throw Error("it gave a process that is not from add_process");
  }
  shim_process& process = tables_.edit(&changed);
  if (changed.parent != nullptr) {
    require_own(changed.parent, "process");
    if (changed.parent->index >= changed.index) {
      throw Error("it added the process {} before its parent", process.pid);
    }
    process.parent = changed.parent;
    process.parent_pid = changed.parent->pid;
  }
  require_within("a process's start_ns", changed.start_ns, -1, kLatestNs);
  require_within("a process's end_ns", changed.end_ns, -1, kLatestNs);
  require_within("a process's exit_status", changed.exit_status, -1, UINT8_MAX);
  require_within("a process's rank_count", changed.rank_count, 0, kMostRanks);
  require_within("a process's rank", changed.rank, -1, int64_t{changed.rank_count} - 1);
  tables_.set_rank(&process, changed.rank, changed.rank_count);
  process.host_name = tables_.intern(or_empty(changed.host_name));
  process.command = tables_.intern(or_empty(changed.command));
  process.start_ns = changed.start_ns;
  process.end_ns = changed.end_ns;
  process.cpu_ns = std::max<int64_t>(changed.cpu_ns, -1);
  process.peak_bytes = std::max<int64_t>(changed.peak_bytes, -1);
  process.exit_status = changed.exit_status;
  process.exit_signal = tables_.intern(or_empty(changed.exit_signal));
}

const shim_track* TraceBuilder::add_track(const shim_track& like) {
  require_own(like.process, "process");
  if (like.flags != 0 && (like.flags & SHIM_TRACK_DEVICE) == 0) {
    throw Error("only a track with SHIM_TRACK_DEVICE can have other flags");
  }
  const shim_track* track =
      like.flags != 0 ? tables_.device_track(like.process, recorder_,
                                             {like.flags & (SHIM_TRACK_WORK | SHIM_TRACK_SIMULATED),
                                              or_empty(like.device), or_empty(like.model),
                                              or_empty(like.unit), or_empty(like.name)})
                      : tables_.track(like.process, recorder_, like.thread_id, or_empty(like.name));
  given_.emplace(track, "track");
  return track;
}

const shim_name* TraceBuilder::add_name(const char* api, const char* name, uint64_t traits) {
  const shim_name* added = tables_.name(or_empty(api), or_empty(name), SHIM_KIND_UNKNOWN, traits);
  given_.emplace(added, "name");
  return added;
}

Lane& TraceBuilder::lane_of(const shim_event& event) {
  const bool is_call = event.type == SHIM_EVENT_CALL;
  Lane*& lane = lanes_[{event.track, is_call}];
  if (lane == nullptr) {
    require_own(event.track, "track");
    if (is_call && event.track->flags != 0) {
      throw Error("it put a call on a device's track, whose work must be spans");
    }
    lane = &trace_->lanes.emplace_back();
    lane->track = event.track;
    lane->holds_calls = is_call;
  }
  return *lane;
}

uint32_t TraceBuilder::subject_of(const shim_event& event) {
  const auto [entry, is_new] =
      subjects_.try_emplace({event.name, event.kind}, trace_->subjects.size());
  if (is_new) {
    require_own(event.name, "name");
    require_within("an event's kind", event.kind, 0, SHIM_KIND_IO);
    trace_->subjects.push_back(
        {tables_.name(event.name->api, event.name->name, event.kind), event.kind});
  }
  return entry->second;
}

void TraceBuilder::add_attributes(const shim_event& event, Row& row) {
  if (event.attribute_count > kMostArguments) {
    throw Error("more than the limit of {} attributes in an event", kMostArguments);
  }
  Texts& texts = trace_->texts;
  attributes_.clear();
  for (const shim_attribute& attribute : attributes_of(event)) {
    const bool is_text = attribute.text != nullptr;
    attributes_.push_back({is_text ? texts.id(attribute.text) : attribute.number,
                           texts.id(or_empty(attribute.key)),
                           is_text ? Attribute::kText : Attribute::kNumber});
  }
  trace_->set_attributes(row, attributes_);
}

void TraceBuilder::add_event(const shim_event& event) {
  if (event.type > SHIM_EVENT_COUNTER || event.message_count != 0 || event.stack != nullptr) {
    throw Error(
        "only calls, spans, instants and counters can be added, without messages or stacks");
  }
  require_within("an event's start_ns", event.start_ns, 0, kLatestNs);
  require_within("an event's duration_ns", std::max<int64_t>(event.duration_ns, 0), 0, kLongestNs);
  Row row{.start_ns = event.start_ns, .subject = subject_of(event)};
  if (event.type == SHIM_EVENT_COUNTER) {
    if (!std::isfinite(event.value)) {
      throw Error("the counter {} has a value that is no finite number", event.name->name);
    }
    row.shape = Shape::kCounter;
    row.duration_ns = std::bit_cast<int64_t>(event.value);
  } else if (event.type == SHIM_EVENT_INSTANT) {
    row.shape = Shape::kInstant;
  } else {
    row.duration_ns = event.duration_ns;
    row.flags = (event.flags & SHIM_EVENT_UNFINISHED) != 0 ? kUnfinished : 0;
  }
  add_attributes(event, row);
  for (const shim_flow& flow : flows_of(event)) {
    trace_->add_flow(row, flow.id,
                     flow.name != nullptr ? trace_->texts.id(flow.name) : FlowLink::kStart);
  }
  lane_of(event).rows.push_back(row);
  if (const shim_process* process = event.track->process;
      event.type == SHIM_EVENT_CALL && process->api_count < kMostApis &&
      apis_.emplace(process, event.name->api).second) {
    tables_.add_api(process, event.name->api);
  }
}

// Moves their times to the run's clock, which begins with the first process or event.
void TraceBuilder::time_processes() {
  int64_t last_ns = trace_->end_ns;
  for (const Lane& lane : trace_->lanes) {
    int64_t& start_ns = tables_.edit(lane.track->process).start_ns;
    const int64_t first_ns = lane.rows[0].start_ns;
    start_ns = start_ns < 0 ? first_ns : std::min(start_ns, first_ns);
  }
  int64_t& origin_ns = trace_->origin_ns;
  for (const shim_process& process : tables_.processes()) {
    origin_ns = process.start_ns < 0 ? origin_ns : std::min(origin_ns, process.start_ns);
    last_ns = std::max(last_ns, process.end_ns);
  }
  for (const shim_process& each : tables_.processes()) {
    shim_process& process = tables_.edit(&each);
    const bool has_span = process.start_ns >= 0 && process.end_ns >= process.start_ns;
    process.start_ns = std::max<int64_t>(process.start_ns - origin_ns, 0);
    process.end_ns = has_span ? process.end_ns - origin_ns : -1;
  }
  facts_.to_ns = last_ns - origin_ns;
  facts_.start_unix_ns = origin_ns;
  facts_.is_dated = origin_ns >= kEarliestDateNs;
}

void TraceBuilder::set_ending() {
  const std::deque<shim_process>& all = tables_.processes();
  if (std::ranges::count(all, nullptr, &shim_process::parent) != 1) {
    return;
  }
  if (*all.front().exit_signal != '\0') {
    facts_.ending = format("was killed by {}", all.front().exit_signal);
  } else if (all.front().exit_status >= 0) {
    facts_.ending = format("exited with status {}", all.front().exit_status);
  }
}

std::unique_ptr<EventSource> TraceBuilder::finish() {
  if (const uint64_t count = pair_and_sort(*trace_).lone_begins; count != 0) {
    warn(format("slices that have no end, and so last until the trace ends: {}", count));
  }
  cut_frames(*trace_);
  time_processes();
  set_ending();
  if (const uint64_t count = separate_overlaps(*trace_); count != 0) {
    warn(format("calls that do not nest in their thread, and are on its overlap lanes: {}", count));
  }
  name_overlaps(*trace_, tables_);
  pack(*trace_, std::make_shared<Shelf>(), 1);
  return open_source(std::move(trace_), tables_);
}

}  // namespace shim::imported
