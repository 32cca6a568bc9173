#include "capture/reader/event_tables.hpp"

#include <shim/traits.h>

#include <algorithm>
#include <array>

#include "capture/reader/undeclared_traits.hpp"

namespace shim {

namespace {

constexpr const char* kNoFile = "";

}  // namespace

const char* EventTables::intern(std::string_view text) { return strings_.intern(text); }

const shim_process* EventTables::add_process(uint32_t pid, uint32_t parent_pid,
                                             std::string_view host_name, std::string_view command) {
  processes_.push_back({sizeof(shim_process),
                        static_cast<uint32_t>(processes_.size()),
                        pid,
                        parent_pid,
                        intern(host_name),
                        intern(command),
                        nullptr,
                        0,
                        -1,
                        0,
                        0,
                        0,
                        0,
                        0,
                        nullptr,
                        0,
                        -1,
                        -1,
                        -1,
                        -1,
                        "",
                        0});
  apis_.emplace_back();
  return &processes_.back();
}

void EventTables::add_api(const shim_process* process, std::string_view api) {
  std::vector<const char*>& apis = apis_.at(process->index);
  if (std::ranges::count(apis, api) == 0) {
    apis.push_back(intern(api));
    processes_[process->index].apis = apis.data();
    processes_[process->index].api_count = apis.size();
  }
}

void EventTables::set_rank(const shim_process* process, int32_t rank, uint32_t rank_count) {
  if (rank >= 0 && static_cast<uint32_t>(rank) < rank_count) {
    processes_.at(process->index).rank = rank;
    processes_.at(process->index).rank_count = rank_count;
  }
}

const shim_name* EventTables::name(std::string_view api, std::string_view name, uint16_t kind,
                                   uint64_t traits, std::string_view file, uint32_t line) {
  const shim_name fresh{sizeof fresh,
                        static_cast<uint32_t>(names_.size()),
                        intern(api),
                        intern(name),
                        0,
                        file.empty() ? kNoFile : intern(file),
                        line};
  // The order does not depend on what is changed here.
  auto& found = const_cast<shim_name&>(*names_.insert(fresh).first);
  kinds_seen_.resize(names_.size());
  const auto kind_bit = static_cast<uint8_t>(1U << std::min<uint16_t>(kind, SHIM_KIND_IO + 1));
  if (traits != 0) {
    found.traits = traits | SHIM_TRAIT_DECLARED;
  } else if ((found.traits & SHIM_TRAIT_DECLARED) == 0 &&
             (kinds_seen_[found.index] & kind_bit) == 0) {
    kinds_seen_[found.index] |= kind_bit;
    found.traits |= undeclared_traits(found.api, found.name, kind);
  }
  return &found;
}

uint64_t EventTables::traits_of(std::string_view api, std::string_view name, uint16_t kind) {
  const shim_name first{0, 0, intern(api), intern(name), 0, nullptr, 0};
  const auto found = names_.lower_bound(first);
  const bool has_place = found != names_.end() && found->api == first.api &&
                         found->name == first.name && *found->file != '\0';
  return has_place ? found->traits : this->name(api, name, kind)->traits;
}

const shim_track* EventTables::track(const shim_process* process, std::string_view recorder,
                                     uint32_t thread_id, std::string_view name) {
  const char* none = intern("");
  return find_track(
      {0, 0, process, intern(name), intern(recorder), thread_id, 0, none, none, none});
}

const shim_track* EventTables::device_track(const shim_process* process, std::string_view recorder,
                                            const DeviceLane& lane) {
  return find_track({0, 0, process, intern(lane.name), intern(recorder), 0,
                     lane.flags | SHIM_TRACK_DEVICE, intern(lane.device), intern(lane.model),
                     intern(lane.unit)});
}

const shim_track* EventTables::find_track(shim_track fresh) {
  fresh.size = sizeof fresh;
  fresh.index = static_cast<uint32_t>(tracks_.size());
  const TrackKey key{fresh.process->index, fresh.recorder,
                     fresh.thread_id,      fresh.thread_id == 0 ? fresh.name : nullptr,
                     fresh.device,         fresh.unit};
  shim_track& track = tracks_.try_emplace(key, fresh).first->second;
  track.name = fresh.name;
  return &track;
}

uint64_t declared_traits(const shim_name& name) {
  return (name.traits & SHIM_TRAIT_DECLARED) != 0 ? name.traits : 0;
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
