// What a draft means, as the page shows it: State and Opened in web/gui/protocol.ts.
#pragma once

#include "base/json.hpp"

namespace shim::gui {

// `file` is empty for a draft that has none yet.
Json describe_state(const Path& file, const std::string& text);
Json describe_opened(const Path& file, const std::string& text, const Json& revision,
                     const Strings& notes);

}  // namespace shim::gui
