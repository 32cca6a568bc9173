// Weighs the program's own functions, where an interpreter tells them from those of libraries.
#pragma once

#include <shim/events.h>

#include <map>
#include <shim/saving.hpp>
#include <unordered_map>
#include <vector>

namespace trace_analyzer {

class OwnFrames {
 public:
  // A frame, or a call within one.
  void add(const shim_event& call);
  void merge(const OwnFrames& other);

  // Those that should lead a ranking, with their own time and that of the libraries they call.
  std::map<const shim_name*, int64_t> leaders() const;

 private:
  // By thread and depth: library time that is waiting for its caller to end.
  std::unordered_map<const shim_track*, std::vector<int64_t>> carried_ns_;
  std::unordered_map<const shim_name*, int64_t> charged_ns_;
  int64_t most_unowned_ns_ = 0;  // of one thread, in libraries that no own function called
  bool has_libraries_ = false;

  SHIM_SAVED_EXCEPT((carried_ns_), charged_ns_, most_unowned_ns_, has_libraries_);
};

}  // namespace trace_analyzer
