#include "trace/event_tables.hpp"

#include <array>

namespace shim {

const char* EventTables::intern(std::string_view text) {
  const auto found = strings_.find(text);
  return (found != strings_.end() ? found : strings_.emplace(text).first)->c_str();
}

const shim_process* EventTables::add_process(uint32_t pid, uint32_t parent_pid,
                                             std::string_view host_name, std::string_view command) {
  processes_.push_back({sizeof(shim_process), static_cast<uint32_t>(processes_.size()), pid,
                        parent_pid, intern(host_name), intern(command)});
  return &processes_.back();
}

const shim_name* EventTables::name(std::string_view api, std::string_view name) {
  const shim_name fresh{sizeof fresh, static_cast<uint32_t>(names_.size()), intern(api),
                        intern(name)};
  return &names_.try_emplace({fresh.api, fresh.name}, fresh).first->second;
}

const shim_track* EventTables::track(const shim_process* process, std::string_view recorder,
                                     uint32_t thread_id, std::string_view name) {
  const shim_track fresh{sizeof fresh,     static_cast<uint32_t>(tracks_.size()),
                         process,          intern(name),
                         intern(recorder), thread_id};
  const TrackKey key{process->index, fresh.recorder, thread_id,
                     thread_id == 0 ? fresh.name : nullptr};
  shim_track& track = tracks_.try_emplace(key, fresh).first->second;
  track.name = fresh.name;
  return &track;
}

const char* name_of_type(uint16_t event_type) {
  constexpr std::array kNames{"call", "span", "instant", "counter", "totals"};
  return event_type < kNames.size() ? kNames.at(event_type) : "unknown";
}

const char* name_of_kind(uint16_t kind) {
  constexpr std::array kNames{"unknown", "compute", "copy", "communication", "sync", "io"};
  return kNames.at(kind < kNames.size() ? kind : 0);
}

}  // namespace shim
