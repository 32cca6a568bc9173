// All events of a run, streamed from its captures.
#pragma once

#include "trace/definitions.hpp"
#include "trace/run_folder.hpp"

namespace shim {

class RunReader {
 public:
  // A capture that cannot be read becomes a warning, or an Error if it is the only one.
  explicit RunReader(RunFolder folder);

  const RunFolder& folder() const { return folder_; }
  const EventTables& tables() const { return tables_; }
  int64_t start_unix_ns() const { return start_unix_ns_; }
  uint64_t lost_events() const { return lost_events_; }
  bool is_still_growing() const { return running_processes_ > 0; }
  const Strings& warnings() const { return folder_.warnings; }
  void warn(const std::string& message);

  void read(EventVisitor visit);

  // `visit` takes a const shim_event&, and returns false to stop.
  template <class Visit>
  void for_each(Visit visit) {
    read({[](void* data, const shim_event* event) { return (*static_cast<Visit*>(data))(*event); },
          &visit});
  }

  // Keeps a copy, which later reads give after the captured events.
  void add_derived(std::string_view recorder, std::string_view lane, std::string_view name,
                   shim_event event);

 private:
  struct Capture {
    capture::CaptureIndex index;
    capture::ClockFit* clock = nullptr;
    const shim_process* process = nullptr;
  };

  struct Derived {
    shim_event event;
    std::vector<shim_attribute> attributes;
    std::vector<shim_flow> flows;
  };

  void fit_clocks();
  int64_t last_seen_ns(const Capture& capture) const;
  void describe_trouble(const Capture& capture, const capture::Definitions& definitions);
  bool read_capture(Capture& capture, EventVisitor visit);

  RunFolder folder_;
  EventTables tables_;
  std::vector<Capture> captures_;
  std::map<std::string, capture::ClockFit> clocks_;
  std::deque<Derived> derived_;
  int64_t start_unix_ns_ = 0;
  uint64_t lost_events_ = 0;
  size_t running_processes_ = 0;
};

}  // namespace shim
