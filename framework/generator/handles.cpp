// What a function acquires, retains and releases; see <shim/handles.h>.
#include "generator/handles.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

namespace shim::generator {
namespace {

struct Role {
  const char* key;
  shim_fact_role role;
};

constexpr std::array<Role, 3> kRoles{{{"acquires", SHIM_FACT_ACQUIRES},
                                      {"retains", SHIM_FACT_RETAINS},
                                      {"releases", SHIM_FACT_RELEASES}}};

std::string expression_in(const Json& given, const char* key, const Member* typed_param) {
  const bool is_short_form = given.is_string() && std::string_view(key) == "handle";
  const std::string& text = is_short_form ? given.string() : given[key].string();
  if (typed_param == nullptr && text.find('$') != std::string::npos) {
    throw Error("'{}' has a '$', but its rule has no 'with_param_type'", text);
  }
  return typed_param == nullptr ? text : boost::replace_all_copy(text, "$", typed_param->name);
}

std::string or_else(const std::string& text, const std::string& otherwise) {
  return text.empty() ? otherwise : text;
}

}  // namespace

const Member* last_param_of_type(const Function& function, const std::string& type) {
  const auto found = std::find_if(function.params.rbegin(), function.params.rend(),
                                  [&type](const Member& param) { return param.type.name == type; });
  return found == function.params.rend() ? nullptr : &*found;
}

void apply_handle_keys(const Json& rule, Function& function) {
  const Member* typed_param = last_param_of_type(function, rule["with_param_type"].string());
  for (const Role& role : kRoles) {
    for (const Json::Member& kind : rule[role.key].members()) {
      if (kind.value.has(role.role == SHIM_FACT_RELEASES ? "bytes" : "done")) {
        throw Error("{} {}: only a release has 'done', and it has no 'bytes'", role.key, kind.key);
      }
      std::erase_if(function.handles, [&](const HandleFact& earlier) {
        return earlier.role == role.role && earlier.kind == kind.key;
      });
      const auto part = [&](const char* key) {
        return expression_in(kind.value, key, typed_param);
      };
      function.handles.push_back({role.key, role.role, kind.key, part("handle"), part("count"),
                                  part("when"), part("bytes"), part("done")});
    }
  }
}

void check_handle_kinds(const Json& overlay, const Model& model) {
  Strings kinds;
  for (const Function& function : model.functions) {
    for (const HandleFact& fact : function.handles) {
      kinds.push_back(fact.kind);
    }
  }
  for (const std::string& kind : overlay["partly_seen"].strings()) {
    if (!contains(kinds, kind)) {
      throw Error("partly_seen: no function acquires or releases '{}'{}", kind,
                  suggestion(kind, kinds));
    }
  }
}

std::string emit_handle_fact(const Json& overlay, const Function& function, size_t index,
                             const ReaderBody& body, std::string& definitions) {
  const HandleFact& fact = function.handles[index];
  const std::string stem = format("shim_handles_{}_{}", function.name, index);
  const bool is_release = fact.role == SHIM_FACT_RELEASES;
  const std::string succeeded =
      std::ranges::count(function.facts, SHIM_FACT_ERROR, &Fact::role) != 0
          ? format("shim_read_{}_error(shim_this) == 0", function.name)
          : "1";
  const auto reader = [&](const char* type, std::string_view member,
                          const std::string& expression) {
    if (expression.empty()) {
      return std::string("NULL");
    }
    definitions +=
        format("static {} {}_{}(const shim_call* shim_this{}) {}", type, stem, member,
               member == "count" ? "" : ", uint64_t shim_index",
               body(member == "count" ? "" : "const uint64_t i = shim_index;",
                    format("({})({})", type, expression), !is_release || member == "is_released"));
    return format("{}_{}", stem, member);
  };
  const Strings readers{
      reader("uint64_t", "count",
             format("{0} && ({1}) > 0 ? ({1}) : 0", is_release ? "1" : succeeded,
                    or_else(fact.count, "1"))),
      reader("bool", "exists", or_else(fact.when, format("({}) != 0", fact.handle))),
      reader("uint64_t", "value", fact.handle), reader("uint64_t", "bytes", fact.bytes),
      reader("bool", "is_released", is_release ? or_else(fact.done, succeeded) : "")};
  definitions += format(
      "static int64_t {0}(const shim_call* shim_this) {{\n"
      "  static const shim_handles shim_table = {{sizeof(shim_handles), {1}, {2}, {3}}};\n"
      "  return (int64_t)&shim_table;\n}}\n",
      stem,
      contains(overlay["partly_seen"].strings(), fact.kind) ? "SHIM_HANDLES_PARTLY_SEEN" : "0",
      to_json(fact.kind), join(readers, ", "));
  return format("  {{\"{}\", {}, NULL, {}, 0}},\n", fact.name, stem, static_cast<int>(fact.role));
}

}  // namespace shim::generator
