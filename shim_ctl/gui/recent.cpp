#include "gui/recent.hpp"

#include "base/environment.hpp"
#include "console/output.hpp"

namespace shim::gui {
namespace {

constexpr size_t kMostRemembered = 10;

Path list_file() { return user_directory() / "recent_configs.json"; }

}  // namespace

Strings recent_files() {
  try {
    return user_directory().empty() ? Strings() : read_json(list_file()).strings();
  } catch (const Error&) {
    return {};
  }
}

void remember_file(const Path& file) {
  if (user_directory().empty()) {
    return;
  }
  Strings files = recent_files();
  std::erase(files, file.string());
  files.insert(files.begin(), file);
  files.resize(std::min(files.size(), kMostRemembered));
  try {
    make_directories(user_directory());
    replace_file(list_file(), to_pretty_json(files));
  } catch (const Error& error) {
    ctl::tell(format("shim: recent files are not remembered: {}\n", printable(error.what())));
  }
}

}  // namespace shim::gui
