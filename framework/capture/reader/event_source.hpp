// Where a RunReader's events come from: captures, or another tool's trace.
#pragma once

#include <shim/windows.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/unseen.hpp"
#include "capture/reader/event_tables.hpp"
#include "capture/reader/programs.hpp"
#include "capture/reader/run_cache.hpp"

namespace shim {

class StackTable;
namespace capture {
class RunCaptures;
}

// What a source says about its run when it is opened. It outlives the source.
struct RunFacts {
  // From any thread.
  void warn(const std::string& message) {
    const std::lock_guard lock(warnings_mutex);
    if (known_warnings.insert(message).second) {
      warnings.push_back(message);
    }
  }

  // These are about the warnings after the first `count`. The last gives the leader those of all.
  Strings take_warnings(size_t count);
  Strings sort_warnings(size_t count);
  void gather_warnings(Team& team, size_t count);

  // The processes that this one reads, if it shares the run with a team.
  std::optional<std::span<const uint32_t>> share_in(const Team* team) const {
    return team != nullptr ? std::optional(std::span(own_processes)) : std::nullopt;
  }

  void add_unseen(const Unseen& more) {
    if (std::ranges::count(unseen, more) == 0) {
      unseen.push_back(more);
    }
  }

  // The filter and what it has left, as an export stores them in its header.
  void store_filter(Json& header) const {
    if (!filter.empty()) {
      header.member("filter") = filter;
      header.member("has_holes") = has_holes;
      header.member("from_ns") = from_ns;
      header.member("to_ns") = to_ns;
    }
  }
  void load_filter(const Json& header) {
    filter = header["filter"].string();
    has_holes = header["has_holes"].boolean();
    constexpr int64_t kLatestNs = int64_t{1} << 60;
    from_ns = std::clamp<int64_t>(header["from_ns"].integer(), 0, kLatestNs);
    to_ns = std::clamp<int64_t>(header["to_ns"].integer(), from_ns, kLatestNs);
  }

  EventTables tables;
  Programs programs;
  Strings warnings;
  std::set<std::string> known_warnings;
  std::mutex warnings_mutex;
  std::vector<Unseen> unseen;
  std::string ending;  // as in "exited with status 3" or "was killed by SIGSEGV"; empty if unknown
  int64_t totals_from_ns = -1;
  int64_t start_unix_ns = 0;
  int64_t from_ns = 0;  // see shim_run
  int64_t to_ns = 0;
  std::string filter;  // also one with which the input was exported
  bool has_holes = false;
  std::vector<shim_window> windows;
  std::set<std::string, std::less<>> followers;  // the recorders that stop between windows
  bool is_dated = true;  // false if the start is on a clock of the trace's own
  bool is_still_growing = false;
  uint64_t lost_events = 0;
  uint32_t clock_count = 1;
  int64_t clock_error_ns = 0;  // see shim_run

  // Only of captures.
  StackTable* stacks = nullptr;
  capture::RunCaptures* captures = nullptr;
  std::string early_parts;  // from the launcher; see process/early_parts.hpp
  std::optional<RunCache> cache;
  std::vector<uint32_t> own_processes;  // those that this member of a team has opened
  bool needs_one_thread = false;
};

class Crew;
class Progress;

// Some of a run's processes, for one thread to read.
struct Share {
  std::span<const uint32_t> processes;  // by their indexes, in ascending order
  Crew& crew;
  Progress& progress;  // which counts in the source's weights
};

class EventSource {
 public:
  virtual ~EventSource() = default;

  // Gives the same events each time, process by process in order of their indexes.
  // False once the visitor has asked to stop.
  virtual bool read(EventVisitor visit) = 0;

  // What each process costs to read, as bytes of events. Empty if the source can only be read
  // whole, and then the next two are not called; see side_by_side.hpp.
  virtual std::vector<uint64_t> weights() const { return {}; }

  // As `read`, for some processes. Other threads may read others meanwhile.
  virtual bool read_share(const Share& /*share*/, EventVisitor /*visit*/) { return false; }

  // After the last share of a pass.
  virtual void end_pass() {}

  // How many events are not totals, if a whole read has told.
  virtual std::optional<uint64_t> timed_events() const { return std::nullopt; }

  // The capture file that holds the process's events, or an empty path.
  virtual Path capture_of(const shim_process& /*process*/) const { return {}; }
};

// Throws an Error if the input cannot be read.
using OpenSource = std::function<std::unique_ptr<EventSource>(RunFacts& facts)>;

}  // namespace shim
