#include "config/order.hpp"

#include <shim/plugin.h>

#include <algorithm>

namespace shim {
namespace {

// Whether `entry`, at a place before or after `other`, is on the side that its scheme asks for.
bool is_well_placed(const ChainEntry& entry, const ChainEntry& other, bool comes_first) {
  if (!entry.is_running() || !other.is_running()) {
    return true;
  }
  const Json& order = entry.plugin->scheme.document()["order"];
  if (contains(order[comes_first ? "after" : "before"].strings(), other.plugin->scheme.name())) {
    return false;
  }
  const bool both_see_calls = (entry.plugin->stages & other.plugin->stages & SHIM_STAGE_CALLS) != 0;
  return !both_see_calls || entry.plugin == other.plugin ||
         order["place"].string() != (comes_first ? "last" : "first");
}

int objections(const ChainEntry& earlier, const ChainEntry& later) {
  return (is_well_placed(earlier, later, true) ? 0 : 1) +
         (is_well_placed(later, earlier, false) ? 0 : 1);
}

}  // namespace

void advise_on_order(const Resolved& resolved, Problems& problems) {
  for (const ChainEntry& entry : resolved.entries) {
    for (const ChainEntry& other : resolved.entries) {
      const bool comes_first = &entry < &other;
      if (&entry != &other && !is_well_placed(entry, other, comes_first)) {
        problems.add(
            Severity::kAdvice, entry.place,
            format("move {} {} {}: {}", entry.name, comes_first ? "after" : "before", other.name,
                   entry.plugin->scheme.document()["order"]["reason"].string()));
      }
    }
  }
}

void move_to_advised_place(const std::string& name, Resolved& resolved) {
  std::vector<ChainEntry>& entries = resolved.entries;
  const auto found = std::ranges::find(entries, name, &ChainEntry::name);
  const long present = found - entries.begin();
  ChainEntry entry = std::move(*found);
  entries.erase(found);

  std::vector<int> advice{0};  // at each place, compared with the first
  for (const ChainEntry& other : entries) {
    advice.push_back(advice.back() + objections(other, entry) - objections(entry, other));
  }
  const auto least = std::min_element(advice.rbegin(), advice.rend());
  const long best = advice.begin()[present] == *least ? present : advice.rend() - least - 1;
  entries.insert(entries.begin() + best, std::move(entry));
}

}  // namespace shim
