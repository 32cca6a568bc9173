#include "config/layer.hpp"

#include <algorithm>
#include <map>

#include "config/embedded.hpp"
#include "config/schema_check.hpp"
#include "config/scheme.hpp"
#include "config/scheme_check.hpp"

namespace shim {

extern const char* const kDefaultTemplateText;

namespace {

std::string anchored(const std::string& lib, const Path& directory) {
  const bool is_path = lib.find('/') != std::string::npos;
  return is_path ? std::filesystem::absolute(directory / lib).lexically_normal().string() : lib;
}

void drop_repeats(Layer& layer, Problems& problems) {
  std::map<std::string, uint32_t> lines;
  std::erase_if(layer.plugins, [&](const LayerEntry& entry) {
    const auto [first, is_new] = lines.emplace(entry.name, entry.place.line);
    if (!is_new) {
      problems.error(
          entry.place,
          format("'{}' is listed twice{}; give a second instance another name", entry.name,
                 first->second == 0 ? "" : format(", first on line {}", first->second)));
    }
    return !is_new;
  });
}

LayerValues general_values(const Json& document, const Place& root, const Path& directory) {
  Json values = document[kGeneralSettings]["values"];
  const Place place = root.at("GeneralSettings.values", values);
  if (Json adapters = configured_value(values, "adapters"); adapters.is_array()) {
    for (Json& adapter : adapters.edit_items()) {
      if (adapter.is_string()) {
        adapter = std::filesystem::absolute(directory / adapter.string());
      }
    }
    configure_value(values, "adapters", adapters);
  }
  return {values, place};
}

// A test checks it, which would otherwise take a tenth of a short run.
bool is_default_template(const Json& document) {
  return document == parse_raw_json(kDefaultTemplateText, "default.json");
}

}  // namespace

Layer layer_from_document(const Json& document, const Path& file, Problems& problems) {
  const Place root{file.string(), document.line(), ""};
  const Json::Array& entries = document["Plugins"].items();
  if (entries.size() > kMostEntries) {
    problems.error(root.at("Plugins", document["Plugins"]),
                   format("more than the limit of {} entries", kMostEntries));
    return {};
  }
  if (!is_default_template(document)) {
    check_against_schema(document, parse_json(kConfigSchema, "config.schema.json"), root, problems);
  }

  Layer layer;
  layer.general = general_values(document, root, file.parent_path());
  for (size_t index = 0; index < entries.size(); ++index) {
    const Json& entry = entries[index];
    const Place place = root.at("Plugins", entry).at(index, entry);
    if (!entry["name"].string().empty()) {
      layer.plugins.push_back(
          {entry["name"].string(),
           anchored(entry["lib"].string(), file.parent_path()),
           entry["enable"].is_boolean() ? std::optional(entry["enable"].boolean()) : std::nullopt,
           place,
           {entry["values"], place.at("values", entry["values"])},
           entry["required"].is_boolean() ? std::optional(entry["required"].boolean())
                                          : std::nullopt});
    }
  }
  drop_repeats(layer, problems);
  return layer;
}

Layer read_layer(const Path& file, Problems& problems) {
  try {
    return layer_from_document(read_json(file), file, problems);
  } catch (const Error& error) {
    problems.error({}, error.what());
    return {};
  }
}

bool may_require_plugin(const Path& file) {
  constexpr size_t kMostBytes = 64 << 20;
  std::string text;
  try {
    text = File::open(file).read_all(kMostBytes);
    const Json document = parse_json(text, file.string());
    if (document["Plugins"].is_array()) {
      return std::ranges::any_of(document["Plugins"].items(), [](const Json& entry) {
        return entry.has("required") && entry["required"] != Json(false) &&
               entry["enable"] != Json(false);
      });
    }
  } catch (const Error&) {
    // Then its text is all that there is to go by.
  }
  std::erase_if(text, [](char letter) { return letter <= ' '; });
  return text.find(R"("required":true)") != std::string::npos;
}

Layer layer_from_chain(const Strings& items, const LibraryNamer& name_of_library,
                       Problems& problems) {
  Layer layer;
  layer.is_whole_chain = true;
  for (const std::string& item : items) {
    const size_t equals = item.find('=');
    const bool is_named = equals != std::string::npos;
    if (const std::string name = item.substr(0, equals);
        is_named && (!is_identifier(name) || name == kGeneralSettings)) {
      problems.error(
          {"-p", 0, ""},
          format("'{}' cannot name an instance; use letters, digits, '_' and '-'", name));
    }
    const std::string lib = anchored(is_named ? item.substr(equals + 1) : item, ".");
    if (is_named || item.ends_with(".so") || item.find('/') != std::string::npos) {
      layer.plugins.push_back(
          {is_named ? item.substr(0, equals) : name_of_library(lib), lib, true, {"-p", 0, ""}, {}});
    } else {
      layer.plugins.push_back({item, "", true, {"-p", 0, ""}, {}});
    }
  }
  drop_repeats(layer, problems);
  return layer;
}

}  // namespace shim
