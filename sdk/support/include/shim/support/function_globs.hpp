// Functions chosen by their names, with those of C++ as people write them.
#pragma once

#include <shim/call.h>

#include <shim/support/text.hpp>

namespace shim {

// Demangled, and without what the standard library adds to the names of its types:
// "std::string::append(char const*)".
std::string readable_function(const std::string& symbol);

// Whether its name is of C++, and so ends in its parameters.
bool is_cpp_function(const shim_function& function);

// Of such a name, without its result, parameters and qualifiers. It allocates nothing.
std::string_view without_parameters(std::string_view name);

// As split at commas, but for those within a C++ name.
Strings split_function_names(std::string_view list);

// As suggestion, among names or symbols.
std::string function_suggestion(std::string_view glob, const Strings& names);

// A list as for GlobList, with commas between. A C++ function also fits without its parameters,
// its template arguments or its outer namespaces, whatever the spaces, and by its symbol.
class FunctionGlobs {
 public:
  explicit FunctionGlobs(std::string_view list);

  bool matches(const shim_function& function) const;

  // For a name or a symbol alone. Most symbols that do not fit are never demangled.
  bool matches_name(const std::string& name) const;
  bool matches_any(const Strings& names) const;

 private:
  struct Glob {
    std::string text;
    Strings for_cpp;   // any of these, against the spellings of a name
    std::string word;  // in every mangled symbol that fits
  };

  bool matches(const std::array<const char*, 4>& names, bool is_cpp) const;

  std::vector<Glob> wanted_;
  std::vector<Glob> excluded_;
};

}  // namespace shim
