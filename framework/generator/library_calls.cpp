#include "generator/library_calls.hpp"

#include <dlfcn.h>
#include <shim/source.h>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <map>

#include "arch/assembly.hpp"
#include "generator/clang_types.hpp"

namespace shim::generator {
namespace {

// Each name before a parenthesis goes to `plain`, and each argument of SHIM_REAL to `real`.
void scan_for_calls(const std::string& text, Strings& plain, Strings& real) {
  std::string word;
  std::string callee;
  bool is_within_word = false;
  for (const char letter : text) {
    const bool is_of_name = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
    if (is_of_name) {
      word = (is_within_word ? word : "") + letter;
    } else if (letter == '(') {
      plain.push_back(callee = word);
    } else if (letter == ')' && callee == "SHIM_REAL") {
      real.push_back(word);
      callee.clear();
    }
    is_within_word = is_of_name;
  }
}

// In assembly, so that it serves any prototype, and calls that macros and inline functions make.
std::string forwarder(const std::string& symbol, size_t index) {
  const std::string slot =
      format("shim_bindings+{}", index * sizeof(shim_binding) + offsetof(shim_binding, real));
  return format("__asm__({});\n",
                to_json(format(".pushsection .text\n.weak {0}\n.hidden {0}\n.type {0},@function\n"
                               "{0}:\n.cfi_startproc\n{1}.cfi_endproc\n.popsection",
                               symbol, arch::jump_through(slot))));
}

}  // namespace

std::vector<LibraryCall> find_library_calls(const std::vector<CXCursor>& cursors,
                                            const Json& overlay) {
  Strings plain;
  Strings real;
  scan_for_calls(to_json(overlay["rules"]), plain, real);
  const GlobList files(overlay["files"].strings());
  std::map<std::string, CXCursor> exported;
  std::multimap<std::string, CXCursor> bodies;
  for (const CXCursor& cursor : cursors) {
    const bool is_function = cursor.kind == CXCursor_FunctionDecl;
    if (cursor.kind == CXCursor_MacroDefinition ||
        (is_function && clang_isCursorDefinition(cursor) != 0)) {
      bodies.emplace(take(clang_getCursorSpelling(cursor)), cursor);
    }
    if (is_function && clang_getCursorLinkage(cursor) == CXLinkage_External &&
        files.matches(file_of(cursor).c_str())) {
      exported[take(clang_getCursorSpelling(cursor))] = cursor;
    }
  }
  for (size_t index = 0; index < plain.size(); ++index) {
    while (const auto body = bodies.extract(plain[index])) {
      const Strings tokens = tokens_of(body.mapped());
      plain.insert(plain.end(), tokens.begin(), tokens.end());
    }
  }
  std::vector<LibraryCall> calls;
  void* libc = dlopen("libc.so.6", RTLD_LAZY);  // which every adapter does link
  for (const auto& [name, cursor] : exported) {
    const std::string symbol = take(clang_Cursor_getMangling(cursor));
    const bool is_plain = contains(plain, name) && dlsym(libc, symbol.c_str()) == nullptr;
    if (is_plain || contains(real, name)) {
      calls.push_back({name, symbol, is_plain});
    }
  }
  return calls;
}

Strings bound_names(const Model& model) {
  Strings names;
  for (const Function& function : model.functions) {
    names.push_back(function.name);
  }
  for (const LibraryCall& call : model.library_calls) {
    if (!contains(names, call.name)) {
      names.push_back(call.name);
    }
  }
  return names;
}

std::string emit_library_calls(const std::string& api, const Model& model, std::string& bindings) {
  const Strings names = bound_names(model);
  std::string code;
  for (const LibraryCall& call : model.library_calls) {
    const auto index = static_cast<size_t>(std::ranges::find(names, call.name) - names.begin());
    if (index >= model.functions.size()) {
      // Without a wrapper, the host only finds the real function.
      code += format(
          "static const shim_type shim_no_result_{0} = {{.size = sizeof(shim_type), "
          ".name = \"void\"}};\n"
          "static const shim_function shim_function_{0} = {{.size = sizeof(shim_function), "
          ".api = \"{1}\", .name = \"{2}\", .result = &shim_no_result_{0}}};\n",
          index, api, call.symbol);
      bindings += format("  {{NULL, NULL, &shim_function_{}, NULL, NULL}},\n", index);
    }
    code += call.is_plain ? forwarder(call.symbol, index) : "";
  }
  return code;
}

}  // namespace shim::generator
