// One trace of one device: its bounded buffer, its monitors and its files.
#pragma once

#include "model/device.hpp"
#include "pen.hpp"

namespace hw_trace {

struct FileName {
  std::string folder;
  std::string name;
};

class Window {
 public:
  Window(Pen& pen, Lanes lanes, int64_t number, int64_t opened_ns, uint64_t buffer_bytes,
         FileName file);

  const Lanes& lanes() const { return lanes_; }
  int64_t number() const { return number_; }

  // Takes room for a span in the trace buffer, or counts it as lost.
  bool admit_span() { return admit(2); }

  bool has_overflowed() const { return has_overflowed_; }

  // Tells the monitors.
  void submitted(int64_t time_ns) {
    mark_monitors(gaudi::Measure::kSubmissions, "submission", time_ns);
  }
  void played(const gaudi::Work& work, const gaudi::Played& played) {
    if (!meters_.empty()) {
      measure_all(work, played);
    }
  }

  // Writes the monitors' values up to a time that no later work reaches back to. Returns whether
  // any are left.
  bool flush(int64_t horizon_ns);

  // Records that the trace is to have files, and that synProfilerStop has ended it.
  void mark_for_files(bool is_raw, bool wants_archive);
  void mark_stopped();

 private:
  // By how much a monitor's value and its number of causes change.
  struct Change {
    double amount = 0;
    int causes = 0;
  };

  struct Meter {
    std::map<int64_t, Change> changes;
    Change level;
  };

  bool admit(uint64_t hardware_events) {
    constexpr uint64_t kHardwareEventBytes = 16;
    used_bytes_ += hardware_events * kHardwareEventBytes;
    if (used_bytes_ > buffer_bytes_) {
      lose_event();
    }
    return used_bytes_ <= buffer_bytes_;
  }

  void lose_event();
  void measure_all(const gaudi::Work& work, const gaudi::Played& played);
  void mark_monitors(gaudi::Measure measure, const char* name, int64_t time_ns);
  void measure(gaudi::Measure measure, int64_t start_ns, int64_t end_ns, double amount);

  Pen& pen_;
  Lanes lanes_;
  int64_t number_;
  int64_t opened_ns_;
  uint64_t buffer_bytes_;
  uint64_t used_bytes_ = 0;
  bool has_overflowed_ = false;
  FileName file_;
  std::map<gaudi::Measure, Meter> meters_;  // of the monitors that are on
};

}  // namespace hw_trace
