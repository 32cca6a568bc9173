#include "generator/callbacks.hpp"

#include <map>
#include <regex>

namespace shim::generator {
namespace {

class Declarations {
 public:
  explicit Declarations(const std::vector<CXCursor>& cursors) {
    for (const CXCursor& cursor : cursors) {
      if (cursor.kind == CXCursor_TypedefDecl || cursor.kind == CXCursor_FunctionDecl) {
        by_name_[take(clang_getCursorSpelling(cursor))] = cursor;
      }
    }
  }

  // As the function's prototype has it, where there is one.
  Type result_of(const std::string& function, const std::string& usual_type) const {
    if (const auto found = by_name_.find(function); found != by_name_.end()) {
      return describe_passed(clang_getCursorResultType(found->second));
    }
    return describe_passed(type_named(usual_type));
  }

  // Empty if there is no such struct.
  std::vector<Member> members_of(const std::string& name) const {
    std::vector<Member> members;
    for (const CXCursor& child :
         by_name_.contains(name) ? parts_of(name) : std::vector<CXCursor>()) {
      if (child.kind == CXCursor_FieldDecl) {
        members.push_back({take(clang_getCursorSpelling(child)),
                           describe_passed(clang_getCursorType(child)), 0, false});
      }
    }
    return members;
  }

  // The members or enumerators of a typedef.
  std::vector<CXCursor> parts_of(const std::string& name) const {
    return children_of(clang_getTypeDeclaration(clang_getCanonicalType(type_named(name))));
  }

 private:
  CXType type_named(const std::string& name) const {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) {
      throw Error("the headers define no type named '{}'", name);
    }
    return clang_getCursorType(found->second);
  }

  std::map<std::string, CXCursor> by_name_;
};

}  // namespace

std::vector<Function> read_callbacks(const std::vector<CXCursor>& cursors, const Json& overlay) {
  const Declarations declarations(cursors);
  const GlobList filter(overlay["functions"].strings());
  std::vector<Function> functions;
  for (const Json& group : overlay["callbacks"].items()) {
    const std::string& prefix = group["prefix"].string();
    const std::regex version(group["version"].string());
    for (const CXCursor& cursor : declarations.parts_of(group["ids"].string())) {
      const std::string id = take(clang_getCursorSpelling(cursor));
      if (!id.starts_with(prefix) || !filter.matches(id.c_str() + prefix.size())) {
        continue;
      }
      Function& function = functions.emplace_back();
      function.name = id.substr(prefix.size());
      function.symbol = std::regex_replace(function.name, version, "");
      function.callback_key = format("(uint64_t)({}) << 32 | {}", group["group"].string(), id);
      function.result = declarations.result_of(function.symbol, group["result"].string());
      function.params = declarations.members_of(function.name + group["arguments"].string());
    }
  }
  return functions;
}

std::string emit_callback_lookup(const Model& model) {
  std::string cases;
  for (size_t index = 0; index < model.functions.size(); ++index) {
    if (const Function& function = model.functions[index]; function.is_callback()) {
      cases += format("    case {}: return &shim_bindings[{}];\n", function.callback_key, index);
    }
  }
  return cases.empty() ? ""
                       : format(
                             "const size_t shim_callback_count = {};\n\n"
                             "shim_binding* shim_callback_binding(uint32_t group, uint32_t id) {{\n"
                             "  switch ((uint64_t)group << 32 | id) {{\n{}"
                             "    default: return NULL;\n  }}\n}}\n\n",
                             model.functions.size(), cases);
}

}  // namespace shim::generator
