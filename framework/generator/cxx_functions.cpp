#include "generator/cxx_functions.hpp"

#include <algorithm>
#include <shim/support/function_globs.hpp>

#include "generator/cxx_types.hpp"

namespace shim::generator {
namespace {

bool is_cxx_template(CXCursor cursor) {
  return cursor.kind == CXCursor_FunctionTemplate || cursor.kind == CXCursor_ClassTemplate;
}

bool is_cxx_function(CXCursor cursor) {
  return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
         cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
         cursor.kind == CXCursor_ConversionFunction;
}

// Each function and template, at its first declaration.
void find_declared(const std::vector<CXCursor>& cursors, std::vector<CXCursor>& found) {
  for (const CXCursor& cursor : cursors) {
    switch (cursor.kind) {
      case CXCursor_Namespace:
      case CXCursor_LinkageSpec:
      case CXCursor_UnexposedDecl:  // as extern "C" is before libclang 15
      case CXCursor_FriendDecl:
      case CXCursor_ClassDecl:
      case CXCursor_StructDecl:
      case CXCursor_UnionDecl:
        find_declared(children_of(cursor), found);
        break;
      default:
        // The members of a class template are not functions, also where they are defined outside
        // it.
        if ((is_cxx_function(cursor) || is_cxx_template(cursor)) &&
            clang_equalCursors(cursor, clang_getCanonicalCursor(cursor)) != 0) {
          found.push_back(cursor);
        }
    }
  }
}

// From the outermost namespace to its own name.
Strings scopes_of(CXCursor cursor) {
  Strings names;
  for (; clang_isDeclaration(cursor.kind) != 0; cursor = clang_getCursorSemanticParent(cursor)) {
    if (std::string name = take(clang_getCursorSpelling(cursor));
        !name.empty() && clang_Cursor_isInlineNamespace(cursor) == 0) {
      names.insert(names.begin(), std::move(name));
    }
  }
  return names;
}

std::string identifier_of(CXCursor cursor) {
  Strings scopes = scopes_of(cursor);
  scopes.back() = cursor.kind == CXCursor_Constructor  ? "constructor"
                  : cursor.kind == CXCursor_Destructor ? "destructor"
                                                       : scopes.back();
  std::string name = join(scopes, "_");
  const auto is_sign = [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '_';
  };
  std::ranges::replace(name, ' ', '_');
  std::erase_if(name, is_sign);
  return name;
}

// Its own comes first. A constructor and a destructor have further ones: for a base class within
// another, and for `delete`.
Strings symbols_of(CXCursor cursor) {
  Strings symbols{take(clang_Cursor_getMangling(cursor))};
  if (cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor) {
    CXStringSet* all = clang_Cursor_getCXXManglings(cursor);
    for (unsigned index = 0; all != nullptr && index < all->Count; ++index) {
      const std::string symbol = clang_getCString(all->Strings[index]);
      if (!contains(symbols, symbol) && symbol.size() == symbols.front().size()) {
        symbols.push_back(symbol);  // and not a thunk
      }
    }
    if (all != nullptr) {
      clang_disposeStringSet(all);
    }
  }
  return symbols;
}

bool has_no_code(CXCursor cursor) {
  return clang_getCursorAvailability(cursor) == CXAvailability_NotAvailable ||
         (clang_CXXMethod_isPureVirtual(cursor) != 0 && cursor.kind != CXCursor_Destructor);
}

bool is_inline(CXCursor cursor) {
  return clang_Cursor_isFunctionInlined(cursor) != 0 ||
         clang_Cursor_isNull(clang_getCursorDefinition(cursor)) == 0;
}

class CxxReader {
 public:
  CxxReader(const std::vector<CXCursor>& declarations, const Json& overlay, Model& model)
      : model_(model),
        globs_(split_function_names(join(overlay["functions"].strings(), ","))),
        unmatched_(globs_),
        types_(declarations, overlay["name"].string(), model.cxx_typedefs.emplace()) {
    std::erase_if(unmatched_, [](const std::string& glob) { return glob.starts_with('!'); });
  }

  void read(CXCursor cursor) {
    if (is_cxx_template(cursor)) {
      if (const std::string name = join(scopes_of(cursor), "::");
          FunctionGlobs(join(globs_, ",")).matches_name(name + "()")) {
        leave_out(name, "it is a template");
      }
      return;
    }
    const Strings symbols = symbols_of(cursor);
    Function function;
    function.symbol = symbols.front();
    // Overloads are numbered whether they are chosen or not, so that each keeps its name.
    const std::string stem =
        function.is_cxx() ? identifier_of(cursor) : take(clang_getCursorSpelling(cursor));
    function.name = stem;
    for (int number = 2; !names_.insert(function.name).second; ++number) {
      function.name = format("{}_{}", stem, number);
    }
    if (has_no_code(cursor) || !function.fits(globs_)) {
      return;
    }
    std::erase_if(unmatched_, [&](const std::string& glob) { return function.fits({glob}); });
    try {
      read_signature(cursor, function);
      model_.functions.push_back(function);
      for (size_t index = 1; index < symbols.size(); ++index) {
        add_variant(cursor, function, symbols[index]);
      }
    } catch (const Error& error) {
      leave_out(readable_function(function.symbol), error.what());
    }
  }

  const Strings& unmatched() const { return unmatched_; }

 private:
  void leave_out(const std::string& name, const std::string& reason) {
    if (left_out_.insert(name).second) {
      model_.unwrapped.push_back({name, reason});
    }
  }

  void read_signature(CXCursor cursor, Function& function) {
    const CXType type = clang_getCursorType(cursor);
    if (is_inline(cursor)) {
      throw Error("it is inline");
    }
    if (clang_getCursorLinkage(cursor) != CXLinkage_External) {
      throw Error("it is static, so no library exports it");
    }
    if (clang_isFunctionTypeVariadic(type) != 0) {
      throw Error("it takes variable arguments");
    }
    const CXType result = clang_getCursorResultType(cursor);
    function.result = types_.is_passed_as_nothing(result)
                          ? Type{"void", "void", SHIM_TYPE_VOID, 0, false, {}, {}}
                          : types_.describe(result);
    if (types_.is_passed_by_address(result)) {
      function.params.push_back({"returned", function.result});
    }
    if (cursor.kind != CXCursor_FunctionDecl && clang_CXXMethod_isStatic(cursor) == 0) {
      const std::string owner = join(scopes_of(clang_getCursorSemanticParent(cursor)), "::");
      function.params.push_back({"self", pointer_named(owner + " *")});
    }
    for (int index = 0; index < clang_Cursor_getNumArguments(cursor); ++index) {
      const CXCursor param = clang_Cursor_getArgument(cursor, static_cast<unsigned>(index));
      const std::string name = take(clang_getCursorSpelling(param));
      if (!types_.is_passed_as_nothing(clang_getCursorType(param))) {
        function.params.push_back({name.empty() ? format("arg{}", index + 1) : name,
                                   types_.describe(clang_getCursorType(param))});
      }
    }
    name_params(function, model_.macro_names);
  }

  // The form for a base class is given a table if the class has virtual bases. A destructor has no
  // parameter that this would move, so there it can always be passed on.
  void add_variant(CXCursor cursor, Function variant, const std::string& symbol) {
    const char form = *std::ranges::mismatch(symbol, variant.symbol).in1;
    if (form == '2') {
      const std::optional<bool> has_table = has_virtual_base(clang_getCursorSemanticParent(cursor));
      if (!has_table && cursor.kind == CXCursor_Constructor) {
        leave_out(readable_function(symbol) + " of a base", "the class may have virtual bases");
        return;
      }
      if (has_table.value_or(true)) {
        variant.params.insert(variant.params.begin() + 1, {"shim_vtt", pointer_named("void **")});
      }
      variant.alias_of = variant.name;
    }
    variant.symbol = symbol;
    variant.name = usable_name(variant.name + (form == '2' ? "_of_base" : "_deleting"), names_);
    names_.insert(variant.name);
    model_.functions.push_back(std::move(variant));
  }

  Model& model_;
  const Strings globs_;
  Strings unmatched_;
  CxxTypes types_;
  std::set<std::string> names_;
  std::set<std::string> left_out_;
};

}  // namespace

std::string cxx_questions(const std::vector<CXCursor>& declarations, const Json& overlay) {
  const GlobList files(overlay["files"].strings());
  std::vector<CXCursor> found;
  find_declared(declarations, found);
  std::erase_if(found, [&files](CXCursor cursor) {
    return is_cxx_template(cursor) || is_inline(cursor) || !files.matches(file_of(cursor).c_str());
  });
  return CxxTypes::questions_about(found);
}

void read_cxx_functions(const std::vector<CXCursor>& declarations, const Json& overlay,
                        Model& model) {
  const GlobList files(overlay["files"].strings());
  std::vector<CXCursor> found;
  find_declared(declarations, found);
  CxxReader reader(declarations, overlay, model);
  for (const CXCursor& cursor : found) {
    const std::string file = file_of(cursor);
    const bool is_chosen = files.matches(file.c_str());
    if (is_chosen) {
      reader.read(cursor);
    }
    if (!is_cxx_template(cursor) && (is_chosen || !is_inline(cursor))) {
      model.headers[take(clang_Cursor_getMangling(cursor))] = is_chosen ? "" : file;
    }
  }
  if (!reader.unmatched().empty()) {
    throw Error("no function in {} matches '{}'; --files adds the headers that it includes",
                join(overlay["headers"].strings(), ", "), reader.unmatched().front());
  }
}

}  // namespace shim::generator
