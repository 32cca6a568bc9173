#include "gui/hints.hpp"

#include <algorithm>

namespace shim::gui {
namespace {

constexpr std::string_view kUnitSwitch = ".enable";

// The nearest one above the unit, or nothing.
std::string group_that_is_off(const ChainEntry& entry, std::string unit) {
  while (unit.find('.') != std::string::npos) {
    unit.resize(unit.rfind('.'));
    if (entry.settings[unit + std::string(kUnitSwitch)] == Json(false)) {
      return unit;
    }
  }
  return "";
}

}  // namespace

std::vector<Offer> offers_to(const ChainEntry& entry, const Resolved& resolved) {
  std::vector<Offer> offers;
  if (entry.plugin == nullptr) {
    return offers;
  }
  const std::string prefix = entry.plugin->scheme.name() + ".";
  for (const ChainEntry& other : resolved.entries) {
    if (!other.is_running() || other.given.empty()) {
      continue;
    }
    for (const SchemeNode& field : other.changed_fields()) {
      for (const std::string& target : field.definition()["sets"].strings()) {
        const std::string path = target.starts_with(prefix) ? target.substr(prefix.size()) : "";
        if (entry.settings.has(path) && std::ranges::count(offers, path, &Offer::path) == 0) {
          offers.push_back({path, other.name + "." + field.path(), other.settings[field.path()]});
        }
      }
    }
  }
  return offers;
}

std::vector<Offer> declined_offers(const ChainEntry& entry, const Resolved& resolved) {
  if (!entry.is_running() || entry.given.empty()) {
    return {};
  }
  std::vector<Offer> offers = offers_to(entry, resolved);
  std::erase_if(offers, [&entry](const Offer& offer) {
    return !entry.given.contains(offer.path) || entry.settings[offer.path] == offer.value;
  });
  return offers;
}

void note_blocked_values(const Resolved& resolved, Problems& problems) {
  for (const ChainEntry& entry : resolved.entries) {
    if (!entry.is_running() || entry.given.empty()) {
      continue;
    }
    const auto note = [&](const std::string& path, const std::string& message) {
      Place place = entry.given.contains(path) ? entry.given.at(path) : entry.place;
      place.key_path = entry.name + "." + path;
      problems.add(Severity::kNote, place, message);
    };
    for (const Offer& offer : declined_offers(entry, resolved)) {
      note(offer.path, format("is set here, so {} does not reach it", offer.sender));
    }
    for (const SchemeNode& field : entry.changed_fields()) {
      const std::string& path = field.path();
      if (path.ends_with(kUnitSwitch) && entry.settings[path] == Json(true)) {
        const std::string group = group_that_is_off(entry, path.substr(0, path.rfind('.')));
        if (!group.empty()) {
          note(path, format("is on, but its group {} is off", group.substr(group.rfind('.') + 1)));
        }
      }
    }
  }
}

std::string with_plugin_name(std::string message, const Json& document) {
  size_t index = 0;
  for (const Json& entry : document["Plugins"].items()) {
    const std::string key = format(": Plugins[{}]", index++);
    const size_t start = message.find(key);
    if (start != std::string::npos && !entry["name"].string().empty()) {
      const std::string longer = key + ".values";
      const bool has_values = message.compare(start, longer.size(), longer) == 0;
      message.replace(start, (has_values ? longer : key).size(), ": " + entry["name"].string());
      break;
    }
  }
  return message;
}

}  // namespace shim::gui
