// The processes, tracks and names that events point to. Their addresses never change.
#pragma once

#include <shim/events.h>

#include <deque>
#include <map>
#include <set>
#include <string>
#include <tuple>

namespace shim {

// Returns false to stop.
struct EventVisitor {
  bool (*visit)(void* data, const shim_event* event);
  void* data;

  bool operator()(const shim_event& event) const { return visit(data, &event); }
};

class EventTables {
 public:
  const char* intern(std::string_view text);

  const shim_process* add_process(uint32_t pid, uint32_t parent_pid, std::string_view host_name,
                                  std::string_view command);
  const shim_name* name(std::string_view api, std::string_view name);

  // A thread is known by its id, and takes the latest name. A lane, with id 0, is known by name.
  const shim_track* track(const shim_process* process, std::string_view recorder,
                          uint32_t thread_id, std::string_view name);

  const std::deque<shim_process>& processes() const { return processes_; }

  using Names = std::map<std::pair<const char*, const char*>, shim_name>;
  const Names& names() const { return names_; }

 private:
  using TrackKey = std::tuple<uint32_t, const char*, uint32_t, const char*>;

  std::set<std::string, std::less<>> strings_;
  std::deque<shim_process> processes_;
  Names names_;
  std::map<TrackKey, shim_track> tracks_;
};

const char* name_of_type(uint16_t event_type);
const char* name_of_kind(uint16_t kind);

}  // namespace shim
