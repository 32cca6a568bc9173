// The files that the editor works on.
#pragma once

#include <optional>

#include "loader/planner.hpp"

namespace shim::gui {

// Either may be empty.
Path default_file();
Path start_file();

// Absolute, with "~" for the home.
Path typed_path(const std::string& text);

// Reads the file as a run would: the default one over the default template, and any other alone.
// An empty path is for a draft that has no file yet.
Request request_for(const Path& file);

// Throws an Error for JSON of another kind.
void require_config(const Json& document, const std::string& origin);

// Nothing if there is no such file.
std::optional<std::string> read_content(const Path& file);
// The same, but it throws an Error if the file holds anything but a config.
std::optional<std::string> read_config(const Path& file);

// Differs when the content does. Null for no file.
Json revision_of(const std::optional<std::string>& content);

}  // namespace shim::gui
