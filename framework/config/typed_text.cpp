// Values as they are typed on a command line.
#include <algorithm>

#include "config/parts.hpp"
#include "config/scheme.hpp"

namespace shim {
namespace {

Json json_or_text(const std::string& text) {
  try {
    return without_lines(with_whole_numbers(parse_json(text, "")));
  } catch (const Error&) {
    return text;
  }
}

// A piece without '=' goes on the pair before it, so a value may hold spaces and commas.
Strings split_pairs(const std::string& text) {
  const bool has_words = text.find(kWordBreak) != std::string::npos;
  const std::string breaks = has_words ? std::string(1, kWordBreak) : " ,";
  Strings pairs;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(breaks, start), text.size());
    const std::string piece = text.substr(start, end - start);
    if (!has_words && !pairs.empty() && piece.find('=') == std::string::npos) {
      pairs.back() += text[start - 1] + piece;
    } else {
      if (!has_words && !pairs.empty()) {
        pairs.back().erase(pairs.back().find_last_not_of(breaks) + 1);
      }
      pairs.push_back(piece);
    }
    start = end + 1;
  }
  return pairs;
}

// Of a map or an object item.
Json parse_pairs(const SchemeNode& node, const std::string& text) {
  if (text.starts_with('{')) {
    return json_or_text(text);
  }
  Json object = Json::Object();
  for (const std::string& pair : split_pairs(text)) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos || equals == 0) {
      return pair;
    }
    const std::string key = pair.substr(0, equals);
    const std::string value = pair.substr(equals + 1);
    const std::optional<Address> field = node.is_group() ? find_address(node, key) : std::nullopt;
    const bool is_field = field && field->part.empty();
    Json& member = is_field ? nested_member(object, key) : object.member(key);
    if (!member.is_null()) {
      return text;
    }
    if (node.is_group()) {
      member = is_field ? field->node.parse_value(value) : Json(value);
    } else {
      member = node.item().parse_value(value);
    }
  }
  return object;
}

Json parse_list(const SchemeNode& list, const std::string& text) {
  const SchemeNode item = list.item();
  // A glob may begin with a bracket.
  const bool holds_text = item.type() == "string" || item.type() == "choice";
  if (holds_text ? text.starts_with("[\"") || text == "[]" : text.starts_with('[')) {
    return json_or_text(text);
  }
  Json items = Json::Array();
  const std::string& mark = list.definition()["commas_after"].string();
  const bool is_one = !text.empty() && (item.is_group() || item.has_items() ||
                                        (!mark.empty() && text.find(mark) < text.find(',')));
  for (const std::string& piece : is_one ? Strings{text} : split(text, ',')) {
    items.append(item.parse_value(piece));
  }
  return items;
}

}  // namespace

Json SchemeNode::parse_value(const std::string& text) const {
  if (type() == "string" || type() == "choice") {
    return text;
  }
  if (is_group() || type() == "map") {
    return parse_pairs(*this, text);
  }
  if (type() == "list") {
    return parse_list(*this, text);
  }
  if (type() == "boolean") {
    const std::string word = lower_case(text);
    const bool on = contains({"true", "on", "yes", "1"}, word);
    return on || contains({"false", "off", "no", "0"}, word) ? Json(on) : Json(text);
  }
  return json_or_text(text);
}

}  // namespace shim
