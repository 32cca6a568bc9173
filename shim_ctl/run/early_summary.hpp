// Begins a run's summary while its program runs: decides whether and when, and with which clock.
#pragma once

#include <optional>

#include "config/resolve.hpp"
#include "run/early_worker.hpp"

namespace shim::ctl {

class EarlySummary {
 public:
  // Throws an Error if SHIM_EARLY_SUMMARY or SHIM_CORES has no known value.
  EarlySummary(const Plan& plan, const Resolved& resolved);

  // Just before the program starts.
  void note_launch();

  // Now and then while it runs.
  void look(int64_t program_pid);

  // Returns packed EarlyParts, and adds their clock to the manifest; or else nothing.
  std::string finish(Json& manifest);

 private:
  enum class Mode { kAuto, kAlways, kNever };

  static Mode wanted_mode();
  bool is_worth_starting() const;
  int64_t find_origin(int64_t program_pid) const;

  const Plan& plan_;
  Strings allowing_;  // the instances that allow it
  Mode mode_ = wanted_mode();
  shim_clock kind_ = capture::fastest_clock();
  capture::PinnedClock clock_{};
  std::optional<EarlyWorker> worker_;
};

}  // namespace shim::ctl
