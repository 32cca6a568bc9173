// Events in the form that synProfilerGetTrace gives a program.
#pragma once

#include <shim/events.h>
#include <synapse_common_types.h>

#include <map>
#include <string>
#include <vector>

namespace gaudi {

class TraceBuffer {
 public:
  void add(const shim_event& event);

  size_t event_count() const { return entries_.size(); }
  size_t bytes() const;

  // Metadata first, and then the events by time. `buffer` has room for bytes().
  void copy_to(char* buffer);

 private:
  // Its strings are offsets into `strings_`.
  struct Entry {
    char type;
    size_t name;
    size_t category;
    int64_t start_ns;
    int64_t duration_ns;
    uint32_t engine_type;
    uint32_t engine;
    uint32_t context;
    size_t first_argument;
    size_t second_argument;
    double value;
  };

  size_t store(const std::string& text);
  void add_name(const char* what, const std::string& name, const Entry& of);
  Entry place(const shim_track& track);
  static synTraceEvent expand(const Entry& entry, const char* strings);

  std::vector<Entry> entries_;
  std::string strings_{'\0'};
  std::map<std::string, size_t> offsets_{{"", 0}};
  std::map<std::string, uint32_t> engine_types_;
  std::map<uint32_t, uint32_t> engines_;  // by track
};

}  // namespace gaudi
