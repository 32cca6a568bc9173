#include "gui/start.hpp"

#include <unistd.h>

#include <cstring>

#include "base/environment.hpp"
#include "base/json.hpp"

namespace shim::gui {

void become_server(const Start& start) {
  const Path server = install_prefix() / "libexec/shim/shim_gui";
  if (!is_present(server)) {
    throw Error(
        "this build has no graphical editor, which needs npm's packages and cpp-httplib to be "
        "built; use 'shim_ctl config', or the options that 'hl-prof-config -h' lists");
  }
  const std::string request = to_raw_json(Json::Object{
      {"file", start.file.empty() ? Json() : Json(std::filesystem::absolute(start.file))},
      {"shim_ctl", install_prefix() / "bin/shim_ctl"},
      {"port", start.port},
      {"without_browser", start.without_browser}});
  execl(server.c_str(), server.c_str(), request.c_str(), nullptr);
  throw Error("cannot run {}: {}", server.string(), std::strerror(errno));
}

}  // namespace shim::gui
