// shim_gui, which become_server() starts.
#include <cstdlib>

#include "console/output.hpp"
#include "gui/requests.hpp"
#include "server.hpp"

namespace shim::gui {
namespace {

void execute(const Json& start) {
  setenv(kStartFileVariable, start["file"].string().c_str(), 1);
  const Backend backend(start["shim_ctl"].string());
  if (start["file"].is_string()) {
    const Backend::Reply reply =
        backend.ask("open", to_json(Json::Object{{"file", start["file"]}}));
    if (!reply.succeeded) {
      throw Error("{}", parse_json(reply.json, "shim_ctl")["error"].string());
    }
  }
  serve(static_cast<int>(start["port"].integer()), backend, [&start](const Addresses& addresses) {
    ctl::print(addresses.page + "\n");
    ctl::tell("shim: the editor is at this address; Ctrl+C stops it\n");
    if (!start["without_browser"].boolean()) {
      open_browser(addresses.ticket);
    }
  });
}

}  // namespace
}  // namespace shim::gui

int main(int count, char** arguments) {
  try {
    if (count != 2) {
      throw shim::Error("start the editor with 'shim_ctl gui'");
    }
    shim::gui::execute(shim::parse_raw_json(arguments[1], "the request"));
  } catch (const std::exception& error) {
    shim::ctl::tell(shim::format("shim: {}\n", error.what()));
  }
  return 1;
}
