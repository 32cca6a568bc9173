#include "config/scheme_check.hpp"

#include <set>

#include "config/embedded.hpp"
#include "config/schema_check.hpp"
#include "config/scheme.hpp"
#include "config/scheme_formats.hpp"

namespace shim {
namespace {

void check_identifier(const Json& parent, const char* key, const Place& place, Problems& problems) {
  if (!is_identifier(parent[key].string())) {
    problems.error(place.at(key, parent[key]), "may hold only letters, digits, '_' and '-'");
  }
}

// The keys that a node of this type may have, besides those that all nodes share.
Strings own_keys(const SchemeNode& node) {
  if (node.is_group()) {
    return {"fields"};
  }
  Strings keys{"type", "default", "widget", "enables", "sets", "flag"};
  if (node.type() == "integer" || node.type() == "number") {
    keys.insert(keys.end(), {"minimum", "maximum"});
  } else if (node.type() == "choice" || node.type() == "list") {
    keys.emplace_back("options");
  } else if (node.type() == "string") {
    keys.insert(keys.end(), {"format", "only_read"});
  } else {
    keys.insert(keys.end(), {"needs_api", "requests_api"});
  }
  return keys;
}

void check_field(const SchemeNode& field, const Place& place, Problems& problems) {
  const Json& definition = field.definition();
  if (!definition.has("type") || !definition.has("default")) {
    problems.error(place, "a field needs 'type' and 'default', and a group needs 'fields'");
  } else if (field.type() == "choice" && definition["options"].items().empty()) {
    problems.error(place, "a choice needs 'options'");
  } else {
    field.check_value(field.default_value(), place.at("default", field.default_value()), problems);
  }
  for (const Json& target : definition["sets"].items()) {
    const Strings parts = split(target.string(), '.');
    if (parts.size() < 2 || join(parts, ".") != target.string()) {
      problems.error(place.at("sets", target),
                     format("expected NAME.field.path, found '{}'", target.string()));
    }
  }
}

void check_group(const SchemeNode& group, const Place& root, Problems& problems) {
  const Strings shared{"id", "label", "description", "advanced", "no_effect"};
  std::set<std::string> ids;
  for (const SchemeNode& node : group.children()) {
    const Json& definition = node.definition();
    const Place place = root.at(node.path(), definition);
    check_identifier(definition, "id", place, problems);
    if (!ids.insert(node.id()).second) {
      problems.error(place, "the id appears twice in its group");
    }
    const Strings own = own_keys(node);
    for (const Json::Member& member : definition.members()) {
      if (!contains(shared, member.key) && !contains(own, member.key) &&
          (node.is_group() || definition.has("type"))) {
        problems.error(
            place.at(member.key, member.value),
            "does not apply to " + (node.is_group() ? "a group" : "the type " + node.type()));
      }
    }
    if (node.is_group()) {
      check_group(node, root, problems);
    } else {
      check_field(node, place, problems);
    }
  }
}

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && text.find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") ==
                              std::string_view::npos;
}

void check_scheme(const Json& document, const Place& place, Problems& problems) {
  static const Json& schema = *new Json(parse_json(kSchemeSchema, "scheme.schema.json"));
  if (check_against_schema(document, schema, place, problems)) {
    check_identifier(document, "name", place, problems);
    check_group({document, ""}, place, problems);
    check_formats(document, place, problems);
  }
}

}  // namespace shim
