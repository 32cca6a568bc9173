// The lines of the program that events belong to.
#pragma once

#include <map>
#include <shim/run.hpp>

namespace trace_analyzer::openmp {

struct Place {
  void report(const shim::Report& report) const;

  std::string name;  // "heat.c:41", or without debug information "heat+0x11a4"
  std::string function;
  std::string file;
  uint32_t line = 0;
};

// The stacks that lead to one line share a place.
class Places {
 public:
  // Null if the runtime gave none. `has_body` is for a construct that compilers make a function of.
  const Place* of(const shim_event& event, bool has_body);
  const Place* unknown() const { return &unknown_; }

 private:
  const Place* find(const shim_frame& frame);

  Place unknown_{"?", "", ""};
  std::map<std::pair<std::string, std::string>, Place> by_file_and_name_;
  std::vector<const Place*> by_stack_;
};

}  // namespace trace_analyzer::openmp
