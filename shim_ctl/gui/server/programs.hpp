// The programs that the server runs.
#pragma once

#include "base/json.hpp"

namespace shim::gui {

class Backend {
 public:
  struct Reply {
    bool succeeded;
    std::string json;
  };

  // Uses the shim_ctl that SHIM_CONFIG_PATH names, or else this installation's.
  explicit Backend(const Path& installed);

  // From any thread. Throws an Error if shim_ctl gives no reply.
  Reply ask(const std::string& operation, const std::string& request) const;

 private:
  Path program_;
};

// Does nothing where there is no display and BROWSER is not set.
void open_browser(const std::string& address);

}  // namespace shim::gui
