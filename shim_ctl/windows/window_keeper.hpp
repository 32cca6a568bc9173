// Keeps the times of a run's windows on this host, and tells the summary when the last has ended.
#pragma once

#include <chrono>

#include "config/plan.hpp"
#include "runtime/recorder/window_switch.hpp"

namespace shim::ctl {

// For shim_ctl start and stop. Returns whether anything has changed.
bool turn_from_outside(capture::WindowSwitch& windows, const capture::RunFiles& files, bool starts);

class WindowKeeper {
 public:
  // Makes the run's page, if it has none. `plan` and `files` must outlast it.
  WindowKeeper(const Plan& plan, const capture::RunFiles& files, bool tells_summary);
  WindowKeeper(const WindowKeeper&) = delete;
  WindowKeeper& operator=(const WindowKeeper&) = delete;
  ~WindowKeeper() = default;

  // Valid until `finish`.
  capture::PageOrders& page_orders() const { return switch_.page_orders(); }

  // Does what is due. Returns how long it may be until the next look.
  std::chrono::nanoseconds look();

  // After the program has ended: waits for a summary that is being made, and lets go of the page.
  void finish();

 private:
  void heed_request();
  std::chrono::nanoseconds keep_times();
  std::chrono::nanoseconds tell_summary();

  const Plan& plan_;
  const capture::RunFiles& files_;
  capture::WindowSwitch switch_;
  bool tells_summary_;
  uint32_t summarised_edge_ = 0;
  pid_t summariser_ = 0;
};

// For a run with no launcher. It returns at once, and a process of its own goes on as long as that
// one lives.
void keep_windows_apart(const Plan& plan, int64_t pid);

}  // namespace shim::ctl
