// One layer of configuration: a template, a config file, or flags.
#pragma once

#include <optional>

#include "config/problems.hpp"

namespace shim {

constexpr size_t kMostEntries = 256;

// Values as a layer wrote them, not yet checked against a scheme.
struct LayerValues {
  Json values;
  Place place;
};

struct LayerEntry {
  std::string name;
  std::string lib;  // a file name, an absolute path, or a plugin's name; may be empty
  std::optional<bool> enable;
  Place place;
  LayerValues values;
  std::optional<bool> required{};
};

struct Layer {
  LayerValues general;
  std::vector<LayerEntry> plugins;
  bool is_whole_chain = false;  // plugins that it does not list are off
};

// Entries with errors are left out, so that the rest can still be checked. Libraries given by a
// relative path are found from the file's folder.
Layer layer_from_document(const Json& document, const Path& file, Problems& problems);
Layer read_layer(const Path& file, Problems& problems);

// For a file that may have errors, even of syntax: whether its author may have required a plugin.
bool may_require_plugin(const Path& file);

using LibraryNamer = std::function<std::string(const std::string& lib)>;

// From "-p": each item is a plugin's name or library, with or without "INSTANCE=" before it.
Layer layer_from_chain(const Strings& items, const LibraryNamer& name_of_library,
                       Problems& problems);

}  // namespace shim
