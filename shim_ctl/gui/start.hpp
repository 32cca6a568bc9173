// Starting the configuration editor, for "shim_ctl gui" and "hl-prof-config".
#pragma once

#include "base/files.hpp"

namespace shim::gui {

struct Start {
  Path file;
  int port = 0;  // any free one
  bool without_browser = false;
};

// Replaces this process, or throws an Error.
[[noreturn]] void become_server(const Start& start);

}  // namespace shim::gui
