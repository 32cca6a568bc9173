// What a run's journals and manifest say about its life.
#pragma once

#include <array>
#include <optional>
#include <set>

#include "base/unseen.hpp"
#include "capture/reader/programs.hpp"
#include "capture/reader/run_folder.hpp"
#include "capture/reader/run_windows.hpp"

namespace shim {

constexpr std::string_view kEntryEnd("\0\n", 2);

// Fields that it lacks are empty.
using JournalEntry = std::array<std::string, capture::kProgramFields.size() + 3>;

// The text must have a kEntryEnd.
JournalEntry take_entry(std::string_view& text);

struct Journal {
  explicit Journal(const RunFolder& folder);

  Strings warnings;
  std::vector<Unseen> unseen;
  std::vector<Program> programs;
  std::vector<WindowEdge> edges;
  std::string ending;           // as in RunFacts; of a job, that of the first rank to fail
  bool is_running = false;      // its launcher or first process is
  bool may_be_running = false;  // that process is on another host, and gives no sign of life
  std::set<int64_t> survivors;  // processes on this host that outlived the run, and still live
  std::optional<std::string> snapshot_cause;  // of a snapshot, in which nothing is running
};

// Nothing unless that folder is a snapshot.
std::optional<std::string> cause_of_snapshot(const Path& folder);

// The parts of an ending: a status or -1, and a signal's name or nothing.
int32_t status_in(std::string_view ending);
std::string signal_in(std::string_view ending);

}  // namespace shim
