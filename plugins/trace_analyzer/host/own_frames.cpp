#include "host/own_frames.hpp"

#include <shim/scripts.h>

#include <utility>

#include "tools/range_names.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {

void OwnFrames::add(const shim_event& call) {
  std::vector<int64_t>& carried = carried_ns_[call.track];
  const size_t depth = call.caller_count;
  if (carried.size() < depth + 2) {
    carried.resize(depth + 2);
  }
  int64_t time_ns = std::exchange(carried[depth + 1], 0);
  add_to(time_ns,
         (call.flags & SHIM_EVENT_UNFINISHED) == 0 || is_frame(*call.name) ? call.self_ns : 0);
  const bool is_library = has_trait(*call.name, SHIM_TRAIT_LIBRARY_FRAME);
  has_libraries_ |= is_library;
  if (is_frame(*call.name) && !is_library) {
    add_to(charged_ns_[call.name], time_ns);
  } else if (!has_trait(*call.name, SHIM_TRAIT_UNCHARGED_FRAME)) {
    add_to(carried[depth], time_ns);
    most_unowned_ns_ = std::max(most_unowned_ns_, carried[0]);
  }
}

void OwnFrames::merge(const OwnFrames& other) {
  has_libraries_ |= other.has_libraries_;
  most_unowned_ns_ = std::max(most_unowned_ns_, other.most_unowned_ns_);
  for (const auto& [name, time_ns] : other.charged_ns_) {
    add_to(charged_ns_[name], time_ns);
  }
}

std::map<const shim_name*, int64_t> OwnFrames::leaders() const {
  int64_t all_ns = most_unowned_ns_;
  for (const auto& [name, time_ns] : charged_ns_) {
    add_to(all_ns, time_ns);
  }
  std::map<const shim_name*, int64_t> leaders;
  for (const auto& [name, time_ns] : charged_ns_) {
    if (has_libraries_ && time_ns > all_ns / 100) {
      leaders.emplace(name, time_ns);
    }
  }
  return leaders;
}

}  // namespace trace_analyzer
