#include "config/schema_check.hpp"

#include <algorithm>
#include <cmath>

#include "config/validator.hpp"

namespace shim {
namespace {

constexpr size_t kLongestQuote = 60;
constexpr size_t kMostOptionsListed = 12;

// The limits that every integer has are left out, unless `is_whole`.
std::string describe_range(const Json& schema, bool is_whole = false) {
  const bool has_minimum =
      schema.has("minimum") && (is_whole || schema["minimum"].integer() != INT64_MIN);
  const bool has_maximum =
      schema.has("maximum") && (is_whole || schema["maximum"].integer() != INT64_MAX);
  if (has_minimum && has_maximum) {
    return format(" from {} to {}", to_json(schema["minimum"]), to_json(schema["maximum"]));
  }
  if (has_minimum) {
    return " of at least " + to_json(schema["minimum"]);
  }
  return has_maximum ? " of at most " + to_json(schema["maximum"]) : "";
}

// valijson compares as doubles, which cannot tell large integers from their neighbours.
bool breaks_integer_limit(const Json& value, const Json& schema) {
  const Json& minimum = schema["minimum"];
  const Json& maximum = schema["maximum"];
  if (!value.is_integer()) {
    return exceeds_64_bits(value) && value.number() > 0 && maximum.is_integer();
  }
  return (minimum.is_integer() && value.integer() < minimum.integer()) ||
         (maximum.is_integer() && value.integer() > maximum.integer());
}

std::string describe_mismatch(const Json& value, const Json& schema) {
  if (exceeds_64_bits(value) && schema["type"].string() == "integer") {
    return format("expected an integer{}, found {}", describe_range(schema, true), quote(value));
  }
  if (value.is_string() && schema["type"].string() == "string" && !schema.has("enum")) {
    return value.string().empty()
               ? "must not be empty"
               : format("longer than the limit of {} characters", schema["maxLength"].integer());
  }
  return format("expected {}, found {}{}", describe_expected(schema), quote(value),
                value.is_string() ? suggestion(value.string(), schema["enum"].strings()) : "");
}

// valijson says which values fail. This walks value and schema together to say why.
class Explainer {
 public:
  Explainer(const Json& value, const Json& root, Problems& problems)
      : root_(root), problems_(problems), violations_(find_violations(value, root)) {}

  const std::map<std::string, std::string>& violations() const { return violations_; }

  void walk(const Json& value, const Json& given, const Place& place, const std::string& context) {
    const Json& schema = applicable(value, given);
    if (value.is_object() && schema["type"].string() == "object") {
      walk_members(value, schema, place, context);
    } else if (value.is_array() && schema["type"].string() == "array") {
      for (size_t index = 0; index < value.items().size(); ++index) {
        const Json& item = value.items()[index];
        walk(item, schema["items"], place.at(index, item), format("{}[{}]", context, index));
      }
    } else if (violations_.contains(context) || breaks_integer_limit(value, schema)) {
      problems_.error(place, describe_mismatch(value, schema));
    }
  }

 private:
  // Our schemas refer only to their own definitions, and branch only on "is it an object".
  const Json& applicable(const Json& value, const Json& schema) const {
    if (const std::string& reference = schema["$ref"].string(); !reference.empty()) {
      return root_["definitions"][reference.substr(reference.rfind('/') + 1)];
    }
    if (schema.has("if")) {
      return schema[value.is_object() ? "then" : "else"];
    }
    return schema;
  }

  void walk_members(const Json& value, const Json& schema, const Place& place,
                    const std::string& context) {
    for (const std::string& key : schema["required"].strings()) {
      if (!value.has(key)) {
        problems_.error(place, format("the key '{}' is missing", key));
      }
    }
    const Json& known = schema["properties"];
    const Json& others = schema["additionalProperties"];
    for (const Json::Member& member : value.members()) {
      const Place inner = place.at(member.key, member.value);
      if (known.has(member.key) || others.is_object()) {
        walk(member.value, known.has(member.key) ? known[member.key] : others, inner,
             format("{}[{}]", context, member.key));
      } else if (known.is_object()) {
        problems_.add(others.is_boolean() ? Severity::kError : Severity::kWarning, inner,
                      "unknown key" + suggestion(member.key, known.keys()));
      }
    }
  }

  const Json& root_;
  Problems& problems_;
  std::map<std::string, std::string> violations_;
};

}  // namespace

std::string quote(const Json& value) {
  if (value.is_object() || value.is_array()) {
    return value.is_object() ? "an object" : "a list";
  }
  const std::string text = to_json(value);
  return text.size() <= kLongestQuote ? text : format("{}...", first_bytes(text, kLongestQuote));
}

bool exceeds_64_bits(const Json& value) {
  return value.is_number() && !value.is_integer() && std::abs(value.number()) >= 0x1p63;
}

std::string describe_expected(const Json& schema) {
  if (schema.has("enum")) {
    Strings options;
    for (const Json& option : schema["enum"].items()) {
      options.push_back(to_json(option));
    }
    if (const size_t count = options.size(); count > kMostOptionsListed) {
      options.resize(kMostOptionsListed);
      options.push_back(format("and {} more", count - kMostOptionsListed));
    }
    return (options.size() == 1 ? "" : "one of ") + join(options, ", ");
  }
  const std::string& type = schema["type"].string();
  if (type == "boolean") {
    return "true or false";
  }
  if (type == "array") {
    return schema["items"]["type"].string() == "string" ? "a list of strings" : "a list";
  }
  return (type == "integer" || type == "object" ? "an " : "a ") + type + describe_range(schema);
}

bool check_against_schema(const Json& value, const Json& schema, const Place& place,
                          Problems& problems) {
  const size_t errors_before = problems.count(Severity::kError);
  Explainer explainer(value, schema, problems);
  explainer.walk(value, schema, place, "");
  if (!explainer.violations().empty() && problems.count(Severity::kError) == errors_before) {
    const auto& [context, description] = *explainer.violations().rbegin();
    problems.error(place, context + ": " + description);
  }
  return problems.count(Severity::kError) == errors_before;
}

}  // namespace shim
