// What a name's traits say, and which ranges are one series.
#pragma once

#include <shim/events.h>
#include <shim/relations.h>
#include <shim/traits.h>

#include <cstring>
#include <map>
#include <shim/event.hpp>
#include <shim/saving.hpp>
#include <string>
#include <vector>

namespace trace_analyzer {

// Whether it has any of them.
inline bool has_trait(const shim_name& name, uint64_t traits) {
  return (name.traits & traits) != 0;
}

inline bool is_range(const shim_name& name) { return has_trait(name, SHIM_TRAIT_RANGE); }
inline bool is_region(const shim_name& name) { return has_trait(name, SHIM_TRAIT_REGION); }
inline bool is_frame(const shim_name& name) { return has_trait(name, SHIM_TRAIT_FRAME); }

// Libraries' helper threads idle in such a call for the whole run.
inline bool is_helpers_wait(const shim_name& function, const shim_track& thread) {
  return has_trait(function, SHIM_TRAIT_WAITS_FOR_FILES) && thread.thread_id != thread.process->pid;
}

// A piece of a frame, which is counted with its last piece.
inline bool continues(const shim_event& call) {
  return call.attribute_count != 0 && is_frame(*call.name) &&
         shim::number_attribute(call, SHIM_KEY_CONTINUES) != 0;
}

inline bool waits_for_thread(const shim_name& name) {
  return has_trait(name, SHIM_TRAIT_WAITS_FOR_THREAD | SHIM_TRAIT_WAITS_FOR_LOCK);
}

// Numbered ranges, such as "ProfilerStep#7", go by one name: "ProfilerStep#N".
class Series {
 public:
  // Any other name is its own.
  const shim_name& of(const shim_name& name) {
    const shim_name* known = name.index < by_index_.size() ? by_index_[name.index] : nullptr;
    return known != nullptr ? *known : find(name);
  }

  // What `other` has given, or its text, as this gives it.
  const shim_name& adopt(const shim_name& name, const Series& other);
  const char* adopt(const char* text, const Series& other);

 private:
  struct Entry {
    shim_name name;
    const shim_name* lowest;  // of its members, by API
  };

  const shim_name& find(const shim_name& name);
  // Null unless `text` is the name of one of its series.
  const shim_name* member_of(const char* text) const;

  std::vector<const shim_name*> by_index_;
  std::map<std::string, Entry, std::less<>> series_;

  SHIM_SAVED_EXCEPT((by_index_), series_);
};

}  // namespace trace_analyzer
