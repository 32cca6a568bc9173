// Reading and writing in any format: Shim's own, or a plugin's.
#pragma once

#include "formats/export.hpp"
#include "results/commands.hpp"

namespace shim::ctl {

RunReader open_any_input(const ReadingOptions& options, const Path& input);

Exported export_any_format(RunReader& run, const Plan& plan, const std::string& name,
                           const Path& path);

// Throws an Error if nobody exports it.
void require_format(const Request& request, const std::string& name);

// A line for each "exporter" or "importer", for the help.
std::string describe_installed_formats(const std::string& kind);

}  // namespace shim::ctl
