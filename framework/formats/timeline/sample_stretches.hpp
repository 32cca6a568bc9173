// For the timelines that Shim draws unasked: a thread's samples as spans, each named by the
// function that had most of them. A thousand marks a second would fill files and show nothing.
#pragma once

#include "formats/export.hpp"

namespace shim {

// The names and tracks of its spans last as long as it does.
class SampleStretches {
 public:
  explicit SampleStretches(TakeEvent take) : take_(std::move(take)) {}

  // False for an event that is none of its business.
  bool add(const shim_event& event) { return event.type == SHIM_EVENT_INSTANT && add_mark(event); }
  void finish();

 private:
  struct Stretch {
    const shim_track* track = nullptr;  // null while it is empty
    int64_t start_ns = 0;
    int64_t end_ns = 0;
    int64_t samples = 0;
    int64_t cpu_ns = 0;
    std::string_view function;
    const char* stack = "";
  };

  struct Share {
    int64_t cpu_ns = 0;
    const char* stack = "";
  };

  bool add_mark(const shim_event& event);
  void close_window();
  void draw();

  TakeEvent take_;
  Stretch window_;  // too short to be drawn
  std::map<std::string_view, Share> shares_;
  Stretch held_;  // the next window may lengthen it
  std::map<std::string_view, shim_name> names_;
  std::map<const shim_track*, std::pair<std::string, shim_track>> renamed_tracks_;
};

// The run's timeline, as Chrome trace events.
Exported export_timeline(RunReader& run, const Path& path, uint64_t most_bytes);

}  // namespace shim
