// Where the time went, by function, over all threads and processes.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <shim/saving.hpp>

#include "host/own_frames.hpp"
#include "host/times.hpp"
#include "tools/merging.hpp"

namespace trace_analyzer {

class FunctionTable {
 public:
  // A call or a totals event.
  void add(const shim_event& event);
  void merge(FunctionTable&& other);

  // In calls other than ranges, over all threads.
  int64_t time_ns() const;

  void report(const shim::Report& report, const std::string& sort, uint32_t flags) const;

  // How to read the rows of the program's compiled functions, and which to leave out.
  void note_compiled(const shim::Report& report, const std::string& sort) const;

 private:
  // Two profilers in one chain see the same calls, so each has rows of its own.
  struct Row {
    bool is_plugins() const { return name->api == recorder; }  // spans, and not calls

    const shim_name* name = nullptr;
    const char* recorder = nullptr;
    Row* other_recorder = nullptr;
    Arrival arrival;
    bool has_details = false;  // totals know nothing of children, bytes and errors
    bool is_compiled = false;  // a frame that computes, so that its thread is not idle
    Times times;
    uint64_t child_calls = 0;
    std::optional<uint64_t> bytes;
    uint64_t errors = 0;
    const shim_track* latest_track = nullptr;
    int64_t* latest_self_ns = nullptr;  // of a frame: that track's entry in frames_self_ns_

    SHIM_SAVED_EXCEPT((other_recorder, latest_track, latest_self_ns), name, recorder, arrival,
                      has_details, is_compiled, times, child_calls, bytes, errors);
  };

  Row& row_of(const shim_name& name, const shim_track& track) {
    Row* first = name.index < rows_by_name_.size() ? rows_by_name_[name.index] : nullptr;
    return first != nullptr && first->recorder == track.recorder
               ? *first
               : find_row(name, track.recorder, track.process->index);
  }

  Row& find_row(const shim_name& name, const char* recorder, uint32_t process);
  void add_details(const shim_event& event, Row& row);
  std::map<const shim_name*, int64_t> weigh_frames() const;
  std::map<const shim_name*, int64_t> idle_times() const;
  std::vector<const Row*> sorted(const std::string& sort) const;

  std::deque<Row> rows_;
  std::vector<Row*> rows_by_name_;
  std::map<std::pair<const shim_track*, const shim_name*>, int64_t> frames_self_ns_;
  std::set<const shim_track*> working_threads_;  // whose frames call more than frames
  OwnFrames own_frames_;
  std::map<std::pair<const shim_track*, const shim_name*>, int64_t> file_waits_ns_;
  std::set<const shim_track*> launching_threads_;

  SHIM_SAVED_EXCEPT((rows_by_name_), rows_, frames_self_ns_, working_threads_, own_frames_,
                    file_waits_ns_, launching_threads_);
};

}  // namespace trace_analyzer
