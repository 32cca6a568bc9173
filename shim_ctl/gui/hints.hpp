// What the editor says beyond a run's own problems.
#pragma once

#include "config/resolve.hpp"

namespace shim::gui {

// A value that another plugin's "sets" has for a field.
struct Offer {
  std::string path;
  std::string sender;  // NAME.field.path
  Json value;
};

// The earliest for each field, whether or not the entry takes it.
std::vector<Offer> offers_to(const ChainEntry& entry, const Resolved& resolved);

// Those that the entry's own values keep out.
std::vector<Offer> declined_offers(const ChainEntry& entry, const Resolved& resolved);

// For declined offers, and for units that were switched on under a group that is off.
void note_blocked_values(const Resolved& resolved, Problems& problems);

// Writes the plugin's name for "Plugins[2]", as the page shows no such numbers.
std::string with_plugin_name(std::string message, const Json& document);

}  // namespace shim::gui
