#include "units.hpp"

#include <algorithm>

#include "flags.hpp"

namespace shim::prof_config {
namespace {

constexpr const char* kUnits = "archProfileUnits";
constexpr const char* kMonitored = "HMMU";

struct UnitFlag {
  enum class Kind { kGroup, kUnit, kMonitors };

  Kind kind;
  std::string name;
  std::string chip;
  SchemeNode group;
  SchemeNode node;  // the unit, or else the group
};

enum class Mode { kOn, kOff, kDefault };

std::vector<SchemeNode> groups_in(const SchemeNode& parent) {
  std::vector<SchemeNode> groups = parent.children();
  std::erase_if(groups, [](const SchemeNode& node) { return !node.is_group(); });
  return groups;
}

std::vector<UnitFlag> unit_flags(const Schemes& schemes) {
  std::vector<UnitFlag> flags;
  for (const SchemeNode& chip : groups_in(schemes.hardware.scheme.at(kUnits))) {
    for (const SchemeNode& group : groups_in(chip)) {
      const std::string name = lower_case(group.id());
      flags.push_back({UnitFlag::Kind::kGroup, name, chip.id(), group, group});
      for (const SchemeNode& unit : groups_in(group)) {
        flags.push_back({UnitFlag::Kind::kUnit, lower_case(unit.id()), chip.id(), group, unit});
      }
      if (group.id() == kMonitored) {
        flags.push_back({UnitFlag::Kind::kMonitors, name + "_bmon", chip.id(), group, group});
      }
    }
  }
  return flags;
}

std::string key_of(const SchemeNode& node, const std::string& field = "enable") {
  return format("{}.{}.{}", kHardware, node.path(), field);
}

Mode parse_mode(const std::string& flag, const std::string& text) {
  try {
    if (lower_case(text) == "default") {
      return Mode::kDefault;
    }
    return parse_switch(flag, text) ? Mode::kOn : Mode::kOff;
  } catch (const Error&) {
    throw Error("--{}: expected on, off or default, found '{}'", flag, text);
  }
}

void put(Draft& draft, const std::string& key, Mode mode) {
  draft.set_difference(
      key, mode == Mode::kDefault ? draft.node(key).default_value() : Json(mode == Mode::kOn));
}

void switch_group(const SchemeNode& group, Mode mode, Draft& draft) {
  put(draft, key_of(group), mode);
  if (mode != Mode::kOff) {
    for (const SchemeNode& unit : groups_in(group)) {
      put(draft, key_of(unit), mode);
    }
  }
}

// Its group has to go on with it, which must not bring the other units along.
void switch_unit(const UnitFlag& flag, Mode mode, Draft& draft) {
  if (mode == Mode::kOn && !draft.get(key_of(flag.group)).boolean()) {
    put(draft, key_of(flag.group), Mode::kOn);
    for (const SchemeNode& unit : groups_in(flag.group)) {
      put(draft, key_of(unit), Mode::kOff);
    }
  }
  put(draft, key_of(flag.node), mode);
}

void switch_monitors(const SchemeNode& group, Mode mode, Draft& draft) {
  for (const SchemeNode& unit : groups_in(group)) {
    for (const char* monitor : {"b10", "b11"}) {
      for (const char* field : {"enable", "bmon_Bandwidth"}) {
        put(draft, key_of(unit, format("bmonParams.{}.{}", monitor, field)), mode);
      }
    }
  }
}

std::string help_for(const UnitFlag& flag) {
  if (flag.kind == UnitFlag::Kind::kMonitors) {
    return "The bandwidth monitors of all these units";
  }
  if (flag.kind == UnitFlag::Kind::kGroup) {
    const std::string& reason = flag.group.definition()["no_effect"].string();
    return reason.empty() ? flag.group.description() : "No effect: " + reason;
  }
  const auto is_on = [](const SchemeNode& node) {
    return std::ranges::any_of(node.children(), [](const SchemeNode& field) {
      return field.id() == "enable" && field.default_value().boolean();
    });
  };
  return is_on(flag.group) && is_on(flag.node) ? "Default on" : "Default off";
}

// The given flags that apply, in the order in which they do.
std::vector<UnitFlag> select_flags(const Arguments& arguments, const Draft& draft, Strings& notes) {
  const std::string chip = draft.get(kArchKey).string();
  const bool is_known = contains(chip_names(draft.schemes()), chip);
  std::vector<UnitFlag> selected;
  std::map<std::string, Strings> chips_with;
  for (const UnitFlag& flag : unit_flags(draft.schemes())) {
    if (arguments.contains(flag.name)) {
      chips_with[flag.name].push_back(flag.chip);
      if (!is_known || flag.chip == chip) {
        selected.push_back(flag);
      }
    }
  }
  for (const auto& [name, chips] : chips_with) {
    if (is_known && !contains(chips, chip)) {
      throw UsageError(
          "{0} has no --{1}, which is for {2}; 'hl-prof-config -h -{0}' lists its units", chip,
          name, join(chips, " and "));
    }
    if (!is_known && chips.size() < chip_names(draft.schemes()).size()) {
      notes.push_back(format("--{} applies only where the simulated chip is {}; --{} chooses it",
                             name, join(chips, " or "), chips.front()));
    }
  }
  std::ranges::stable_sort(selected, {}, &UnitFlag::kind);
  return selected;
}

}  // namespace

Strings chip_names(const Schemes& schemes) {
  Strings names;
  for (const SchemeNode& chip : groups_in(schemes.hardware.scheme.at(kUnits))) {
    names.push_back(chip.id());
  }
  return names;
}

std::vector<Section> unit_sections(const Schemes& schemes, const std::string& chip) {
  std::vector<Section> sections;
  for (const UnitFlag& flag : unit_flags(schemes)) {
    if (flag.chip != chip) {
      continue;
    }
    if (flag.kind == UnitFlag::Kind::kGroup) {
      sections.push_back({format("{} units of {}", flag.group.id(), chip), {}});
    }
    sections.back().flags.push_back({flag.name, "", "on|off|default", help_for(flag)});
  }
  return sections;
}

void apply_unit_flags(const Arguments& arguments, Draft& draft, Strings& notes) {
  const std::vector<UnitFlag> flags = select_flags(arguments, draft, notes);
  for (const UnitFlag& flag : flags) {
    const Mode mode = parse_mode(flag.name, arguments.at(flag.name));
    if (flag.kind == UnitFlag::Kind::kGroup) {
      switch_group(flag.group, mode, draft);
    } else if (flag.kind == UnitFlag::Kind::kUnit) {
      switch_unit(flag, mode, draft);
    } else {
      switch_monitors(flag.group, mode, draft);
      if (mode == Mode::kOn && !draft.get(key_of(flag.group)).boolean()) {
        notes.push_back(
            format("--{} has no effect until --{} on", flag.name, lower_case(flag.group.id())));
      }
    }
  }
  if (!flags.empty() && !draft.is_enabled(kHardware)) {
    notes.emplace_back("the flags of units have no effect until --hw-trace on");
  }
}

}  // namespace shim::prof_config
