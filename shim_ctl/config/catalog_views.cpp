#include "config/catalog_views.hpp"

#include <shim/format.h>

#include "console/output.hpp"

namespace shim::ctl {

Strings stage_names(uint32_t stages) {
  Strings names;
  if ((stages & SHIM_STAGE_CALLS) != 0) {
    names.emplace_back("calls");
  }
  if ((stages & SHIM_STAGE_PROCESS) != 0) {
    names.emplace_back("process");
  }
  if ((stages & SHIM_STAGE_FORMATS) != 0) {
    names.emplace_back("formats");
  }
  return names;
}

Json paths_json(const std::vector<Path>& paths) { return Json::Array(paths.begin(), paths.end()); }

Json skipped_json(const std::vector<SkippedFile>& files) {
  Json list = Json::Array();
  for (const SkippedFile& file : files) {
    list.append(Json::Object{{"path", file.path}, {"reason", file.reason}});
  }
  return list;
}

void print_skipped(const Json& files) {
  for (const Json& file : files.items()) {
    const std::string reason = join(split(file["reason"].string(), '\n'), "; ");
    print_line(format("  skipped {}: {}", file["path"].string(), reason));
  }
}

Json plugins_json(const PluginCatalog& catalog) {
  Json plugins = Json::Array();
  for (const PluginFile& plugin : catalog.plugins()) {
    const Json& scheme = plugin.scheme.document();
    plugins.append(Json::Object{{"name", scheme["name"]},
                                {"version", scheme["version"]},
                                {"lib", plugin.path.filename()},
                                {"path", plugin.path},
                                {"stages", stage_names(plugin.stages)},
                                {"description", scheme["description"]}});
  }
  return Json::Object{{"plugins", plugins},
                      {"skipped", skipped_json(catalog.skipped())},
                      {"searched", paths_json(catalog.directories())}};
}

}  // namespace shim::ctl
