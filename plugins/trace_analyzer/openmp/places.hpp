// The lines of the program that events belong to.
#pragma once

#include <map>
#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <tuple>

namespace trace_analyzer::openmp {

struct Place {
  static constexpr bool kIsPointedTo = true;

  void report(const shim::Report& report) const;
  auto order() const { return std::tie(name, file); }

  std::string name;  // "heat.c:41", or without debug information "heat+0x11a4"
  std::string function;
  std::string file;
  uint32_t line = 0;
  uint32_t process = 0;  // the first to have it, which names the function
};

// For each place of another part, the one that stands for it here.
using OwnPlaces = std::map<const Place*, const Place*>;

// The stacks that lead to one line share a place.
class Places {
 public:
  // Null if the runtime gave none. `has_body` is for a construct that compilers make a function of.
  const Place* of(const shim_event& event, bool has_body);
  const Place* unknown() const { return &unknown_; }
  OwnPlaces merge(const Places& other);

 private:
  const Place* find(const shim_frame& frame, uint32_t process);

  Place unknown_{"?", "", ""};
  std::map<std::pair<std::string, std::string>, Place> by_file_and_name_;
  std::vector<std::pair<const shim_process*, const Place*>> by_stack_;

  SHIM_SAVED_EXCEPT((by_stack_), unknown_, by_file_and_name_);
};

}  // namespace trace_analyzer::openmp
