// The exporters and importers that a scheme declares.
#pragma once

#include "config/problems.hpp"

namespace shim {

bool declares_formats(const Json& scheme);

// For a scheme that fits its JSON Schema.
void check_formats(const Json& scheme, const Place& place, Problems& problems);

// Whether a file with this beginning, or this name, is for the importer.
bool knows_content(const Json& importer, std::string_view head);
bool knows_name(const Json& importer, std::string_view file_name);

}  // namespace shim
