#include "gui/requests.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/environment.hpp"
#include "config/templates.hpp"
#include "console/output.hpp"
#include "editing/config_editor.hpp"
#include "editing/config_file.hpp"
#include "gui/files.hpp"
#include "gui/hints.hpp"
#include "gui/recent.hpp"
#include "gui/saving.hpp"
#include "gui/shapes.hpp"
#include "gui/state.hpp"

namespace shim::gui {
namespace {

namespace fs = std::filesystem;

Json known_file(const Path& path) {
  return Json::Object{{"path", path}, {"exists", is_present(path)}};
}

Json overview(const Json& /*request*/) {
  Json reply =
      Json::Object{{"version", SHIM_VERSION},
                   {"host", host_name()},
                   {"working_directory", fs::current_path()},
                   {"default_file", default_file().empty() ? Json() : known_file(default_file())},
                   {"start_file", start_file().empty() ? Json() : Json(start_file())},
                   {"recent", Json::Array()},
                   {"templates", Json::Array()}};
  for (const std::string& file : recent_files()) {
    reply.member("recent").append(known_file(file));
  }
  for (const Path& file : list_templates()) {
    reply.member("templates")
        .append(Json::Object{{"name", file.stem()}, {"description", describe_template(file)}});
  }
  return reply;
}

Json open_template(const std::string& name) {
  const Path file = find_template(name);
  Json document = read_json(file);
  document.erase("description");  // which edits would make untrue
  ConfigEditor editor(request_for(file), to_json(document));
  editor.relocate(request_for({}));
  return describe_opened({}, editor.text(), {}, {});
}

Json open(const Json& request) {
  if (request.has("template")) {
    return open_template(request["template"].string());
  }
  if (request.has("text")) {
    return describe_opened(request["file"].string(), request["text"].string(), {}, {});
  }
  const Path file = typed_path(request["file"].string());
  const std::optional<std::string> content = read_config(file);
  if (!content && file != default_file() && file != start_file()) {
    throw Error("{}: no such file", file.string());
  }
  Strings notes;
  if (content && has_comments(*content)) {
    notes.emplace_back("Comments cannot be kept. Saving leaves a copy of the old file beside it.");
  }
  const ConfigEditor editor(request_for(file), content.value_or(""));
  if (content && !content->empty() && editor.document() != parse_json(*content, file)) {
    notes.emplace_back(
        "Some settings have old names in the file. They are shown, and will be saved, under the "
        "current ones.");
  }
  Json reply = describe_opened(file, editor.text(), revision_of(content), notes);
  if (content) {
    remember_file(file);
  }
  return reply;
}

// Only lists and maps differ from what ConfigEditor takes, and finding the scheme takes time.
Json values_of(const Json& change, const ConfigEditor& editor) {
  Json values = change["values"];
  if (std::ranges::any_of(values.members(), &Json::is_array, &Json::Member::value)) {
    const Scheme scheme = editor.scheme_of(change["owner"].string());
    for (Json::Member& member : values.edit_members()) {
      member.value = from_page(scheme.at(member.key), member.value);
    }
  }
  return values;
}

// A default that was stored against another plugin's value would go on blocking that plugin.
void restore_defaults(ConfigEditor& editor, const std::string& owner, const Json& defaults) {
  editor.store(owner, defaults);
  const std::unique_ptr<Planner> planner = editor.plan();
  if (const ChainEntry* entry = planner->resolved().find(owner)) {
    for (const Offer& offer : offers_to(*entry, planner->resolved())) {
      if (defaults.has(offer.path)) {
        editor.reset(owner + "." + offer.path);
      }
    }
  }
}

// The page also shows the plugins that will be on once a wrong value is mended.
void reorder(ConfigEditor& editor, Strings names) {
  if (const std::unique_ptr<Planner> planner = editor.plan(); planner->problems().has_errors()) {
    const Strings enabled = planner->resolved().enabled_names();
    std::erase_if(names, [&enabled](const std::string& name) { return !contains(enabled, name); });
  }
  editor.reorder(names);
}

Json edit(const Json& request) {
  const Path file = request["file"].string();
  ConfigEditor editor(request_for(file), request["text"].string());
  for (const Json& change : request["edits"].items()) {
    const std::string& operation = change["op"].string();
    if (operation == "set") {
      editor.store(change["owner"].string(), values_of(change, editor));
    } else if (operation == "reset") {
      restore_defaults(editor, change["owner"].string(), values_of(change, editor));
    } else if (operation == "enable") {
      editor.enable(change["plugin"].string());
    } else if (operation == "disable") {
      editor.disable(change["plugin"].string());
    } else if (operation == "add") {
      editor.add_instance(change["name"].string(), change["plugin"].string());
    } else if (operation == "rename") {
      editor.rename(change["plugin"].string(), change["name"].string());
    } else if (operation == "remove") {
      editor.remove(change["plugin"].string());
    } else if (operation == "require") {
      editor.set_required(change["plugin"].string(), change["required"].boolean());
    } else if (operation == "order") {
      reorder(editor, change["sequence"].strings());
    } else {
      throw Error("there is no edit '{}'", operation);
    }
  }
  return describe_state(file, editor.text());
}

Json revision(const Json& request) {
  return Json::Object{{"revision", revision_of(read_content(request["file"].string()))}};
}

Json browse(const Json& request) {
  const Path folder = typed_path(request["folder"].string());
  if (std::error_code failure;
      fs::directory_iterator(folder, failure) == fs::directory_iterator() && failure) {
    throw Error("{}: {}", folder.string(), failure.message());
  }
  Strings folders;
  Strings files;
  for (const Path& path : list_directory(folder, "")) {
    if (std::error_code unknown; fs::is_directory(path, unknown)) {
      folders.push_back(path.filename());
    } else if (path.extension() == ".json") {
      files.push_back(path.filename());
    }
  }
  return Json::Object{{"path", folder},
                      {"parent", folder.has_relative_path() ? Json(folder.parent_path()) : Json()},
                      {"folders", folders},
                      {"files", files}};
}

}  // namespace

int answer(const std::string& operation) {
  const std::map<std::string, Json (*)(const Json&)> operations{
      {"overview", overview}, {"open", open},         {"edit", edit},
      {"save", save},         {"revision", revision}, {"browse", browse}};
  Json reply;
  try {
    if (!operations.contains(operation)) {
      throw Error("there is no operation '{}'", operation);
    }
    reply = operations.at(operation)(read_json("/dev/stdin", kMaxRequestBytes));
  } catch (const std::exception& error) {
    reply = Json::Object{{"error", error.what()}};
  }
  ctl::print(to_json(reply));
  return reply.has("error") ? ctl::kBadInput : 0;
}

}  // namespace shim::gui
