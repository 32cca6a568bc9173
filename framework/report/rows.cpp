#include "report/rows.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "report/amounts.hpp"
#include "report/layout.hpp"

namespace shim::compare {
namespace {

struct RowKeys {
  explicit RowKeys(const Json& table) {
    for (const Json& column : table["columns"].items()) {
      if (column["names"].boolean() || column["qualifies"].boolean()) {
        (column["names"].boolean() ? names : qualifiers).push_back(report::dotted(column["path"]));
      }
    }
    // Free-form JSON declares none.
    if ((is_guess = names.empty() && qualifiers.empty())) {
      names = {"name", "id", "file", "kind", "cause", "direction", "stream", "rank"};
      qualifiers = {"api",     "recorder",   "unit",     "direction", "rank",
                    "stream",  "device",     "depth",    "from",      "to",
                    "from_ns", "from_bytes", "pageable", "module",    "function"};
    }
  }

  Strings names;       // the first of these that a row has is its name
  Strings qualifiers;  // these tell rows of one name apart
  bool is_guess;
};

// Null for a row that goes by its position.
const Json* name_in(const Json& row, const RowKeys& keys) {
  for (const std::string& key : keys.names) {
    if (row.has(key)) {
      return &row[key];
    }
  }
  if (!keys.is_guess) {
    return nullptr;
  }
  // A job is the same job on another host or with other arguments.
  const auto text = std::ranges::find_if(row.members(), [](const Json::Member& member) {
    return member.value.is_string() && member.key != "command" && member.key != "host";
  });
  return text != row.members().end() ? &text->value : row.is_string() ? &row : nullptr;
}

std::string selected_text(const Json& list, const RowKeys& keys, size_t index,
                          const std::string& key) {
  const Json& row = list.items()[index];
  const Json* value = key.empty() ? name_in(row, keys) : &row[key];
  return value == nullptr ? std::to_string(index) : text_of_cell(*value);
}

bool is_picked(const Json& list, const RowKeys& keys, size_t index,
               const Metric::Selector& selector) {
  const std::string text = selected_text(list, keys, index, selector.key);
  return (fnmatch(selector.glob.c_str(), text.c_str(), 0) == 0) != selector.is_negated;
}

void check_key(const Json& list, const std::string& key) {
  const Json::Array& rows = list.items();
  if (!key.empty() && !rows.empty() &&
      std::ranges::none_of(rows, [&key](const Json& row) { return row.has(key); })) {
    throw Error("no row has the key '{}'{}", key, suggestion(key, rows.front().keys()));
  }
}

std::string brackets_for(const Json& row, const std::string& key) {
  return row.has(key) ? format("[{}={}]", key, text_of_cell(row[key])) : "";
}

// Adds to the brackets of rows that share a name what differs between them.
void tell_apart(const std::vector<Row*>& namesakes, const RowKeys& keys) {
  for (const std::string& key : keys.qualifiers) {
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

Row make_row(const Json& list, const RowKeys& keys, size_t index,
             std::map<std::string, int>& seen) {
  const Json& value = list.items()[index];
  Row row{&value, selected_text(list, keys, index, ""), {}, {}};
  Json identity = Json::Array{name_in(value, keys) != nullptr ? row.name : ""};
  for (const std::string& key : keys.qualifiers) {
    identity.append(value[key]);
  }
  // Such rows, as pairs of ranks, may change places from run to run.
  if (name_in(value, keys) == nullptr) {
    for (const std::string& key : keys.qualifiers) {
      row.brackets += brackets_for(value, key);
    }
    row.name = row.brackets.empty() ? row.name : row.brackets;
  }
  row.identity = to_json(identity);
  row.identity += std::to_string(++seen[row.identity]);
  return row;
}

}  // namespace

std::vector<Row> pick_rows(const Json& list, const Json& table, const Metric::Step& step) {
  const RowKeys keys(table);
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
                            [&](const auto& each) { return is_picked(list, keys, index, each); })) {
      rows.push_back(make_row(list, keys, index, seen));
    }
  }
  if (rows.size() == 1 && std::ranges::none_of(step.selectors, &Metric::Selector::is_wild)) {
    rows.front().brackets.clear();
    return rows;
  }
  std::ranges::stable_sort(rows, {}, [&keys](const Row& row) {
    const Json* name = name_in(*row.value, keys);
    const bool is_text = name != nullptr && name->is_string();
    return std::pair(is_text ? 0 : row.name.size(), std::string_view(row.name));
  });
  std::map<std::string, std::vector<Row*>> by_name;
  for (Row& row : rows) {
    row.brackets = row.brackets.empty() ? format("[{}]{}", row.name, conditions) : row.brackets;
    by_name[row.name].push_back(&row);
  }
  for (const auto& entry : by_name) {
    tell_apart(entry.second, keys);
  }
  return rows;
}

std::string nearest_row(const Json& list, const Json& table, const Metric::Step& step) {
  const RowKeys keys(table);
  for (const Metric::Selector& selector : step.selectors) {
    std::set<std::string> texts;
    bool picks_any = selector.is_negated;
    for (size_t index = 0; index < list.items().size() && !picks_any; ++index) {
      picks_any = is_picked(list, keys, index, selector);
      texts.insert(selected_text(list, keys, index, selector.key));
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
