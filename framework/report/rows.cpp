#include "report/rows.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace shim::compare {
namespace {

// The first of these that a row has is its name.
constexpr std::array kNameKeys{"name",  "id",        "file",   "kind",
                               "cause", "direction", "stream", "rank"};

// These tell rows of one name apart.
constexpr std::array kQualifiers{"api",     "recorder",   "unit",     "direction", "rank",
                                 "stream",  "device",     "depth",    "from",      "to",
                                 "from_ns", "from_bytes", "pageable", "module",    "function"};

// A saved report has had its invalid UTF-8 replaced, and must still match a run.
std::string text_of(const Json& value) {
  return value.is_string() ? valid_utf8(value.string()) : to_json(value);
}

// Null for a row that goes by its position.
const Json* name_in(const Json& row) {
  for (const char* key : kNameKeys) {
    if (row.has(key)) {
      return &row[key];
    }
  }
  // A job is the same job on another host or with other arguments.
  const auto text = std::ranges::find_if(row.members(), [](const Json::Member& member) {
    return member.value.is_string() && member.key != "command" && member.key != "host";
  });
  return text != row.members().end() ? &text->value : row.is_string() ? &row : nullptr;
}

std::string selected_text(const Json& list, size_t index, const std::string& key) {
  const Json& row = list.items()[index];
  const Json* value = key.empty() ? name_in(row) : &row[key];
  return value == nullptr ? std::to_string(index) : value->is_null() ? "" : text_of(*value);
}

bool is_picked(const Json& list, size_t index, const Metric::Selector& selector) {
  const std::string text = selected_text(list, index, selector.key);
  return (fnmatch(selector.glob.c_str(), text.c_str(), 0) == 0) != selector.is_negated;
}

void check_key(const Json& list, const std::string& key) {
  const Json::Array& rows = list.items();
  if (!key.empty() && !rows.empty() &&
      std::ranges::none_of(rows, [&key](const Json& row) { return row.has(key); })) {
    throw Error("no row has the key '{}'{}", key, suggestion(key, rows.front().keys()));
  }
}

std::string brackets_for(const Json& row, const char* key) {
  return row.has(key) ? format("[{}={}]", key, text_of(row[key])) : "";
}

// Adds to the brackets of rows that share a name what differs between them.
void tell_apart(const std::vector<Row*>& namesakes) {
  for (const char* key : kQualifiers) {
    const Json& first = (*namesakes.front()->value)[key];
    if (std::ranges::any_of(namesakes, [&](Row* row) { return (*row->value)[key] != first; })) {
      for (Row* row : namesakes) {
        row->brackets += brackets_for(*row->value, key);
      }
    }
  }
  std::map<std::string, int> seen;
  for (Row* row : namesakes) {
    if (const int number = ++seen[row->brackets]; number > 1) {
      row->brackets += format("#{}", number);
    }
  }
}

Row make_row(const Json& list, size_t index, std::map<std::string, int>& seen) {
  const Json& value = list.items()[index];
  Row row{&value, selected_text(list, index, ""), {}, {}};
  Json identity = Json::Array{name_in(value) != nullptr ? row.name : ""};
  for (const std::string_view key : kQualifiers) {
    // Two runs may call their only recorder by different names.
    identity.append(key == "recorder" ? Json() : value[key]);
  }
  // Such rows, as pairs of ranks, may change places from run to run.
  if (name_in(value) == nullptr) {
    for (const char* key : kQualifiers) {
      row.brackets += brackets_for(value, key);
    }
    row.name = row.brackets.empty() ? row.name : row.brackets;
  }
  row.identity = to_json(identity);
  row.identity += std::to_string(++seen[row.identity]);
  return row;
}

}  // namespace

std::vector<Row> pick_rows(const Json& list, const Metric::Step& step) {
  std::string conditions;
  for (const Metric::Selector& selector : step.selectors) {
    check_key(list, selector.key);
    if (!selector.key.empty() && !selector.is_wild) {
      conditions += format("[{}={}]", selector.key, selector.plain);
    }
  }
  std::vector<Row> rows;
  std::map<std::string, int> seen;
  for (size_t index = 0; index < list.items().size(); ++index) {
    if (std::ranges::all_of(step.selectors,
                            [&](const auto& each) { return is_picked(list, index, each); })) {
      rows.push_back(make_row(list, index, seen));
    }
  }
  if (rows.size() == 1 && std::ranges::none_of(step.selectors, &Metric::Selector::is_wild)) {
    rows.front().brackets.clear();
    return rows;
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) {
    const Json* name = name_in(*row.value);
    const bool is_text = name != nullptr && name->is_string();
    return std::pair(is_text ? 0 : row.name.size(), std::string_view(row.name));
  });
  std::map<std::string, std::vector<Row*>> by_name;
  for (Row& row : rows) {
    row.brackets = row.brackets.empty() ? format("[{}]{}", row.name, conditions) : row.brackets;
    by_name[row.name].push_back(&row);
  }
  for (const auto& entry : by_name) {
    tell_apart(entry.second);
  }
  return rows;
}

std::string nearest_row(const Json& list, const Metric::Step& step) {
  for (const Metric::Selector& selector : step.selectors) {
    std::set<std::string> texts;
    bool picks_any = selector.is_negated;
    for (size_t index = 0; index < list.items().size() && !picks_any; ++index) {
      picks_any = is_picked(list, index, selector);
      texts.insert(selected_text(list, index, selector.key));
    }
    if (!picks_any) {
      std::string wanted = selector.plain;
      std::erase(wanted, '*');
      return suggestion(wanted, {texts.begin(), texts.end()});
    }
  }
  return "";
}

}  // namespace shim::compare
