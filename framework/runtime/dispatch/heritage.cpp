#include "runtime/dispatch/heritage.hpp"

#include <algorithm>
#include <cstring>

#include "base/environment.hpp"
#include "config/plan.hpp"
#include "loader/sanitizer.hpp"
#include "runtime/dispatch/attachment.hpp"

namespace shim {
namespace {

std::span<char* const> entries_of(char* const* variables) {
  size_t count = 0;
  while (variables != nullptr && variables[count] != nullptr) {
    ++count;
  }
  return {variables, count};
}

bool is_entry_of(std::string_view name, const char* entry) {
  return std::strncmp(entry, name.data(), name.size()) == 0 && entry[name.size()] == '=';
}

// Another plan, or another copy of Shim, is that of a run within this one.
bool satisfies(const ListItem& need, std::string_view value) {
  if (need.variable == kPlanVariable) {
    return !value.empty();
  }
  return value.find(need.variable == kPreloadVariable ? std::string_view(kLibraryName)
                                                      : need.item) != std::string_view::npos;
}

// The loader passes over separators.
void blank_out_library(char* list) {
  while (char* name = std::strstr(list, kLibraryName)) {
    char* start = name;
    while (start > list && std::strchr(": =", start[-1]) == nullptr) {
      --start;
    }
    std::fill(start, name + std::strcspn(name, ": "), ' ');
  }
}

}  // namespace

Heritage::Heritage() {
  if (!follows_children()) {
    return;
  }
  plan_entry_ = plan_entry().c_str();
  needs_.push_back({kPlanVariable, ""});
  if (is_attached || environment(kPreloadVariable).find(kLibraryName) != std::string::npos) {
    library_ = library_path();
    if (const std::string sanitizer = environment(kSanitizerVariable); !sanitizer.empty()) {
      needs_.push_back({kSanitizerVariable, sanitizer});
    }
    for (const ListItem& need : preload_items()) {
      if (is_attached || satisfies(need, environment(need.variable.c_str()))) {
        needs_.push_back(need);
      }
    }
  }
  for (const ListItem& need : needs_) {
    entries_.push_back(need.variable + "=" + need.item);
  }
}

const char* Heritage::find(char* const* variables, std::string_view name) {
  for (const char* entry : entries_of(variables)) {
    if (is_entry_of(name, entry)) {
      return entry + name.size() + 1;
    }
  }
  return nullptr;
}

size_t Heritage::room_for(char* const* variables) const {
  size_t bytes = 0;
  for (const ListItem& need : needs_) {
    const char* value = find(variables, need.variable);
    if (value != nullptr && *value != '\0' && need.variable != kPlanVariable) {
      bytes += need.variable.size() + std::strlen(value) + need.item.size() + sizeof "=:";
    }
  }
  return entries_of(variables).size() + needs_.size() + 2 + bytes / sizeof(char*);
}

char* const* Heritage::mend(char* const* variables, bool preloads, std::span<char*> room) const {
  const std::span given = entries_of(variables);
  char** end = std::ranges::copy(given, room.data()).out;
  char* text = reinterpret_cast<char*>(end + needs_.size() + 1);
  bool is_changed = false;
  for (size_t index = 0; index < needs_.size(); ++index) {
    const ListItem& need = needs_[index];
    const char* found = find(variables, need.variable);
    const char* value = found != nullptr ? found : "";
    const bool is_wanted = preloads || need.variable != kPreloadVariable;
    if (satisfies(need, value) == is_wanted) {
      continue;
    }
    is_changed = true;
    end = std::remove_if(room.data(), end,
                         [&need](const char* entry) { return is_entry_of(need.variable, entry); });
    if (*value == '\0') {
      *end++ = const_cast<char*>(index == 0 ? plan_entry_ : entries_[index].c_str());
      continue;
    }
    char* entry = *end++ = text;
    text = stpcpy(stpcpy(stpcpy(text, need.variable.c_str()), "="), value);
    if (is_wanted) {
      text = stpcpy(stpcpy(text, ":"), need.item.c_str());
    } else {
      blank_out_library(entry);
    }
    ++text;
  }
  *end = nullptr;
  return is_changed ? room.data() : variables;
}

}  // namespace shim
