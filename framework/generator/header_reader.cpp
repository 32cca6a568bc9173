// Headers to the model, by libclang.
#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <memory>

#include "generator/aliases.hpp"
#include "generator/callbacks.hpp"
#include "generator/clang_types.hpp"
#include "generator/cxx_functions.hpp"
#include "generator/library_calls.hpp"

namespace shim::generator {
namespace {

constexpr const char* kSourceName = "shim_model.c";

// Debian's libclang finds its own stddef.h and the like, but others look in the working directory.
std::string builtin_headers_flag() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&clang_createIndex), &library);
  std::error_code ignored;
  const Path versions = Path(library.dli_fname).parent_path() / "clang";
  for (const auto& version : std::filesystem::directory_iterator(versions, ignored)) {
    if (take(clang_getClangVersion()).find("version " + version.path().filename().string()) !=
        std::string::npos) {
      return "-resource-dir=" + version.path().string();
    }
  }
  return "";
}

class TranslationUnit {
 public:
  TranslationUnit(const std::string& source, const Strings& flags) {
    std::vector<const char*> arguments{"-xc", "-std=gnu17", "-w", "-fno-builtin",
                                       "-ferror-limit=0"};
    static const std::string builtin_headers = builtin_headers_flag();
    if (!builtin_headers.empty()) {
      arguments.push_back(builtin_headers.c_str());
    }
    for (const std::string& flag : flags) {
      arguments.push_back(flag.c_str());
    }
    CXUnsavedFile file{kSourceName, source.c_str(), source.size()};
    unit_.reset(clang_parseTranslationUnit(index_.get(), kSourceName, arguments.data(),
                                           static_cast<int>(arguments.size()), &file, 1,
                                           CXTranslationUnit_DetailedPreprocessingRecord));
    if (unit_ == nullptr) {
      throw Error("libclang cannot parse with the flags: {}", join(flags, " "));
    }
  }

  std::vector<CXCursor> declarations() const {
    return children_of(clang_getTranslationUnitCursor(unit_.get()));
  }

  Strings errors() const {
    Strings errors;
    for (unsigned index = 0; index < clang_getNumDiagnostics(unit_.get()); ++index) {
      CXDiagnostic diagnostic = clang_getDiagnostic(unit_.get(), index);
      if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
        errors.push_back(
            take(clang_formatDiagnostic(diagnostic, clang_defaultDiagnosticDisplayOptions())));
      }
      clang_disposeDiagnostic(diagnostic);
    }
    return errors;
  }

 private:
  std::unique_ptr<void, void (*)(CXIndex)> index_{clang_createIndex(0, 0), clang_disposeIndex};
  std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit_{
      nullptr, clang_disposeTranslationUnit};
};

Function read_function(CXCursor cursor, const Json& overlay,
                       const std::set<std::string>& macro_names) {
  const CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
  if (clang_getCursorLinkage(cursor) != CXLinkage_External) {
    throw Error("it is static, so no library exports it");
  }
  if (type.kind == CXType_FunctionNoProto) {
    throw Error("it is declared without a prototype");
  }
  Function function;
  function.name = take(clang_getCursorSpelling(cursor));
  if (function.name.ends_with("setjmp") || contains({"vfork", "getcontext"}, function.name)) {
    throw Error("it returns twice");
  }
  if (contains({"dlopen", "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr"}, function.name) &&
      !overlay["needs_caller"].has(function.name)) {
    throw Error("its result depends on who calls it");
  }
  function.symbol = take(clang_Cursor_getMangling(cursor));
  function.alias_of = function.symbol != function.name ? function.name : "";
  function.is_variadic = clang_isFunctionTypeVariadic(type) != 0;
  function.result = describe_passed(clang_getCursorResultType(cursor));
  for (int index = 0; index < clang_Cursor_getNumArguments(cursor); ++index) {
    const CXCursor param = clang_Cursor_getArgument(cursor, static_cast<unsigned>(index));
    function.params.push_back(
        {take(clang_getCursorSpelling(param)), describe_passed(clang_getCursorType(param))});
  }
  name_params(function, macro_names);
  return function;
}

// libclang evaluates only declarations, so each macro gets one. Those that fail are not integers.
std::vector<Constant> evaluate(const Strings& macros, std::string source, const Strings& flags) {
  constexpr std::string_view kPrefix = "shim_value_of_";
  for (const std::string& macro : macros) {
    source += format("static const long long {}{} = ({}) | 0;\n", kPrefix, macro, macro);
  }
  std::vector<Constant> values;
  const TranslationUnit unit(source, flags);
  for (const CXCursor& cursor : unit.declarations()) {
    const std::string name = take(clang_getCursorSpelling(cursor));
    if (cursor.kind == CXCursor_VarDecl && name.starts_with(kPrefix)) {
      if (CXEvalResult result = clang_Cursor_Evaluate(cursor)) {
        values.push_back({name.substr(kPrefix.size()), clang_EvalResult_getAsLongLong(result)});
        clang_EvalResult_dispose(result);
      }
    }
  }
  return values;
}

Strings collect_macros(const std::vector<CXCursor>& cursors, const Json& overlay, Model& model) {
  Strings wanted;
  for (const CXCursor& cursor : cursors) {
    if (cursor.kind != CXCursor_MacroDefinition || clang_Cursor_isMacroFunctionLike(cursor) != 0) {
      continue;
    }
    const std::string name = take(clang_getCursorSpelling(cursor));
    const auto names_it = [&name](const Json& set) {
      return GlobList(set["macros"].strings()).matches(name.c_str());
    };
    if (model.macro_names.insert(name).second &&
        std::ranges::any_of(overlay["constants"].items(), names_it)) {
      wanted.push_back(name);
    }
  }
  return wanted;
}

// The last declaration of each, which knows all that the earlier ones said, such as its symbol.
std::vector<CXCursor> select_functions(const std::vector<CXCursor>& cursors, const Json& overlay,
                                       Model& model) {
  const GlobList files(overlay["files"].strings());
  const GlobList filter(overlay["functions"].strings());
  const GlobList inherited_files(overlay["inherited"]["files"].strings());
  const GlobList inherited_filter(overlay["inherited"]["functions"].strings());
  Strings va_list_forms;
  for (const Json::Member& variadic : overlay["variadic"].members()) {
    va_list_forms.push_back(variadic.value.is_object() ? variadic.value["array_form"].string()
                                                       : variadic.value.string());
  }
  Strings names;
  std::map<std::string, CXCursor> latest;
  for (const CXCursor& cursor : cursors) {
    const std::string name = take(clang_getCursorSpelling(cursor));
    if (cursor.kind != CXCursor_FunctionDecl) {
      continue;
    }
    latest[name] = cursor;
    const std::string file = file_of(cursor);
    const bool is_inherited = overlay.has("inherited") && inherited_files.matches(file.c_str());
    if (!files.matches(file.c_str()) ||
        !((is_inherited ? inherited_filter : filter).matches(name.c_str()) ||
          contains(va_list_forms, name))) {
      continue;
    }
    if (is_inherited) {
      model.inherited.insert(name);
    }
    if (!contains(names, name)) {
      names.push_back(name);
    }
  }
  for (const std::string& glob : overlay["functions"].strings()) {
    if (!GlobList({glob}).matches_any(names) && !glob.starts_with('!')) {
      const auto other = std::ranges::find_if(
          latest, [&](const auto& each) { return GlobList({glob}).matches(each.first.c_str()); });
      throw Error("no function in {} matches '{}'{}", join(overlay["headers"].strings(), ", "),
                  glob,
                  other == latest.end() ? ""
                                        : format("; for {}, add --files {}", other->first,
                                                 shell_word(file_of(other->second))));
    }
  }
  std::vector<CXCursor> selected;
  selected.reserve(names.size());
  for (const std::string& name : names) {
    selected.push_back(latest[name]);
  }
  return selected;
}

void note_headers(const std::vector<CXCursor>& cursors, const Json& overlay, Model& model) {
  const GlobList files(overlay["files"].strings());
  for (const CXCursor& cursor : cursors) {
    if (cursor.kind != CXCursor_FunctionDecl) {
      continue;
    }
    const std::string file = file_of(cursor);
    const std::string symbol = take(clang_Cursor_getMangling(cursor));
    if (files.matches(file.c_str())) {
      model.headers[symbol].clear();
      model.headers[take(clang_getCursorSpelling(cursor))].clear();
    } else {
      model.headers.try_emplace(symbol, file);
    }
  }
}

// Errors do not matter here: a header that refuses these flags has no such callers.
void find_aliases(const std::string& source, Strings flags, const Json& overlay, Model& model) {
  // glibc fortifies open and printf inline only for a compiler that has the last two, as GCC does.
  // Since 2.40, it gives a clang whose version it knows overloads in place of those definitions.
  flags.insert(flags.end(), {"-Os", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-U__clang_major__",
                             "-D__va_arg_pack()=0", "-D__va_arg_pack_len()=0"});
  for (const char* offsets : {"#define _FILE_OFFSET_BITS 64\n", ""}) {
    add_aliases(TranslationUnit(offsets + source, flags).declarations(), overlay, model);
  }
  pair_variadic_aliases(overlay, model);
}

Strings with_language(Strings flags, const std::string& language) {
  if (language != "c") {
    flags.insert(flags.end(),
                 {"-xc++", "-std=gnu" + (language == "c++" ? "++17" : language.substr(1))});
  }
  return flags;
}

[[noreturn]] void refuse_header(const std::string& language, Strings errors) {
  constexpr size_t kMostErrors = 10;
  errors.resize(std::min(errors.size(), kMostErrors));
  throw Error("the header does not parse as {}:\n{}", upper_case(language), join(errors, "\n"));
}

// For one that is not C. The errors that are shown are of the language that it is nearer to.
void require_cxx(const std::string& source, const Strings& flags, const Strings& errors_in_c) {
  const Strings errors = TranslationUnit(source, with_language(flags, "c++")).errors();
  const bool lacks_header = !errors.empty() && errors_in_c.back().ends_with("file not found");
  if (!errors.empty()) {
    errors.size() < errors_in_c.size() || (lacks_header && errors.back() != errors_in_c.back())
        ? refuse_header("c++", errors)
        : refuse_header("c", errors_in_c);
  }
}

Model read_cxx_headers(const std::string& source, const TranslationUnit& unit, const Json& overlay,
                       Strings flags) {
  for (const char* key : {"extends", "companion", "callbacks", "lookups", "variadic"}) {
    if (overlay.has(key)) {
      throw Error("'{}' is for C headers, and this one is C++", key);
    }
  }
  Model model;
  const std::vector<CXCursor> cursors = unit.declarations();
  if (const Strings macros = collect_macros(cursors, overlay, model); !macros.empty()) {
    model.macro_values = evaluate(macros, source, flags);
  }
  flags.emplace_back("-fno-access-control");
  const TranslationUnit asked(source + cxx_questions(cursors, overlay), flags);
  read_cxx_functions(asked.declarations(), overlay, model);
  return model;
}

}  // namespace

// In C++ a member must not share its name with a type that the struct uses.
void name_params(Function& function, std::set<std::string> taken) {
  for (const Member& param : function.params) {
    std::string words = param.type.declaration;
    std::ranges::replace_if(
        words, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; },
        ' ');
    for (const std::string& word : split(words, ' ')) {
      taken.insert(word);
    }
  }
  for (size_t index = 0; index < function.params.size(); ++index) {
    std::string& name = function.params[index].name;
    name.erase(0, name.find_first_not_of('_'));
    const bool is_name = !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0;
    name = usable_name(is_name ? name : format("arg{}", index + 1), taken);
    taken.insert(name);
  }
}

Model read_headers(const Json& overlay, const Strings& compiler_flags) {
  std::string source = preamble(overlay);
  for (const Json* part : {&overlay["inherited"], &overlay}) {
    if (part->has("declarations")) {
      source += format("#include \"{}\"\n", (*part)["declarations"].string());
    }
  }
  const std::string language = overlay.has("language") ? overlay["language"].string() : "c";
  const TranslationUnit unit(source, with_language(compiler_flags, language));
  if (const Strings errors = unit.errors(); !errors.empty()) {
    if (overlay.has("language") || overlay.has("extends") || overlay.has("companion")) {
      refuse_header(language, errors);
    }
    require_cxx(source, compiler_flags, errors);
    const Strings flags = with_language(compiler_flags, "c++");
    return read_cxx_headers(source, TranslationUnit(source, flags), overlay, flags);
  }
  if (language != "c") {
    return read_cxx_headers(source, unit, overlay, with_language(compiler_flags, language));
  }

  Model model;
  const std::vector<CXCursor> cursors = unit.declarations();
  if (const Strings macros = collect_macros(cursors, overlay, model); !macros.empty()) {
    model.macro_values = evaluate(macros, source, compiler_flags);
  }
  if (overlay.has("callbacks")) {
    model.functions = read_callbacks(cursors, overlay);
    return model;
  }
  for (const CXCursor& cursor : select_functions(cursors, overlay, model)) {
    const std::string name = take(clang_getCursorSpelling(cursor));
    try {
      model.functions.push_back(read_function(cursor, overlay, model.macro_names));
    } catch (const Error& error) {
      model.unwrapped.push_back({name, error.what()});
    }
  }
  if (overlay["find_aliases"].boolean()) {
    find_aliases(source, compiler_flags, overlay, model);
  }
  model.library_calls = find_library_calls(cursors, overlay);
  note_headers(cursors, overlay, model);
  return model;
}

}  // namespace shim::generator
