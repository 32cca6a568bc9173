// What a run's folder holds about its windows, and the settings that plan them.
#pragma once

#include <shim/support/rounding.hpp>

#include "base/json.hpp"
#include "capture/format/format.hpp"
#include "capture/format/page_orders.hpp"
#include "capture/format/window_edges.hpp"

namespace shim::capture {

// HOST.window.page holds a WindowPage, which that host's processes have mapped.
constexpr const char* kWindowPageEnding = ".window.page";

// For other hosts: "start" or "stop", a space, and the Unix nanoseconds of the request.
constexpr const char* kWindowRequestName = "window.request";

// In a journal: the edge's number; its cause; ticks; Unix nanoseconds.
constexpr const char* kWindowEntry = "window";

// In the definitions: the name of an instance that follows start and stop. `b` is its index.
constexpr auto kFollower = static_cast<DefinitionCode>(0xFFD8);

// The low half of a state is the number of the latest edge, which is even for a start. The high
// half counts the starts from outside.
constexpr uint32_t kBeforeWindows = 1;
constexpr uint32_t kFirstWindow = 2;
constexpr uint64_t kOutsideStart = uint64_t{1} << 32;

constexpr uint32_t edge_of(uint64_t state) { return static_cast<uint32_t>(state); }
constexpr bool is_window_open(uint64_t state) { return state % 2 == 0; }

enum WindowFlag : uint32_t {
  kProgramWaits = 1,   // a process's plugins have all begun stopped
  kProgramStarted = 2  // a process has started them
};

struct alignas(kBlockBytes) WindowPage {
  uint64_t state = kFirstWindow;       // every call reads it; 0 while the page is being made
  alignas(64) int64_t changed_ns = 0;  // CLOCK_MONOTONIC at the latest edge, or when it was made
  int64_t request_unix_ns = 0;         // of the latest request that this host has heeded
  uint64_t most_marker_calls = 0;      // in any one process, up to the last that matters
  uint32_t holders = 0;                // processes that are within a range of the marker's calls
  uint32_t planned_end = 0;            // the edge after which the settings start no more
  uint32_t clock = 0;                  // as in FileHeader
  uint32_t flags = 0;                  // WindowFlag
  WindowEdges edges{};
  PageOrders page_orders{};  // here, since every process has this page mapped already
};
static_assert(sizeof(WindowPage) == kBlockBytes);

// GeneralSettings.window
struct WindowSettings {
  explicit WindowSettings(const Json& general)
      : delay_ns(nearest_integer(general["window.delay_s"].number() * 1e9)),
        duration_ns(nearest_integer(general["window.duration_s"].number() * 1e9)),
        marker(general["window.marker"].string()),
        calls(general["window.calls"].string()),
        begins_stopped(general["window.stopped"].boolean() || delay_ns != 0 || !marker.empty()) {}

  bool are_given() const { return begins_stopped || duration_ns != 0; }

  int64_t delay_ns;
  int64_t duration_ns;
  std::string marker;
  std::string calls;
  bool begins_stopped;
};

}  // namespace shim::capture
