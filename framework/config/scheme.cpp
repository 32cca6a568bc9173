#include "config/scheme.hpp"

#include <algorithm>

#include "config/embedded.hpp"
#include "config/parts.hpp"
#include "config/renames.hpp"
#include "config/scheme_check.hpp"
#include "config/value_check.hpp"

namespace shim {
namespace {

std::string path_within(const std::string& group, const std::string& id) {
  std::string path;
  path.reserve(group.size() + 1 + id.size());
  path.append(group).append(group.empty() ? 0 : 1, '.').append(id);
  return path;
}

void collect(const Json& group, const std::string& path, bool wants_groups,
             std::vector<SchemeNode>& nodes) {
  for (const Json& child : group["fields"].items()) {
    std::string child_path = path_within(path, child["id"].string());
    if (!child.has("fields")) {
      nodes.emplace_back(child, std::move(child_path));
      continue;
    }
    if (wants_groups) {
      nodes.emplace_back(child, child_path);
    }
    collect(child, child_path, wants_groups, nodes);
  }
}

bool uses_key(const Json& definition, std::string_view key) {
  for (const Json::Member& member : definition.members()) {
    if (const std::string_view name = member.key; name == "fields" || name == "options") {
      for (const Json& each : member.value.items()) {
        if (uses_key(each, key)) {
          return true;
        }
      }
    } else if (name == key || (name == "items" && uses_key(member.value, key))) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string SchemeNode::widget() const {
  if (definition().has("widget")) {
    return definition()["widget"].string();
  }
  if (type() == "boolean") {
    return "checkbox";
  }
  if (type() == "choice") {
    return "select";
  }
  if (type() == "list" || type() == "map") {
    return type();
  }
  return type() == "string" ? "text" : "number";
}

std::vector<SchemeNode> SchemeNode::children() const {
  std::vector<SchemeNode> nodes;
  const Json::Array& fields = definition()["fields"].items();
  nodes.reserve(fields.size());
  for (const Json& child : fields) {
    nodes.emplace_back(child, path_within(path_, child["id"].string()));
  }
  return nodes;
}

SchemeNode SchemeNode::item() const {
  if (has_items()) {
    return {definition()["items"], ""};
  }
  static const Json& text = *new Json(Json::Object{{"type", "string"}});
  return {text, ""};
}

std::vector<SchemeNode> SchemeNode::nodes() const {
  std::vector<SchemeNode> all;
  collect(definition(), path_, true, all);
  return all;
}

std::vector<SchemeNode> SchemeNode::fields() const {
  std::vector<SchemeNode> all;
  collect(definition(), path_, false, all);
  return all;
}

std::optional<SchemeNode> SchemeNode::find(std::string_view path) const {
  const size_t dot = path.find('.');
  for (const Json& each : definition()["fields"].items()) {
    if (const std::string& id = each["id"].string(); id == path.substr(0, dot)) {
      const SchemeNode child(each, path_within(path_, id));
      return dot == std::string_view::npos ? child : child.find(path.substr(dot + 1));
    }
  }
  return std::nullopt;
}

bool SchemeNode::uses(std::string_view key) const { return uses_key(definition(), key); }

bool SchemeNode::is_wrapped(const Json& written) const {
  return type() == "map" ? written.members().size() == 1 && written["value"].is_object()
                         : written.is_object();
}

Scheme Scheme::parse(std::string_view text, const std::string& origin) {
  Scheme scheme;
  scheme.document_ = parse_json(text, origin);
  Problems problems;
  check_scheme(scheme.document_, {origin, scheme.document_.line(), ""}, problems);
  problems.throw_errors();
  scheme.document_.member("fields").edit_items();
  return scheme;
}

Scheme Scheme::parse_unchecked(std::string_view text, const std::string& origin) {
  Scheme scheme;
  scheme.document_ = parse_raw_json(text, origin);
  scheme.document_.member("fields").edit_items();
  return scheme;
}

// A test checks it, which would otherwise take a sixth of every run's start.
const Scheme& Scheme::general_settings() {
  static const Scheme& scheme =
      *new Scheme(parse_unchecked(kGeneralSettingsScheme, kGeneralSettings));
  return scheme;
}

SchemeNode Scheme::at(const std::string& path) const {
  if (const std::optional<SchemeNode> node = root().find(path)) {
    return *node;
  }
  if (const std::optional<SchemeNode> node = root().find(Renames(root()).current_path(path))) {
    return *node;
  }
  Strings known;
  for (const SchemeNode& node : nodes()) {
    known.push_back(node.path());
  }
  throw Error("{} has no field '{}'{}", name(), path, suggestion(path, known));
}

Json Scheme::defaults() const {
  Json::Object settings;
  for (const SchemeNode& field : fields()) {
    settings.push_back({field.path(), field.default_value()});
  }
  return settings;
}

Places Scheme::apply(const Json& values, const Place& place, Json& settings,
                     Problems& problems) const {
  if (values.members().empty()) {
    return {};
  }
  Json given = with_whole_numbers(values);
  Renames(root()).update(given, place, problems, true);
  std::map<std::string, Json> fitting;
  Places places = read_values(root(), given, place, fitting, problems);
  for (Json::Member& setting : settings.edit_members()) {
    if (const auto found = fitting.find(setting.key); found != fitting.end()) {
      setting.value = std::move(found->second);
    }
  }
  return places;
}

const Json& configured_value(const Json& values, const SchemeNode& field) {
  const Json& written = nested_value(values, field.path());
  return field.is_wrapped(written) ? written["value"] : written;
}

const Json& configured_value(const Json& values, const std::string& path) {
  const Json& written = nested_value(values, path);
  return written.is_object() ? written["value"] : written;
}

void configure_value(Json& values, const std::string& path, Json value) {
  Json& written = nested_member(values, path);
  if (value.is_object()) {
    written = Json();  // the keys beside "value" were those of the map
  }
  written.member("value") = std::move(value);
}

}  // namespace shim
