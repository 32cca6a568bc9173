// Where a RunReader's events come from: captures, or another tool's trace.
#pragma once

#include <shim/windows.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/unseen.hpp"
#include "capture/reader/event_tables.hpp"
#include "capture/reader/programs.hpp"

namespace shim {

// What a source says about its run when it is opened. It outlives the source.
struct RunFacts {
  void warn(const std::string& message) {
    if (!contains(warnings, message)) {
      warnings.push_back(message);
    }
  }

  void add_unseen(const Unseen& more) {
    if (std::ranges::count(unseen, more) == 0) {
      unseen.push_back(more);
    }
  }

  EventTables tables;
  Programs programs;
  Strings warnings;
  std::vector<Unseen> unseen;
  std::string ending;  // as in "exited with status 3" or "was killed by SIGSEGV"; empty if unknown
  int64_t totals_from_ns = -1;
  int64_t start_unix_ns = 0;
  int64_t from_ns = 0;  // see shim_run
  int64_t to_ns = 0;
  bool has_holes = false;
  std::vector<shim_window> windows;
  std::set<std::string, std::less<>> followers;  // the recorders that stop between windows
  bool is_dated = true;  // false if the start is on a clock of the trace's own
  bool is_still_growing = false;
  uint64_t lost_events = 0;
  uint32_t clock_count = 1;
  int64_t clock_error_ns = 0;  // see shim_run
};

class EventSource {
 public:
  virtual ~EventSource() = default;

  // Gives the same events each time, process by process in order of their indexes.
  // False once the visitor has asked to stop.
  virtual bool read(EventVisitor visit) = 0;

  // How many events are not totals, if a whole read has told.
  virtual std::optional<uint64_t> timed_events() const { return std::nullopt; }

  // The capture file that holds the process's events, or an empty path.
  virtual Path capture_of(const shim_process& /*process*/) const { return {}; }
};

// Throws an Error if the input cannot be read.
using OpenSource = std::function<std::unique_ptr<EventSource>(RunFacts& facts)>;

}  // namespace shim
