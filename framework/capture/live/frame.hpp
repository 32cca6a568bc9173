// What a run did between two moments, and what it was in at the second.
#pragma once

#include <shim/events.h>

#include <map>
#include <optional>

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim::live {

// Its times are ticks until they reach a frame, and nanoseconds there.
struct Figures {
  void add(const Figures& more) {
    calls += more.calls;
    errors += more.errors;
    bytes += more.bytes;
    self_time += more.self_time;
    total_time += more.total_time;
    has_bytes = has_bytes || more.has_bytes;
  }

  uint64_t calls = 0;  // that ended
  uint64_t errors = 0;
  uint64_t bytes = 0;
  uint64_t self_time = 0;   // within the frame, also of calls that go on
  uint64_t total_time = 0;  // of the calls that ended
  bool has_bytes = false;
};

struct OpenCall {
  const shim_name* name;
  int64_t age_ns;
  std::string subject{};  // its file, or another text that it has
  std::vector<shim_message> awaited{};
};

struct BusyThread {
  uint32_t id;
  std::string name;
  std::vector<OpenCall> calls;  // innermost first
  bool is_from_totals = false;  // so the call may be older, and may have been abandoned
};

struct ProcessFrame {
  uint32_t pid = 0;
  int32_t rank = -1;
  std::string command;
  bool has_ended = false;
  bool is_partial = false;  // it did more than its figures say
  bool is_full = false;
  bool has_totals = false;
  bool may_hide_callers = false;  // calls that began in what was not read
  uint64_t read_bytes = 0;
  uint64_t unread_bytes = 0;
  uint64_t lost_events = 0;
  std::map<const shim_name*, Figures> functions;
  std::vector<BusyThread> threads;
  std::map<const shim_frame*, double> stacks;  // CPU nanoseconds
};

enum class RunState { kRecording, kStopped, kOver };

struct Frame {
  int64_t unix_ns = 0;
  int64_t interval_ns = 0;
  int64_t run_age_ns = 0;
  RunState state = RunState::kRecording;
  bool has_switched = false;  // it started or stopped within the frame
  uint64_t unread_processes = 0;
  uint64_t other_hosts = 0;
  std::string ending;  // as in "exited with status 0"; may be empty
  Path folder;         // where the run is once it is over
  std::vector<ProcessFrame> processes;
};

}  // namespace shim::live
