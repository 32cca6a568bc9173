// A library's write may be carried out by another API's, as by posix. Only one of them may count,
// and the inner one knows what reached which file.
#pragma once

#include <shim/traits.h>

#include <array>
#include <unordered_map>

#include "host/files.hpp"

namespace trace_analyzer {

class FileLayers {
 public:
  // For every call on a file, in order of their ends.
  bool is_counted_within(const shim_event& call, Access access) {
    const bool has_children = call.self_ns != call.duration_ns;
    if (call.type != SHIM_EVENT_CALL || access == Access::kOther ||
        (call.caller_count == 0 && !has_children)) {
      return false;
    }
    const size_t way = is_reading(access) ? 0 : access == Access::kSync ? 1 : 2;
    Inner& latest = by_thread_[call.track].at(way);
    if (has_children && latest.start_ns >= call.start_ns && latest.api != call.name->api &&
        (call.name->traits & SHIM_TRAIT_DECLARED) != 0) {
      return true;
    }
    latest = {call.start_ns, call.name->api};
    return false;
  }

 private:
  struct Inner {
    int64_t start_ns = -1;
    const char* api = nullptr;
  };

  std::unordered_map<const shim_track*, std::array<Inner, 3>> by_thread_;
};

}  // namespace trace_analyzer
