// The editor's HTTP server: it guards the way to shim_ctl, and knows nothing of configs.
#pragma once

#include <functional>

#include "programs.hpp"

namespace shim::gui {

struct Addresses {
  std::string page;
  // Leads to the page once. It is for a command line, which other users can read.
  std::string ticket;
};

// On 127.0.0.1, and any free port for 0. Calls `ready` once it is bound, and serves for ever.
void serve(int port, const Backend& backend, const std::function<void(const Addresses&)>& ready);

}  // namespace shim::gui
