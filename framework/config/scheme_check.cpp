#include "config/scheme_check.hpp"

#include <algorithm>
#include <set>

#include "config/conditions.hpp"
#include "config/embedded.hpp"
#include "config/pattern.hpp"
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
  Strings keys{"type", "default", "required", "widget", "enables", "sets", "flag"};
  if (node.type() == "integer" || node.type() == "number") {
    keys.insert(keys.end(), {"minimum", "maximum"});
  } else if (node.type() == "choice") {
    keys.emplace_back("options");
  } else if (node.type() == "list") {
    keys.insert(keys.end(), {node.has_items() ? "items" : "options", "min_items", "max_items", "commas_after"});
  } else if (node.type() == "map") {
    keys.insert(keys.end(), {"items", "keys", "min_items", "max_items"});
  } else if (node.type() == "string") {
    keys.insert(keys.end(), {"format", "only_read", "pattern", "pattern_hint"});
  } else {
    keys.insert(keys.end(), {"needs_api", "requests_api"});
  }
  return keys;
}

bool is_dotted_path(const std::string& text) {
  const Strings ids = split(text, '.');
  return !ids.empty() && join(ids, ".") == text && std::ranges::all_of(ids, is_identifier);
}

// Of a scheme's root, or of the items of one field.
class NodeChecker {
 public:
  NodeChecker(const SchemeNode& root, const Place& place, Problems& problems)
      : root_(root), place_(place), problems_(problems) {}

  void run() {
    const size_t errors_before = problems_.all().size();
    check_group(root_);
    // The rest would trip over what is wrong already.
    if (problems_.all().size() != errors_before) {
      return;
    }
    const bool has_relations = root_.uses("when") || root_.uses("was");
    for (const SchemeNode& node : has_relations ? root_.nodes() : std::vector<SchemeNode>()) {
      const Place place = place_.at(node.path(), node.definition());
      if (const Json& when = node.definition()["when"]; !when.is_null()) {
        check_condition(node, place.at("when", when));
      }
      for (const Json& old : node.definition()["was"].items()) {
        check_old_path(node, old.string(), place.at("was", old));
      }
    }
  }

 private:
  void check_group(const SchemeNode& group) {
    std::set<std::string> ids;
    for (const SchemeNode& node : group.children()) {
      const Place place = place_.at(node.path(), node.definition());
      check_identifier(node.definition(), "id", place, problems_);
      if (!ids.insert(node.id()).second) {
        problems_.error(place, "the id appears twice in its group");
      }
      check_keys(node, place);
      if (node.is_group()) {
        check_group(node);
      } else {
        check_field(node, place);
      }
    }
  }

  void check_keys(const SchemeNode& node, const Place& place) {
    const Strings shared{"id", "label", "description", "advanced", "no_effect", "when", "was"};
    const Strings links{"enables", "sets", "flag", "needs_api", "requests_api", "no_effect"};
    const Strings own = own_keys(node);
    const bool is_in_item = !root_.definition().has("scheme");
    for (const Json::Member& member : node.definition().members()) {
      if (is_in_item && contains(links, member.key)) {
        problems_.error(place.at(member.key, member.value),
                        "does not apply within an item; put it on the list or map");
      } else if (!contains(shared, member.key) && !contains(own, member.key) &&
                 (node.is_group() || node.definition().has("type"))) {
        const std::string kind = node.is_group() ? "a group" : "the type " + node.type();
        problems_.error(place.at(member.key, member.value),
                        member.key == "options" && node.has_items()
                            ? "belongs in 'items', as a choice"
                            : "does not apply to " + kind);
      }
    }
  }

  void check_field(const SchemeNode& field, const Place& place) {
    const Json& definition = field.definition();
    const Place at_default = place.at("default", field.default_value());
    if (!definition.has("type") || (!definition.has("default") && !field.is_required())) {
      problems_.error(
          place, "a field needs 'type' and 'default' or 'required', and a group needs 'fields'");
    } else if (definition.has("default") && field.is_required()) {
      problems_.error(at_default, "a required field has no default");
    } else if (check_type(field, place) && !field.is_required() &&
               field.check_value(field.default_value(), at_default, problems_) &&
               field.has_items()) {
      check_completeness(field, field.default_value(), "", at_default, problems_);
    }
    for (const Json& target : definition["sets"].items()) {
      const Strings parts = split(target.string(), '.');
      if (parts.size() < 2 || join(parts, ".") != target.string()) {
        problems_.error(place.at("sets", target),
                        format("expected NAME.field.path, found '{}'", target.string()));
      }
    }
  }

  // Whether values can be held against it.
  bool check_type(const SchemeNode& field, const Place& place) {
    const size_t errors_before = problems_.all().size();
    const Json& definition = field.definition();
    if (field.type() == "choice" && definition["options"].items().empty()) {
      problems_.error(place, "a choice needs 'options'");
    } else if (field.type() == "map" && !field.has_items()) {
      problems_.error(place, "a map needs 'items'");
    }
    if (definition.has("max_items") &&
        definition["max_items"].number() < definition["min_items"].number()) {
      problems_.error(place.at("max_items", definition["max_items"]), "is less than 'min_items'");
    }
    check_pattern(definition, place);
    if (definition.has("keys")) {
      check_pattern(definition["keys"], place.at("keys", definition["keys"]));
    }
    if (field.uses("was")) {
      check_old_options(definition["options"], place);
    }
    if (field.has_items()) {
      check_item(field.item(), place.at("items", definition["items"]));
    }
    return problems_.all().size() == errors_before;
  }

  void check_item(const SchemeNode& item, const Place& place) {
    check_keys(item, place);
    if (item.is_group()) {
      NodeChecker(item, place, problems_).run();
    } else if (item.type().empty()) {
      problems_.error(place, "needs 'type', or 'fields' for objects");
    } else {
      check_type(item, place);
    }
  }

  void check_pattern(const Json& holder, const Place& place) {
    try {
      if (holder.has("pattern")) {
        static_cast<void>(Pattern(holder["pattern"].string()));
      } else if (holder.has("pattern_hint")) {
        problems_.error(place.at("pattern_hint", holder["pattern_hint"]), "needs 'pattern'");
      }
    } catch (const Error& error) {
      problems_.error(place.at("pattern", holder["pattern"]), error.what());
    }
  }

  void check_old_options(const Json& options, const Place& place) {
    std::set<std::string> taken;
    for (const Json& option : options.items()) {
      taken.insert((option.is_object() ? option["value"] : option).string());
    }
    for (const Json& option : options.items()) {
      for (const Json& old : option["was"].items()) {
        if (!taken.insert(old.string()).second) {
          problems_.error(place.at("options", old),
                          format("the old name '{}' is taken by an option", old.string()));
        }
      }
    }
  }

  void check_condition(const SchemeNode& node, const Place& place) {
    const Json& when = node.definition()["when"];
    const std::string& name = when["field"].string();
    const std::optional<SchemeNode> field = controlling_node(root_, node);
    if (!field) {
      Strings known;
      for (const SchemeNode& each : root_.fields()) {
        known.push_back(each.path());
      }
      problems_.error(place, format("there is no field '{}'{}{}", name,
                                    root_.definition().has("scheme") ? "" : " in the item",
                                    suggestion(name, known)));
      return;
    }
    if (field->is_group() || field->type() == "list" || field->type() == "map") {
      problems_.error(place, format("'{}' is a group, a list or a map, and not one value", name));
      return;
    }
    if (when["is"].items().empty()) {
      problems_.error(place.at("is", when["is"]), "needs one or more values");
    }
    size_t index = 0;
    for (const Json& value : when["is"].items()) {
      field->check_value(value, place.at("is", value).at(index++, value), problems_);
    }
    if (std::ranges::any_of(conditions_of(root_, *field), [&node](const Condition& condition) {
          return condition.holder.path() == node.path();
        })) {
      problems_.error(place, format("a cycle: whether '{}' applies depends on this in turn", name));
    }
  }

  void check_old_path(const SchemeNode& node, const std::string& old, const Place& place) {
    if (!is_dotted_path(old)) {
      problems_.error(place, format("expected a dotted path, found '{}'", old));
      return;
    }
    const auto is_around = [&old](const SchemeNode& field) {
      return old.starts_with(field.path() + ".");
    };
    if (root_.find(old) || is_around(node) || std::ranges::any_of(root_.fields(), is_around)) {
      problems_.error(place, format("the old name '{}' is still in use", old));
    } else if (!old_paths_.insert(old).second) {
      problems_.error(place, format("the old name '{}' appears twice", old));
    }
  }

  const SchemeNode& root_;
  const Place& place_;
  Problems& problems_;
  std::set<std::string> old_paths_;
};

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
    NodeChecker({document, ""}, place, problems).run();
    check_formats(document, place, problems);
  }
}

}  // namespace shim
