// The exporters and importers of plugins, found and chosen by their schemes alone.
#pragma once

#include <optional>

#include "config/plan.hpp"
#include "formats/export.hpp"
#include "formats/input.hpp"

namespace shim {

struct PluginFormat {
  const std::string& name() const { return declaration["name"].string(); }

  // That it is not used, and why.
  std::string describe_clash() const;

  std::string kind;  // "exporter" or "importer"
  Json declaration;
  PlannedPlugin plugin;
  Json general;
  bool is_planned = false;  // and not just installed
  std::string taken_by{};   // who has its name, if anyone else does
};

class PluginFormats {
 public:
  // Shim's own formats come first, then those of the plan's plugins, then those of the installed
  // ones. The plan must outlast it.
  explicit PluginFormats(const Plan& plan) : plan_(plan) {}

  const std::vector<PluginFormat>& all();

  // Throws an Error with the names that there are.
  const PluginFormat& find(const std::string& kind, const std::string& name);

  // One sentence for each plugin that has lost the name to another.
  Strings clashes(const std::string& kind, const std::string& name);

  // Empty for a format of Shim's own. It needs this object, and throws if there is no such format.
  WriteExport exporter(const std::string& name, shim_occasion occasion);

  // Null if none knows the file. Throws an Error if several know it equally well.
  const PluginFormat* importer_for(const Path& input, std::string_view head);

 private:
  const Plan& plan_;
  std::optional<std::vector<PluginFormat>> all_;
};

// These two run the plugin.
Exported export_by_plugin(const PluginFormat& exporter, const RunReader& run,
                          shim_occasion occasion, const ExportRequest& request,
                          const FeedEvents& feed);
std::unique_ptr<EventSource> import_by_plugin(const PluginFormat& importer, const Path& input,
                                              RunFacts& facts);

}  // namespace shim
