// An export format is a sink that is fed events.
#pragma once

#include <shim/event.hpp>

#include "formats/export.hpp"

namespace shim {

// All of it outlives the sink.
struct SinkContext {
  const RunReader& run;
  const ExportRequest& request;
  const File& file;
};

class EventSink {
 public:
  virtual ~EventSink() = default;

  // False if the format has no place for the event.
  virtual bool add(const shim_event& event) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<EventSink> open_json_sink(const SinkContext& context);
std::unique_ptr<EventSink> open_csv_sink(const SinkContext& context);
std::unique_ptr<EventSink> open_gaudi_json_sink(const SinkContext& context);
std::unique_ptr<EventSink> open_gaudi_csv_sink(const SinkContext& context);
std::unique_ptr<EventSink> open_hltv_sink(const SinkContext& context);

inline bool is_device(const shim_track& track) { return (track.flags & SHIM_TRACK_DEVICE) != 0; }
inline bool is_simulated(const shim_track& track) {
  return (track.flags & SHIM_TRACK_SIMULATED) != 0;
}

inline bool is_work(const shim_event& event) {
  return event.type == SHIM_EVENT_SPAN && (event.track->flags & SHIM_TRACK_WORK) != 0;
}

inline bool is_analyzed_node(const shim_event& event) {
  return event.type == SHIM_EVENT_SPAN && is_device(*event.track) &&
         std::string_view(event.track->name).starts_with("Analyzed nodes");
}

}  // namespace shim
