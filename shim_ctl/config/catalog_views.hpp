// Views of the catalogs that several commands show.
#pragma once

#include "loader/catalog.hpp"

namespace shim::ctl {

Strings stage_names(uint32_t stages);
Json paths_json(const std::vector<Path>& paths);
Json skipped_json(const std::vector<SkippedFile>& files);
Json plugins_json(const PluginCatalog& catalog);
void print_skipped(const Json& files);

}  // namespace shim::ctl
