#include "gui/files.hpp"

#include <algorithm>

#include "base/environment.hpp"
#include "gui/requests.hpp"

namespace shim::gui {

namespace fs = std::filesystem;

Path default_file() {
  Request request;
  request.complete_from_environment();
  return request.file_to_read().empty() ? Path() : typed_path(request.file_to_read());
}

Path start_file() {
  const std::string file = environment(kStartFileVariable);
  return file.empty() ? Path() : typed_path(file);
}

Path typed_path(const std::string& text) {
  const bool is_in_home = text == "~" || text.starts_with("~/");
  const Path path =
      (fs::current_path() / (is_in_home ? environment("HOME") + text.substr(1) : text))
          .lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

Request request_for(const Path& file) {
  Request request;
  const Path in_home = request.file_to_read();
  const auto is_in_home = [&in_home](const Path& other) {
    return !other.empty() && fs::weakly_canonical(other) == fs::weakly_canonical(in_home);
  };
  if (!is_in_home(file) || is_in_home(environment("HABANA_PROF_CONFIG"))) {
    request.config_file = file.empty() ? "(unsaved)" : file;
  }
  return request;
}

std::optional<std::string> read_content(const Path& file) {
  if (!is_present(file)) {
    return std::nullopt;
  }
  const File opened = File::open(file);
  opened.size();  // refuses a device or a pipe
  return opened.read_all(kMaxJsonBytes);
}

void require_config(const Json& document, const std::string& origin) {
  const auto is_remark = [](const std::string& key) {
    return key == "$schema" || key == "description";
  };
  const bool is_blank = document.is_object() && std::ranges::all_of(document.keys(), is_remark);
  if (!is_blank && !document.has("Plugins") && !document.has(kGeneralSettings)) {
    throw Error("{}: not a config, as it has neither Plugins nor {}", origin, kGeneralSettings);
  }
}

std::optional<std::string> read_config(const Path& file) {
  std::optional<std::string> content = read_content(file);
  if (content && !content->empty()) {
    require_config(parse_json(*content, file), file.string());
  }
  return content;
}

Json revision_of(const std::optional<std::string>& content) {
  return content ? Json(format("{:x}", std::hash<std::string>()(*content))) : Json();
}

}  // namespace shim::gui
