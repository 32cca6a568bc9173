// An export format is a sink that is fed events.
#pragma once

#include <shim/waits.h>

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
std::unique_ptr<EventSink> open_perfetto_sink(const SinkContext& context);
std::unique_ptr<EventSink> open_sqlite_sink(const SinkContext& context);
std::unique_ptr<EventSink> open_folded_sink(const SinkContext& context);

// These fill an empty folder.
std::unique_ptr<EventSink> open_tau_sink(const RunReader& run, const Path& folder);
std::unique_ptr<EventSink> open_otf2_sink(const RunReader& run, const Path& folder);

// See FindEarlierExport.
std::vector<Path> find_tau_export(const Path& folder);
std::vector<Path> find_otf2_export(const Path& folder);

// When it began and how far it can be trusted, as keys and values.
std::vector<std::pair<const char*, std::string>> describe_run(const RunReader& run,
                                                              bool is_simulated);

inline bool is_device(const shim_track& track) { return (track.flags & SHIM_TRACK_DEVICE) != 0; }

// For the names of events, in formats whose viewers sum them over all tracks.
inline const char* simulation_suffix(const shim_track& track) {
  return is_simulated(track) ? " [simulated]" : "";
}

inline bool has_value(const shim_event& event) {
  return event.type == SHIM_EVENT_COUNTER || shim_is_sample(&event) || shim_is_wait(&event);
}

inline uint64_t unfinished_count(const shim_event& event) {
  if (event.totals != nullptr) {
    return event.totals->unfinished_calls;
  }
  return (event.flags & SHIM_EVENT_UNFINISHED) != 0 ? 1 : 0;
}

inline bool is_analyzed_node(const shim_event& event) {
  return event.type == SHIM_EVENT_SPAN && is_device(*event.track) &&
         std::string_view(event.track->name).starts_with("Analyzed nodes");
}

}  // namespace shim
