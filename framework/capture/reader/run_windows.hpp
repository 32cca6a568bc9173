// A stored run's windows: from the edges in its journals, to events that keep within them.
#pragma once

#include "capture/reader/event_source.hpp"
#include "capture/reader/run_folder.hpp"

namespace shim {

// In the manifest of an archive, whose journals have no edges.
constexpr const char* kWindowsKey = "windows";

struct WindowEdge {
  std::string host;
  int64_t number;  // even for a start
  std::string cause;
  uint64_t ticks;
  int64_t unix_ns;
};

// The windows that the settings asked for and that did not come, as warnings.
Strings describe_missed_windows(const RunFolder& folder, const std::vector<WindowEdge>& edges,
                                bool is_running);

// Fills in facts.windows, once the run's start and end are known. Where hosts differ, a window is
// the time in which any of them recorded.
void find_windows(const RunFolder& folder, std::vector<WindowEdge> edges,
                  const std::function<int64_t(const WindowEdge&)>& time_of, RunFacts& facts);

// For kWindowsKey.
Json windows_json(const std::vector<shim_window>& windows, int64_t start_unix_ns);

// Whether the run goes on, but is between windows.
bool is_between_windows(const std::vector<WindowEdge>& edges);

// The host events of facts.followers are cut at the end of the first window that they touch, and
// dropped if they touch none.
std::unique_ptr<EventSource> keep_to_windows(std::unique_ptr<EventSource> source,
                                             const RunFacts& facts);

}  // namespace shim
