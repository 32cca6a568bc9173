// What the merges of the analyses have in common.
#pragma once

#include <shim/events.h>

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

namespace trace_analyzer {

inline uint32_t process_index(const shim_event& event) { return event.track->process->index; }

// Among the tracks of a run. Their indexes have an order only within a process.
inline uint64_t order_of(const shim_track& track) {
  return uint64_t{track.process->index} << 32 | track.index;
}

// Indexes differ between the processes that read a run, so whatever is saved goes by these orders.
struct NameOrder {
  static auto key_of(const shim_name& name) {
    return std::tuple<std::string_view, std::string_view, std::string_view, uint32_t>(
        name.name, name.api, name.file, name.line);
  }
  bool operator()(const shim_name* left, const shim_name* right) const {
    return left != right && key_of(*left) < key_of(*right);
  }
};

struct TrackOrder {
  bool operator()(const shim_track* left, const shim_track* right) const {
    return order_of(*left) < order_of(*right);
  }
};

template <class Value>
using ByName = std::map<const shim_name*, Value, NameOrder>;
template <class Value>
using ByTrack = std::map<const shim_track*, Value, TrackOrder>;

// When something was first met. Those of different parts compare as if one had read all.
struct Arrival {
  auto operator<=>(const Arrival&) const = default;

  uint32_t process = UINT32_MAX;
  uint32_t serial = 0;  // within the part
};

// The value that the last process gave last.
template <class Value>
struct Latest {
  void set(const shim_event& event, Value given) { merge({given, process_index(event) + 1}); }
  void merge(const Latest& other) { *this = other.turn >= turn ? other : *this; }

  Value value{};
  uint32_t turn = 0;
};

// Of a map whose values have `merge` or `+=`.
template <class Map>
void merge_rows(Map& rows, Map& others) {
  rows.merge(others);
  for (const auto& entry : others) {
    auto& row = rows.at(entry.first);
    const auto& other = entry.second;
    if constexpr (requires { row += other; }) {
      row += other;
    } else {
      row.merge(other);
    }
  }
}

// Both are there, or neither.
template <class Kind>
void merge_wanted(std::optional<Kind>& analysis, std::optional<Kind>& other) {
  if (analysis && other) {
    analysis->merge(std::move(*other));
  }
}

template <class Items>
void append(Items& items, const Items& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace trace_analyzer
