#include "config/scheme.hpp"

#include <algorithm>
#include <cmath>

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

// Draft 7 counts 500.0 and 1e6 as integers, and valijson does not.
Json with_whole_numbers(Json value) {
  constexpr double kLargestExact = 1LL << 53;
  const uint32_t line = value.line();
  if (value.is_object()) {
    for (Json::Member& member : value.edit_members()) {
      member.value = with_whole_numbers(std::move(member.value));
    }
  } else if (const double number = value.number(); value.is_number() &&
                                                   std::abs(number) < kLargestExact &&
                                                   number == std::trunc(number)) {
    value = static_cast<int64_t>(number);
    value.set_line(line);
  }
  return value;
}

void apply_group(const SchemeNode& group, const Json& values, Json& settings) {
  for (const SchemeNode& child : group.children()) {
    const Json& given = values[child.id()];
    if (given.is_null()) {
      continue;
    }
    if (child.is_group()) {
      apply_group(child, given, settings);
    } else {
      settings.member(child.path()) = given.is_object() ? given["value"] : given;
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
    return type() == "list" ? Json(Json::Object{{"type", "array"}, {"items", text}}) : text;
  }
  Json schema = Json::Object{{"type", type()}};
  for (const char* limit : {"minimum", "maximum"}) {
    if (definition().has(limit)) {
      schema.member(limit) = definition()[limit];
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

const Scheme& Scheme::general_settings() {
  static const Scheme& scheme = *new Scheme(parse(kGeneralSettingsScheme, kGeneralSettings));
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

void Scheme::apply(const Json& values, const Place& place, Json& settings,
                   Problems& problems) const {
  const Json given = with_whole_numbers(values);
  if (!given.members().empty() && check_against_schema(given, json_schema(), place, problems)) {
    apply_group(root(), given, settings);
  }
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
