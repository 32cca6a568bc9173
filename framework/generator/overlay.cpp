// Adds to the model what C cannot say.
#include <shim/messages.h>
#include <shim/origin.h>

#include <algorithm>
#include <shim/support/function_globs.hpp>
#include <span>

#include "generator/handles.hpp"
#include "generator/meaning.hpp"
#include "generator/model.hpp"

namespace shim::generator {
namespace {

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

Member* param_named(Function& function, const std::string& name) {
  const auto found = std::ranges::find(function.params, name, &Member::name);
  return found == function.params.end() ? nullptr : &*found;
}

void name_values(const Json& set, const Model& model, Type& type) {
  const GlobList macros(set["macros"].strings());
  type.is_bit_set = set["bit_set"].boolean();
  type.constants.clear();
  for (const Constant& macro : model.macro_values) {
    const bool is_in_range = (!set.has("minimum") || macro.value >= set["minimum"].integer()) &&
                             (!set.has("maximum") || macro.value <= set["maximum"].integer());
    if (is_in_range && macros.matches(macro.name.c_str()) &&
        std::ranges::count(type.constants, macro.value, &Constant::value) == 0) {
      type.constants.push_back(macro);
    }
  }
}

bool selects(const Json& rule, Function& function) {
  return function.fits(rule["functions"].strings()) &&
         (!rule.has("returning") || rule["returning"].string() == function.result.name) &&
         (!rule.has("followed") || rule["followed"].boolean() != function.around.empty()) &&
         (!rule.has("with_param_type") ||
          last_param_of_type(function, rule["with_param_type"].string()) != nullptr) &&
         (!rule.has("with_param") || param_named(function, rule["with_param"].string()) != nullptr);
}

void set_fact(Function& function, const std::string& name, shim_fact_role role, const Json& value) {
  if (!value.is_null()) {
    std::erase_if(function.facts, [&name](const Fact& fact) { return fact.name == name; });
    function.facts.push_back({name, role, value.string()});
  }
}

void set_role(const Function& function, Member& param, const std::string& role) {
  const shim_type_class type_class = param.type.type_class;
  const bool is_directory = role == "directory";
  const bool is_text = type_class == SHIM_TYPE_STRING ||
                       (type_class == SHIM_TYPE_POINTER && !param.type.name.ends_with("**"));
  if (is_directory ? type_class != SHIM_TYPE_SIGNED : !is_text) {
    throw Error("{}: the parameter '{}' cannot have the role '{}', as its type is {}",
                function.name, param.name, role, param.type.name);
  }
  param.flags &= SHIM_FIELD_STATUS_OUT;
  param.flags |= is_directory ? SHIM_FIELD_DIRECTORY : SHIM_FIELD_PATH;
  param.flags |= role == "template" ? uint32_t{SHIM_FIELD_TEMPLATE} : 0;
  param.flags |= role == "searched" ? uint32_t{SHIM_FIELD_SEARCHED} : 0;
  param.type.type_class = is_directory ? type_class : SHIM_TYPE_STRING;
}

// A rule for all functions may name parameters that --functions has left out.
void require_params_of_roles(const Json& rule, std::vector<Function>& functions) {
  for (const std::string& name : rule["roles"].keys()) {
    Strings lacking;
    bool is_found = !rule.has("functions");
    for (Function& function : functions) {
      if (selects(rule, function)) {
        is_found = is_found || param_named(function, name) != nullptr;
        lacking.push_back(function.name);
      }
    }
    if (!is_found && !lacking.empty()) {
      throw Error("roles: {} has no parameter '{}'", lacking.front(), name);
    }
  }
}

void apply_rule(const Json& rule, Function& function) {
  function.kind = rule.has("kind") ? rule["kind"].string() : function.kind;
  set_fact(function, "descriptor", SHIM_FACT_DESCRIPTOR, rule["descriptor"]);
  set_fact(function, "source", SHIM_FACT_SOURCE, rule["source"]);
  set_fact(function, "opens", SHIM_FACT_OPENS, rule["opens"]);
  set_fact(function, "closes", SHIM_FACT_CLOSES, rule["closes"]);
  set_fact(function, "error", SHIM_FACT_ERROR, rule["error"]);
  set_fact(function, "messages", SHIM_FACT_MESSAGES, rule["messages"]);
  set_fact(function, "awaits", SHIM_FACT_AWAITS, rule["awaits"]);
  function.around = rule.has("around") ? rule["around"].string() : function.around;
  function.unless = rule.has("unless") ? rule["unless"].string() : function.unless;
  function.is_internal = rule.has("internal") ? rule["internal"].boolean() : function.is_internal;
  apply_handle_keys(rule, function);
  apply_meaning_keys(rule, function);
  set_fact(function, "path", SHIM_FACT_TEXT, rule["path"]);
  for (const Json::Member& fact : rule["numbers"].members()) {
    set_fact(function, fact.key, SHIM_FACT_NUMBER, fact.value);
  }
  for (const Json::Member& fact : rule["texts"].members()) {
    set_fact(function, fact.key, SHIM_FACT_TEXT, fact.value);
  }
  if (Member* status = param_named(function, rule["status_out"].string())) {
    status->flags |= SHIM_FIELD_STATUS_OUT;
  }
  for (const Json::Member& role : rule["roles"].members()) {
    if (Member* param = param_named(function, role.key)) {
      set_role(function, *param, role.value.string());
    }
  }
}

Member made_up_param(const std::string& name, const std::string& type, shim_type_class type_class,
                     int64_t byte_size) {
  return {name, {type, type, type_class, byte_size, false, {}, {}}};
}

void take_array_form(const std::string& name, Function& function,
                     const std::vector<Function>& all) {
  const auto form = std::ranges::find(all, name, &Function::name);
  const size_t index = function.params.size() - 1;
  if (form == all.end() || form->is_variadic || index >= form->params.size() ||
      form->params[index].type.type_class != SHIM_TYPE_POINTER) {
    throw Error("{} is not a function that takes an array where {} begins its list", name,
                function.name);
  }
  function.va_list_form = name;
  function.array_index = index;
  function.params = form->params;
}

// Returns false if nothing says how to pass the variable arguments on.
bool resolve_variadic(const Json& overlay, Function& function, const std::vector<Function>& all) {
  const Json& variadics = overlay["variadic"];
  const Json& how = variadics[variadics.has(function.name) ? function.name : function.alias_of];
  if (how.is_string()) {
    if (function.va_list_form.empty()) {
      function.va_list_form = how.string();
    }
    const auto form = std::ranges::find(all, function.va_list_form, &Function::name);
    if (form == all.end() || form->is_variadic ||
        form->params.size() != function.params.size() + 1) {
      throw Error("{} is not a function that takes the parameters of {} and a va_list",
                  function.va_list_form, function.name);
    }
    function.params.push_back(
        made_up_param("arguments", "SHIM_VALUE_TYPE(va_list)", SHIM_TYPE_POINTER, sizeof(void*)));
    function.params.back().type.name = "va_list";
    function.params.back().type.is_va_list = true;
  } else if (how.has("array_form")) {
    take_array_form(how["array_form"].string(), function, all);
  } else if (how.is_object()) {
    const bool is_pointer = how["type"].string().ends_with('*');
    function.optional_when = how.has("when") ? how["when"].string() : "1";
    function.params.push_back(made_up_param(how["name"].string(), how["type"].string(),
                                            is_pointer ? SHIM_TYPE_POINTER : SHIM_TYPE_UNSIGNED,
                                            is_pointer ? sizeof(void*) : sizeof(unsigned)));
  }
  return !how.is_null();
}

// By convention a function with one more 'v' in its name takes the va_list. That is only a hint.
std::string why_variadic_is_left(const Function& function, const std::vector<Function>& all) {
  for (const Function& other : all) {
    const auto [ours, theirs] = std::ranges::mismatch(function.name, other.name);
    if (theirs != other.name.end() && *theirs == 'v' &&
        std::equal(ours, function.name.end(), theirs + 1, other.name.end()) &&
        other.params.size() == function.params.size() + 1) {
      return format("it takes variable arguments; --variadic {}={} would wrap it", function.name,
                    other.name);
    }
  }
  return "it takes variable arguments";
}

void name_all_values(const Json& overlay, const Model& model, Function& function) {
  for (const Json& set : overlay["constants"].items()) {
    const auto names = [&](const char* key, const std::string& name) {
      return set.has(key) && GlobList(set[key].strings()).matches(name.c_str());
    };
    for (Member& param : function.params) {
      const std::string& owner = function.alias_of.empty() ? function.name : function.alias_of;
      if (names("types", param.type.name) || names("params", owner + "." + param.name)) {
        name_values(set, model, param.type);
      }
    }
    if (names("results", function.result.name)) {
      name_values(set, model, function.result);
    }
  }
}

// FNV-1a of classes and sizes. Names stay out, so that renaming a parameter breaks no plugin.
uint64_t mix_layout(uint64_t hash, const Type& type) {
  for (const int64_t number :
       {int64_t{type.type_class == SHIM_TYPE_STRING ? SHIM_TYPE_POINTER : type.type_class},
        type.byte_size}) {
    hash = (hash ^ static_cast<uint64_t>(number)) * 0x100000001B3U;
  }
  for (const Member& member : type.members) {
    hash = mix_layout(hash, member.type);
  }
  return hash;
}

uint64_t signature_of(const Function& function) {
  uint64_t hash = mix_layout(0xCBF29CE484222325U, function.result);
  for (const Member& param : function.params) {
    hash = mix_layout(hash, param.type);
  }
  return hash;
}

void lay_out_block(Function& function, const std::vector<Function>& all) {
  const auto original = std::ranges::find(all, function.alias_of, &Function::name);
  function.signature = signature_of(original != all.end() ? *original : function);
  if (original != all.end()) {
    function.block = original->params;
  }
  for (const Member& param : function.params) {
    if (const auto shared = std::ranges::find(function.block, param.name, &Member::name);
        shared != function.block.end()) {
      *shared = param;
    } else {
      function.block.push_back(param);
    }
  }
}

Type type_of_errors(const Json& overlay, const Model& model) {
  Type type = made_up_param("", "int", SHIM_TYPE_SIGNED, sizeof(int)).type;
  for (const Json& set : overlay["constants"].items()) {
    if (set["errors"].boolean()) {
      name_values(set, model, type);
    }
  }
  if (const std::string& name = overlay["error_type"].string(); !name.empty()) {
    const auto function = std::ranges::find(model.functions, name,
                                            [](const Function& each) { return each.result.name; });
    if (function == model.functions.end() || function->result.constants.empty()) {
      throw Error("error_type: no wrapped function returns an enum '{}'", name);
    }
    type.constants = function->result.constants;
  }
  return type;
}

// Inherited rules were written for the inherited functions, and leave added ones alone.
std::span<const Json> rules_for(const Json& overlay, const Model& model, const Function& function) {
  const bool is_inherited =
      model.inherited.contains(function.name) || model.inherited.contains(function.alias_of);
  return std::span(overlay["rules"].items())
      .subspan(is_inherited ? 0
                            : static_cast<size_t>(overlay["inherited"]["rule_count"].integer()));
}

}  // namespace

bool Function::fits(const Strings& globs) const {
  if (!is_cxx()) {
    return GlobList(globs).matches(name.c_str(), or_null(alias_of));
  }
  const std::string readable = readable_function(symbol);
  shim_origin origin{};
  origin.size = sizeof origin;
  origin.symbol = symbol.c_str();
  origin.short_name = name.c_str();
  shim_function described{};
  described.size = sizeof described;
  described.name = readable.c_str();
  described.alias_of = or_null(alias_of);
  described.origin = &origin;
  return FunctionGlobs(join(globs, ",")).matches(described);
}

Json choose_variant(Json overlay, const std::string& variant) {
  const Json variants = overlay["variants"];
  if (variant.empty() && variants.keys().empty()) {
    return overlay;
  }
  if (!variants.has(variant)) {
    throw Error("the overlay has no variant '{}'; it has: {}", variant,
                join(variants.keys(), ", "));
  }
  for (const Json::Member& key : variants[variant].members()) {
    overlay.member(key.key) = key.value;
  }
  overlay.member("variant") = variant;
  return overlay;
}

std::string stem_of(const Json& overlay) {
  return overlay["name"].string() + (overlay.has("variant") ? "_" : "") +
         overlay["variant"].string();
}

void apply_overlay(const Json& overlay, Model& model) {
  for (const std::string& name : overlay["variadic"].keys()) {
    const auto named = std::ranges::find(model.functions, name, &Function::name);
    if (named == model.functions.end() || !named->is_variadic) {
      throw Error("{} is not a function with variable arguments", name);
    }
  }
  std::vector<Function> kept;
  for (Function function : model.functions) {
    if (overlay["aliases"].has(function.name)) {
      function.alias_of = overlay["aliases"][function.name].string();
    }
    if (function.is_variadic && !resolve_variadic(overlay, function, model.functions)) {
      model.unwrapped.push_back({function.name, why_variadic_is_left(function, model.functions)});
      continue;
    }
    for (const Json& rule : rules_for(overlay, model, function)) {
      if (selects(rule, function)) {
        apply_rule(rule, function);
      }
    }
    if (!function.around.empty() &&
        (function.is_variadic || function.takes_target() || !overlay.has("companion"))) {
      throw Error("{}: 'around' needs a 'companion', and an exported function with fixed arguments",
                  function.name);
    }
    name_all_values(overlay, model, function);
    apply_lookups(overlay, function);
    settle_meaning(overlay, function);
    kept.push_back(std::move(function));
  }
  for (Function& function : kept) {
    lay_out_block(function, kept);
    // Variants differ also in what their pointers lead to.
    for (const char letter : overlay["variant"].string()) {
      function.signature = (function.signature ^ static_cast<uint8_t>(letter)) * 0x100000001B3U;
    }
  }
  for (const Json& rule : overlay["rules"].items()) {
    require_params_of_roles(rule, kept);
  }
  model.functions = std::move(kept);
  check_handle_kinds(overlay, model);
  model.error_type = type_of_errors(overlay, model);
}

}  // namespace shim::generator
