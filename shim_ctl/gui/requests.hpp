// The editor's back end. web/gui/protocol.ts describes the operations.
#pragma once

#include <string>

namespace shim::gui {

// A request holds a config's text, which escapes make longer.
constexpr size_t kMaxRequestBytes = 16 << 20;

// By which the server names the file that it was started on.
constexpr const char* kStartFileVariable = "SHIM_GUI_START_FILE";

// Reads the request from standard input, and prints the reply. Returns 0, or 1 with a Failure.
int answer(const std::string& operation);

}  // namespace shim::gui
