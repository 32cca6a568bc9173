// Which calls are the program's named ranges, and which of those are one series.
#pragma once

#include <shim/events.h>
#include <shim/runtimes.h>

#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace trace_analyzer {

inline bool is_range(const shim_name& name) { return shim_is_range_api(name.api); }

// What runs within these is the program's own code, as it is within a range.
inline bool is_openmp(const shim_name& name) { return std::strcmp(name.api, "openmp") == 0; }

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
    const shim_name* lowest;  // of its members, by index
  };

  const shim_name& find(const shim_name& name);
  // Null unless `text` is this one's copy of a series' name.
  const shim_name* member_of(const char* text) const;

  std::vector<const shim_name*> by_index_;
  std::map<std::string, Entry, std::less<>> series_;
};

}  // namespace trace_analyzer
