// Decides which of one device's launches and copies are traced, and in which window.
#pragma once

#include <set>

#include "trace_settings.hpp"
#include "window.hpp"

namespace hw_trace {

// What all the windows of a process share.
struct Windows {
  int64_t count = 0;
  std::set<std::shared_ptr<Window>> unflushed;
  std::map<std::string, uint32_t> recipes_by_folder;
};

// Its counts go on when the device is released and acquired again.
class DeviceTraces {
 public:
  DeviceTraces(Pen& pen, const TraceSettings& settings, Windows& windows, uint32_t device,
               const gaudi::Chip& chip);

  void acquired();
  void released() { own_.counter.is_open &= settings_.phases.counts_launches(); }

  // Null if it is not traced. A window that opens includes the host's call, from `called_ns`.
  std::shared_ptr<Window> launch(uint32_t recipe_id, const std::string& recipe_name,
                                 int64_t called_ns);
  std::shared_ptr<Window> copy(int64_t called_ns);

  // These give false where the program has called them out of turn.
  bool start();
  bool stop();
  bool has_stopped_trace() const { return stopped_ != nullptr; }
  void request_files(bool wants_archive) {
    stopped_->mark_for_files(settings_.is_raw, wants_archive);
  }

  void missed(gaudi::Unit unit);

  // Warns if the ranges have left work out.
  void finish() const;

 private:
  struct Scope {
    shim::Phases::Counter counter;
    std::shared_ptr<Window> window;
    std::string folder;
  };

  std::shared_ptr<Window> take(const shim::Phases::Turn& turn, Scope& scope, int64_t called_ns);
  void open(const std::string& label, Scope& scope, int64_t time_ns);

  Pen& pen_;
  const TraceSettings& settings_;
  Windows& windows_;
  uint32_t device_;
  Lanes lanes_;
  Scope own_;
  std::map<uint32_t, Scope> by_recipe_;
  std::shared_ptr<Window> stopped_;
  uint64_t opened_by_program_ = 0;
  uint64_t counted_ = 0;
  uint64_t traced_ = 0;
  std::set<std::string> missed_units_;
};

}  // namespace hw_trace
