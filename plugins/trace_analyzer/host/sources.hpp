// Short words for where functions are defined, which keep those of one name apart.
#pragma once

#include <shim/events.h>

#include <map>
#include <set>
#include <string>

namespace trace_analyzer {

class Sources {
 public:
  void add(const shim_name& name);

  // The file's name, with a folder or the line only where another function needs that. So most
  // stay the same when the program is edited or moved.
  std::string of(const shim_name& name) const;

 private:
  using Lines = std::set<uint32_t>;

  // By function, and by path spelled backwards, so that a path's nearest rivals lie beside it.
  std::map<std::string_view, std::map<std::string, Lines>> places_;
};

}  // namespace trace_analyzer
