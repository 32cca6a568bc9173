#include "config/scheme.hpp"

#include <algorithm>
#include <shim/ranges.hpp>

#include "config/embedded.hpp"
#include "config/schema_check.hpp"
#include "config/scheme_check.hpp"

namespace shim {
namespace {

constexpr int kLongestString = 4096;

void collect(const SchemeNode& group, std::vector<SchemeNode>& nodes) {
  for (const SchemeNode& child : group.children()) {
    nodes.push_back(child);
    collect(child, nodes);
  }
}

bool check_format(const SchemeNode& field, const Json& value, const Place& place,
                  Problems& problems) {
  const std::string& wanted = field.definition()["format"].string();
  try {
    if (wanted == "ranges") {
      static_cast<void>(Ranges(value.string()));
    } else if (wanted == "byte_size") {
      parse_byte_size(value.string());
    }
    return true;
  } catch (const std::invalid_argument& error) {
    problems.error(place, error.what());
    return false;
  }
}

// Of the nodes that `values` does not mention, only the ids: compiling a schema is slow.
Json schema_for(const SchemeNode& node, const Json& values) {
  if (!node.is_group()) {
    return node.config_schema();
  }
  Json::Object properties;
  for (const SchemeNode& child : node.children()) {
    properties.push_back({child.id(), values.has(child.id()) ? schema_for(child, values[child.id()])
                                                             : Json(Json::Object())});
  }
  return Json::Object{{"type", "object"}, {"properties", std::move(properties)}};
}

void gather(const SchemeNode& group, const Json& values, const Place& place, Places& places,
            Problems& problems) {
  for (const SchemeNode& child : group.children()) {
    const Json& given = values[child.id()];
    if (given.is_null()) {
      continue;
    }
    const Place inner = place.at(child.id(), given);
    if (child.is_group()) {
      gather(child, given, inner, places, problems);
      continue;
    }
    places.emplace(child.path(), inner);
    const Json& value = given.is_object() ? given["value"] : given;
    if (value.is_string() && value.string().size() <= kLongestString) {
      check_format(child, value, given.is_object() ? inner.at("value", value) : inner, problems);
    }
  }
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
  if (type() == "list") {
    return "list";
  }
  return type() == "string" ? "text" : "number";
}

std::vector<SchemeNode> SchemeNode::children() const {
  std::vector<SchemeNode> nodes;
  for (const Json& child : definition()["fields"].items()) {
    nodes.emplace_back(child, path_ + (path_.empty() ? "" : ".") + child["id"].string());
  }
  return nodes;
}

Json SchemeNode::value_schema() const {
  if (type() == "string" || type() == "choice" || type() == "list") {
    Json text = Json::Object{{"type", "string"}, {"maxLength", kLongestString}};
    for (const Json& option : definition()["options"].items()) {
      text.member("enum").append(option.is_object() ? option["value"] : option);
    }
    if (type() == "list") {
      return Json::Object{{"type", "array"}, {"items", text}};
    }
    return text;
  }
  Json schema = Json::Object{{"type", type()}};
  for (const char* limit : {"minimum", "maximum"}) {
    if (definition().has(limit)) {
      schema.member(limit) = definition()[limit];
    }
  }
  if (type() == "integer") {
    for (const auto& [limit, widest] : {std::pair("minimum", INT64_MIN), {"maximum", INT64_MAX}}) {
      if (!schema.has(limit) || exceeds_64_bits(schema[limit])) {
        schema.member(limit) = widest;
      }
    }
  }
  return schema;
}

Json SchemeNode::config_schema() const {
  Json schema = Json::Object{{"description", description()}};
  if (is_group()) {
    schema.member("type") = "object";
    Json& properties = schema.member("properties") = Json::Object();
    for (const SchemeNode& child : children()) {
      properties.edit_members().push_back({child.id(), child.config_schema()});
    }
    return schema;
  }
  schema.member("default") = default_value();
  schema.member("if") = Json::Object{{"type", "object"}};
  schema.member("then") = Json::Object{{"type", "object"},
                                       {"required", Strings{"value"}},
                                       {"properties", Json::Object{{"value", value_schema()}}}};
  schema.member("else") = value_schema();
  return schema;
}

bool SchemeNode::check_value(const Json& value, const Place& place, Problems& problems) const {
  // Most fields are switches, and a large scheme has hundreds of defaults to check.
  if (type() == "boolean" && value.is_boolean()) {
    return true;
  }
  return check_against_schema(value, value_schema(), place, problems) &&
         check_format(*this, value, place, problems);
}

Json SchemeNode::parse_value(const std::string& text) const {
  if (type() == "string" || type() == "choice") {
    return text;
  }
  if (type() == "list" && !text.starts_with("[\"") && text != "[]") {
    return split(text, ',');
  }
  if (type() == "boolean") {
    const std::string word = lower_case(text);
    const bool on = contains({"true", "on", "yes", "1"}, word);
    return on || contains({"false", "off", "no", "0"}, word) ? Json(on) : Json(text);
  }
  try {
    Json value = with_whole_numbers(parse_json(text, ""));
    value.set_line(0);
    return value;
  } catch (const Error&) {
    return text;
  }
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
  scheme.document_ = parse_json(text, origin);
  scheme.document_.member("fields").edit_items();
  return scheme;
}

// A test checks it, which would otherwise take a sixth of every run's start.
const Scheme& Scheme::general_settings() {
  static const Scheme& scheme =
      *new Scheme(parse_unchecked(kGeneralSettingsScheme, kGeneralSettings));
  return scheme;
}

std::vector<SchemeNode> Scheme::nodes() const {
  std::vector<SchemeNode> all;
  collect(root(), all);
  return all;
}

std::vector<SchemeNode> Scheme::fields() const {
  std::vector<SchemeNode> all = nodes();
  std::erase_if(all, [](const SchemeNode& node) { return node.is_group(); });
  return all;
}

SchemeNode Scheme::at(const std::string& path) const {
  Strings known;
  for (const SchemeNode& node : nodes()) {
    if (node.path() == path) {
      return node;
    }
    known.push_back(node.path());
  }
  throw Error("{} has no field '{}'{}", name(), path, suggestion(path, known));
}

Json Scheme::json_schema() const {
  Json schema = root().config_schema();
  Json::Object& members = schema.edit_members();
  members.insert(members.begin(),
                 {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", name()}});
  return schema;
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
  const Json given = with_whole_numbers(values);
  const size_t errors_before = problems.count(Severity::kError);
  check_against_schema(given, schema_for(root(), given), place, problems);
  Places places;
  gather(root(), given, place, places, problems);
  if (problems.count(Severity::kError) > errors_before) {
    return {};
  }
  for (Json::Member& setting : settings.edit_members()) {
    if (places.contains(setting.key)) {
      setting.value = configured_value(given, setting.key);
    }
  }
  return places;
}

const Json& configured_value(const Json& values, const std::string& path) {
  const Json* node = &values;
  for (const std::string& key : split(path, '.')) {
    node = &(*node)[key];
  }
  return node->is_object() ? (*node)["value"] : *node;
}

void configure_value(Json& values, const std::string& path, Json value) {
  Json* node = &values;
  for (const std::string& key : split(path, '.')) {
    node = &node->member(key);
  }
  node->member("value") = std::move(value);
}

}  // namespace shim
