// shim_ctl scheme
#include <algorithm>

#include "config/commands.hpp"
#include "config/config_schema.hpp"
#include "config/schema_check.hpp"
#include "config/value_check.hpp"
#include "console/output.hpp"

namespace shim::ctl {
namespace {

Scheme find_scheme(const std::string& name) {
  if (name == kGeneralSettings) {
    return Scheme::general_settings();
  }
  // Only read, never run, so a file in the working directory is safe to take.
  const bool is_here = name.ends_with(".so") && is_present(name);
  return PluginCatalog().find(is_here ? std::filesystem::absolute(name).string() : name).scheme;
}

bool mentions(const SchemeNode& node, const std::string& text) {
  const Json& definition = node.definition();
  Strings words{node.path(), definition["label"].string(), node.description()};
  for (const Json& option : definition["options"].items()) {
    words.insert(words.end(),
                 {option.string(), option["value"].string(), option["label"].string()});
  }
  words.push_back(join(definition["was"].strings(), "\n"));
  if (lower_case(join(words, "\n")).find(lower_case(text)) != std::string::npos) {
    return true;
  }
  const auto is_mentioned = [&text](const SchemeNode& part) { return mentions(part, text); };
  return node.has_items() &&
         (is_mentioned(node.item()) || std::ranges::any_of(node.item().nodes(), is_mentioned));
}

std::string describe_pattern(const Json& holder) {
  return holder.has("pattern_hint") ? holder["pattern_hint"].string()
                                    : "a string that fits " + holder["pattern"].string();
}

std::string describe_values(const SchemeNode& field) {
  const Json& definition = field.definition();
  if (field.is_group()) {
    return "an object";
  }
  std::string text = field.type() == "map" ? "a map" : describe_expected(plain_schema(field));
  if (const std::string& wanted = definition["format"].string(); !wanted.empty()) {
    text =
        wanted == "ranges" ? "ranges, as a string" : "a decimal or 0x count of bytes, as a string";
  }
  if (definition.has("pattern")) {
    text = describe_pattern(definition);
  }
  if (const std::string count = describe_count(field); !count.empty()) {
    text += " with " + count;
  }
  if (definition.has("keys")) {
    text += "; each key is " + describe_pattern(definition["keys"]);
  }
  if (field.has_items()) {
    text += format("; each {} is {}", field.type() == "map" ? "value" : "item",
                   describe_values(field.item()));
  }
  return text;
}

void print_tree(const SchemeNode& group, size_t depth);

void print_node(const SchemeNode& node, const std::string& title, size_t depth) {
  const std::string indent(2 * depth, ' ');
  const Json& definition = node.definition();
  const char* advanced = definition["advanced"].boolean() ? "  [advanced]" : "";
  const std::string start =
      node.is_required() ? ", required" : " = " + to_json(node.default_value());
  const std::string value = node.is_group() ? "" : format("{}  ({})", start, describe_values(node));
  print_line(indent + title + value + advanced);
  const auto remark = [&indent](const std::string& text) {
    print_line(format("{}    {}", indent, text));
  };
  if (!node.description().empty()) {
    remark(node.description());
  }
  if (definition.has("when")) {
    Strings values;
    for (const Json& each : definition["when"]["is"].items()) {
      values.push_back(to_json(each));
    }
    remark(format("Applies only while {} is {}.", definition["when"]["field"].string(),
                  join(values, " or ")));
  }
  if (!definition["was"].items().empty()) {
    remark(format("Was {}.", join(definition["was"].strings(), ", ")));
  }
  for (const Json& option : definition["options"].items()) {
    if (!option["was"].items().empty()) {
      remark(format("The option {} was {}.", option["value"].string(),
                    join(option["was"].strings(), ", ")));
    }
  }
  if (definition.has("no_effect")) {
    remark(format("Has no effect: {}.", definition["no_effect"].string()));
  }
  if (definition.has("needs_api")) {
    remark(format("Needs the adapter '{}'.", definition["needs_api"].string()));
  }
  if (definition.has("requests_api")) {
    remark(format("Turns on the adapter '{}'.", definition["requests_api"].string()));
  }
  for (SchemeNode part = node; part.has_items();) {
    part = part.item();
    print_tree(part, depth + 1);
  }
}

bool are_alike(const SchemeNode& left, const SchemeNode& right) {
  return left.is_group() &&
         std::ranges::all_of(
             Strings{"fields", "description", "advanced", "no_effect", "when", "was"},
             [&](const std::string& key) {
               return left.definition()[key] == right.definition()[key];
             });
}

// A run of groups that differ only in name, such as the cores of a chip, is shown once.
void print_tree(const SchemeNode& group, size_t depth) {
  constexpr size_t kMostNamed = 4;
  const std::vector<SchemeNode> nodes = group.children();
  for (auto next = nodes.begin(); next != nodes.end();) {
    const SchemeNode& node = *next++;
    Strings ids{node.id()};
    for (; next != nodes.end() && are_alike(node, *next); ++next) {
      ids.push_back(next->id());
    }
    print_node(node,
               ids.size() <= kMostNamed
                   ? join(ids, ", ")
                   : format("{}, {} ... {} ({} alike)", ids[0], ids[1], ids.back(), ids.size()),
               depth);
    print_tree(node, depth + 1);
  }
}

void print_field(const SchemeNode& field) {
  print_node(field, field.path(), 0);
  std::vector<Strings> options;
  for (const Json& option : field.definition()["options"].items()) {
    options.push_back(option.is_object()
                          ? Strings{option["value"].string(), option["label"].string()}
                          : Strings{option.string()});
  }
  print_table(options, "      ");
  if (field.definition().has("enables")) {
    print_line(format("    Setting it enables {}.", field.definition()["enables"].string()));
  }
  if (field.definition().has("sets")) {
    print_line(format("    Its value is passed on to {}.",
                      join(field.definition()["sets"].strings(), ", ")));
  }
}

void print_heading(const Json& scheme) {
  print_line(format("{} {}: {}", scheme["name"].string(), scheme["version"].string(),
                    scheme["description"].string()));
  const Json& order = scheme["order"];
  Strings wishes = order.has("place") ? Strings{order["place"].string()} : Strings{};
  for (const char* side : {"before", "after"}) {
    if (order.has(side)) {
      wishes.push_back(format("{} {}", side, join(order[side].strings(), ", ")));
    }
  }
  if (!wishes.empty()) {
    print_line(format("Best placed {}: {}.", join(wishes, " and "), order["reason"].string()));
  }
  for (const std::string& api : scheme["requests_apis"].strings()) {
    print_line(format("Turns on the adapter '{}'.", api));
  }
  if (const Strings apis = scheme["only_with_apis"].strings(); !apis.empty()) {
    print_line(format("Loaded where {} appears.", join(apis, " or ")));
  }
  for (const auto& [list, verb] : {std::pair("exporters", "Exports"), {"importers", "Imports"}}) {
    for (const Json& each : scheme[list].items()) {
      print_line(format("{} '{}': {}", verb, each["name"].string(), each["description"].string()));
    }
  }
  print("\n");
}

Json node_json(const SchemeNode& node) {
  Json definition = node.definition();
  definition.member("path") = node.path();
  if (!node.is_group()) {
    definition.member("widget") = node.widget();
  }
  return definition;
}

int search(const Scheme& scheme, const SchemeOptions& options) {
  Json matches = Json::Array();
  for (const SchemeNode& node : scheme.nodes()) {
    if (node.is_within(options.field) && mentions(node, options.search)) {
      matches.append(node_json(node));
      if (!options.json) {
        print_node(node, node.path(), 0);
      }
    }
  }
  if (options.json) {
    print_json(Json::Object{{"matches", matches}});
  } else if (matches.items().empty()) {
    tell(format("Nothing in {} mentions '{}'.\n", scheme.name(), options.search));
  }
  return 0;
}

}  // namespace

int show_scheme(const SchemeOptions& options) {
  if (options.config_schema) {
    print_json(whole_config_schema(PluginCatalog().plugins()));
    return 0;
  }
  const Scheme scheme = find_scheme(options.plugin);
  const bool is_whole = options.field.empty();
  const SchemeNode node = is_whole ? scheme.root() : scheme.at(options.field);
  if (!options.search.empty()) {
    return search(scheme, options);
  }
  if (options.json_schema) {
    print_json(is_whole ? scheme.json_schema() : node.config_schema());
  } else if (options.json) {
    print_json(is_whole ? scheme.document() : node_json(node));
  } else if (is_whole) {
    print_heading(scheme.document());
    print_tree(node, 0);
  } else {
    print_field(node);
    print_tree(node, 1);
  }
  return 0;
}

}  // namespace shim::ctl
