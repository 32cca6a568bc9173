// Functions that a program fetches by name. One name may have several implementations, such as one
// for each OpenCL platform, so each gets an entry of its own into the function's one chain.
#include "generator/model.hpp"

namespace shim::generator {
namespace {

constexpr int kMostImplementations = 8;

constexpr const char* kSubstitute = R"(
static void* shim_substitute(const char* name, void* found) {
  const size_t count = sizeof shim_fetched / sizeof *shim_fetched;
  for (size_t row = 0; found != NULL && name != NULL && row < count; ++row) {
    const shim_binding* binding = shim_fetched[row].binding;
    if (strcmp(name, binding->function->name) != 0 || found == (void*)binding->wrapper) {
      continue;
    }
    for (int entry = 0; entry < SHIM_ENTRIES; ++entry) {
      shim_any_function held = NULL;
      if (__atomic_compare_exchange_n(&shim_targets[row][entry], &held, (shim_any_function)found,
                                      false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
          held == (shim_any_function)found) {
        return (void*)shim_fetched[row].entries[entry];
      }
    }
  }
  return found;
}
)";

// A function like `function`, whose body is `before`, the arguments and `after`.
std::string forwarder(const Function& function, const std::string& name, const std::string& before,
                      const std::string& after) {
  std::string values;
  for (const Member& param : function.params) {
    values += ", " + param.name;
  }
  return format("static {} {}({}) {{\n  {}{}{}{};\n}}\n", function.result.declaration, name,
                parameter_list(function),
                function.result.type_class == SHIM_TYPE_VOID ? "" : "return ", before, values,
                after);
}

}  // namespace

void apply_lookups(const Json& overlay, Function& function) {
  const Json& lookups = overlay["lookups"];
  if (lookups["by"].has(function.name)) {
    const Json& how = lookups["by"][function.name];
    function.lookup_param = (how.is_object() ? how["name"] : how).string();
    function.lookup_into = how["into"].string();
  } else if (lookups.has("find") && !function.is_variadic) {
    function.is_fetched = GlobList(lookups["find"].strings()).matches(function.name.c_str());
  }
}

std::string emit_lookups(const Model& model) {
  std::string entries;
  std::string rows;
  std::string lookups;
  size_t row = 0;
  for (size_t index = 0; index < model.functions.size(); ++index) {
    const Function& function = model.functions[index];
    const std::string wrapper = "shim_wrap_" + function.name;
    const std::string through = format("shim_through_{}(", function.name);
    const std::string exported = format("{}shim_bindings[{}].real", through, index);
    if (!function.lookup_into.empty()) {
      lookups += forwarder(function, wrapper, "({ __auto_type shim_status = " + exported,
                           format(");\n    if (shim_status == 0 && {0} != NULL) {{\n"
                                  "      *{0} = shim_substitute({1}, *{0});\n    }}\n"
                                  "    shim_status; }})",
                                  function.lookup_into, function.lookup_param));
    } else if (!function.lookup_param.empty()) {
      lookups += forwarder(function, wrapper,
                           format("shim_substitute({}, {}", function.lookup_param, exported), "))");
    } else if (function.is_fetched) {
      entries += forwarder(function, wrapper, exported, ")");
      Strings names;
      for (int entry = 0; entry < kMostImplementations; ++entry) {
        const std::string name = format("shim_entry_{}_{}", entry, function.name);
        entries +=
            forwarder(function, name, format("{}shim_targets[{}][{}]", through, row, entry), ")");
        names.push_back("(shim_any_function)" + name);
      }
      rows += format("  {{&shim_bindings[{}], {{{}}}}},\n", index, join(names, ", "));
      ++row;
    }
  }
  if (rows.empty() != lookups.empty()) {
    throw Error("\"lookups\" needs wrapped functions for both \"by\" and \"find\"");
  }
  return rows.empty() ? ""
                      : format(
                            "#define SHIM_ENTRIES {}\n"
                            "static shim_any_function shim_targets[{}][SHIM_ENTRIES];\n{}"
                            "static const struct {{\n  const shim_binding* binding;\n"
                            "  shim_any_function entries[SHIM_ENTRIES];\n}} shim_fetched[] = "
                            "{{\n{}}};\n{}{}",
                            kMostImplementations, row, entries, rows, kSubstitute, lookups);
}

}  // namespace shim::generator
