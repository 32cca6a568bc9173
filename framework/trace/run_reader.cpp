#include "trace/run_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "trace/stream_decoder.hpp"

namespace shim {

using capture::text_of;

RunReader::RunReader(RunFolder folder) : folder_(std::move(folder)) {
  for (const Path& path : folder_.captures) {
    try {
      captures_.push_back({capture::CaptureIndex(path)});
    } catch (const Error& error) {
      if (folder_.captures.size() == 1) {
        throw;
      }
      warn(error.what());
    }
  }
  std::sort(captures_.begin(), captures_.end(), [](const Capture& left, const Capture& right) {
    return left.index.first_chunk_anchor.unix_ns < right.index.first_chunk_anchor.unix_ns;
  });
  for (Capture& capture : captures_) {
    const capture::FileHeader& header = capture.index.header;
    capture.process = tables_.add_process(header.pid, header.parent_pid, text_of(header.host_name),
                                          text_of(header.command));
    lost_events_ += header.lost_events;
    running_processes_ += capture.index.is_being_written() ? 1U : 0U;
  }
  if (is_still_growing()) {
    warn(format("the run is not over: {} of its processes still record", running_processes_));
  }
  fit_clocks();
  for (const Capture& capture : captures_) {
    describe_trouble(capture,
                     {capture.index, File::open(capture.index.path), tables_, capture.process});
  }
}

void RunReader::warn(const std::string& message) {
  if (!contains(folder_.warnings, message)) {
    folder_.warnings.push_back(message);
  }
}

void RunReader::fit_clocks() {
  for (Capture& capture : captures_) {
    const capture::FileHeader& header = capture.index.header;
    capture.clock = &clocks_[format("{} {} {}", text_of(header.host_name), text_of(header.boot_id),
                                    header.clock)];
    for (const capture::Anchor& anchor :
         {header.start, capture.index.last_chunk_anchor, header.exit}) {
      capture.clock->add(anchor);
    }
  }
  start_unix_ns_ = clocks_.empty() ? 0 : INT64_MAX;
  for (const auto& [name, clock] : clocks_) {
    start_unix_ns_ = std::min(start_unix_ns_, clock.earliest_unix_ns());
  }
  for (auto& [name, clock] : clocks_) {
    clock.set_origin(start_unix_ns_);
  }
}

int64_t RunReader::last_seen_ns(const Capture& capture) const {
  const capture::FileHeader& header = capture.index.header;
  if (header.exit.ticks != 0) {
    return capture.clock->time_ns(header.exit.ticks);
  }
  const Json& launched = folder_.manifest["launched"];
  if (launched["pid"].integer() == header.pid && launched.has("ended_unix_ns")) {
    return launched["ended_unix_ns"].integer() - start_unix_ns_;
  }
  return capture.clock->time_ns(capture.index.last_chunk_anchor.ticks);
}

void RunReader::describe_trouble(const Capture& capture, const capture::Definitions& definitions) {
  const capture::CaptureIndex& index = capture.index;
  const capture::FileHeader& header = index.header;
  for (const std::string& warning : definitions.warnings()) {
    warn(warning);
  }
  if (index.is_cut_short) {
    warn(format("{} is cut short, so its last events are missing", index.path.string()));
  }
  if (index.damaged_bytes != 0) {
    warn(format("{} is damaged; {} bytes were skipped", index.path.string(), index.damaged_bytes));
  }
  if (header.first_refusal_ticks != 0) {
    warn(format("process {} or a child of it could not extend its capture, first at {:.3f} s: {}",
                header.pid,
                static_cast<double>(capture.clock->time_ns(header.first_refusal_ticks)) / 1e9,
                header.refusal_errno == 0 ? "it reached GeneralSettings.capture.max_mib"
                                          : std::strerror(static_cast<int>(header.refusal_errno))));
  }
  if (header.exit.ticks == 0 && !index.threads_in_hooks.empty() && !index.is_being_written()) {
    for (const capture::ThreadStatus& thread : index.threads_in_hooks) {
      warn(format("process {} ended while thread {} was in a hook of the plugin {}", header.pid,
                  thread.thread_id, definitions.instance(thread.running.instance - 1U)));
    }
  }
}

bool RunReader::read_capture(Capture& capture, EventVisitor visit) {
  const File file = File::open(capture.index.path);
  capture::Definitions definitions(capture.index, file, tables_, capture.process);
  const capture::DecodeContext context{*capture.clock,  definitions,           tables_,
                                       capture.process, last_seen_ns(capture), visit};
  capture::ChunkBuffer chunk;
  for (const auto& [stream, places] : capture.index.streams) {
    capture::StreamDecoder decoder(context);
    for (const capture::ChunkPlace& place : places) {
      chunk.load(file, place);
      if (!decoder.decode(chunk)) {
        return false;
      }
    }
    if (!decoder.finish()) {
      return false;
    }
  }
  return true;
}

void RunReader::read(EventVisitor visit) {
  // Events that the visitor derives on the way are for later readers.
  const size_t derived_count = derived_.size();
  for (Capture& capture : captures_) {
    if (!read_capture(capture, visit)) {
      return;
    }
  }
  for (size_t index = 0; index < derived_count && visit(derived_[index].event); ++index) {
  }
}

void RunReader::add_derived(std::string_view recorder, std::string_view lane, std::string_view name,
                            shim_event event) {
  if (tables_.processes().empty()) {
    tables_.add_process(1, 0, "", "derived events");
  }
  Derived& derived = derived_.emplace_back();
  for (const shim_attribute& attribute : std::span(event.attributes, event.attribute_count)) {
    derived.attributes.push_back(
        {tables_.intern(attribute.key),
         attribute.text == nullptr ? nullptr : tables_.intern(attribute.text), attribute.number});
  }
  for (const shim_flow& flow : std::span(event.flows, event.flow_count)) {
    derived.flows.push_back({flow.id, flow.name == nullptr ? nullptr : tables_.intern(flow.name)});
  }
  if (event.type != SHIM_EVENT_INSTANT && event.type != SHIM_EVENT_COUNTER) {
    event.type = SHIM_EVENT_SPAN;
  }
  event.size = sizeof event;
  event.start_ns = std::max<int64_t>(event.start_ns, 0);
  event.self_ns = event.duration_ns = std::max<int64_t>(event.duration_ns, 0);
  event.depth = 0;
  event.name = tables_.name(recorder, name);
  const shim_track* like = event.track;
  if (like != nullptr && (like->flags & SHIM_TRACK_DEVICE) != 0) {
    event.track = tables_.device_track(
        like->process, recorder,
        {like->flags & SHIM_TRACK_SIMULATED, like->device, like->model, recorder, lane});
  } else {
    event.track = tables_.track(like != nullptr ? like->process : &tables_.processes().front(),
                                recorder, 0, lane);
  }
  event.flows = derived.flows.data();
  event.attributes = derived.attributes.data();
  event.totals = nullptr;
  derived.event = event;
}

}  // namespace shim
