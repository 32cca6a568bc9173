#include "capture/reader/event_tables.hpp"

#include <shim/traits.h>

#include <algorithm>
#include <array>

#include "capture/reader/undeclared_traits.hpp"

namespace shim {

namespace {

constexpr const char* kNoFile = "";

}  // namespace

const char* EventTables::intern(std::string_view text) {
  const size_t mix =
      text.empty() ? 0 : text.size() + static_cast<uint8_t>(text.back() ^ text[text.size() / 2]);
  Texts& texts = texts_[mix % texts_.size()];
  const std::lock_guard lock(texts.mutex);
  return texts.pool.intern(text);
}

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
  if (rank >= 0 && static_cast<uint32_t>(rank) < rank_count && !has_several_threads_) {
    processes_.at(process->index).rank = rank;
    processes_.at(process->index).rank_count = rank_count;
  }
}

const shim_name* EventTables::name(std::string_view api, std::string_view name, uint16_t kind,
                                   uint64_t traits, std::string_view file, uint32_t line) {
  shim_name fresh{
      sizeof fresh, 0, intern(api), intern(name), 0, file.empty() ? kNoFile : intern(file), line};
  const std::lock_guard lock(mutex_);
  fresh.index = static_cast<uint32_t>(names_.size());
  // The order does not depend on what is changed here.
  auto& found = const_cast<shim_name&>(*names_.insert(fresh).first);
  numberings_[kNames].meet(found.index);
  kinds_seen_.resize(names_.size());
  const auto kind_bit = static_cast<uint8_t>(1U << std::min<uint16_t>(kind, SHIM_KIND_IO + 1));
  uint64_t all_traits = found.traits;
  if (traits != 0) {
    all_traits = traits | SHIM_TRAIT_DECLARED;
  } else if ((found.traits & SHIM_TRAIT_DECLARED) == 0 &&
             (kinds_seen_[found.index] & kind_bit) == 0) {
    kinds_seen_[found.index] |= kind_bit;
    all_traits |= undeclared_traits(found.api, found.name, kind);
  }
  has_changed_traits_ |= all_traits != found.traits && found.index != fresh.index;
  // Other threads may be reading those of a name that they know.
  if (all_traits != found.traits && (!has_several_threads_ || found.index == fresh.index)) {
    found.traits = all_traits;
  }
  return &found;
}

const shim_name* EventTables::adopt(const shim_name& theirs) {
  const shim_name* own = name(theirs.api, theirs.name, SHIM_KIND_UNKNOWN, declared_traits(theirs),
                              theirs.file, theirs.line);
  if (declared_traits(*own) == 0) {
    const_cast<shim_name*>(own)->traits |= theirs.traits;
  }
  return own;
}

uint64_t EventTables::traits_of(std::string_view api, std::string_view name, uint16_t kind) {
  const shim_name first{0, 0, intern(api), intern(name), 0, nullptr, 0};
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = names_.lower_bound(first);
        found != names_.end() && found->api == first.api && found->name == first.name &&
        *found->file != '\0') {
      return found->traits;
    }
  }
  return this->name(api, name, kind)->traits;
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
  const std::lock_guard lock(mutex_);
  fresh.size = sizeof fresh;
  fresh.index = static_cast<uint32_t>(tracks_.size());
  const TrackKey key{fresh.process->index, fresh.recorder,
                     fresh.thread_id,      fresh.thread_id == 0 ? fresh.name : nullptr,
                     fresh.device,         fresh.unit};
  shim_track& track = tracks_.try_emplace(key, fresh).first->second;
  numberings_[kTracks].meet(track.index);
  track.name = fresh.name;
  return &track;
}

void EventTables::begin_side_by_side(bool has_several_threads) {
  has_several_threads_ = has_several_threads;
  if (has_several_threads_) {
    std::ranges::for_each(numberings_, &Numbering::open);
  }
}

void EventTables::end_side_by_side() {
  if (std::exchange(has_several_threads_, false)) {
    std::ranges::for_each(numberings_, &Numbering::close);
    are_indexes_fixed_ = false;
  }
}

bool EventTables::fix_indexes(bool are_fixed) {
  if (are_fixed != are_indexes_fixed_) {
    std::ranges::for_each(numberings_, &Numbering::flip);
    kinds_seen_.clear();
  }
  return std::exchange(are_indexes_fixed_, are_fixed);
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
