// The program's own functions: what they are called, and how a run chooses among them.
#pragma once

#include <shim/support/function_globs.hpp>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace shim {

// The API that they belong to.
constexpr const char* kProgramApi = "functions";

inline bool wants_program_functions(const Json& general) {
  return general["functions.enable"].boolean() || !general["functions.names"].items().empty() ||
         !general["functions.files"].items().empty() ||
         general["functions.max_depth"].integer() != 0;
}

// Of GeneralSettings.functions: "names" or "files".
inline Strings chosen_globs(const Json& general, const std::string& field) {
  return split_function_names(join(general["functions." + field].strings(), ","));
}

// How a process notes that a glob of that setting has matched.
inline std::string met_choice(std::string_view field, std::string_view glob) {
  return format("{}.{}={}", kProgramApi, field, glob);
}

// gfortran's __grid_MOD_solve is grid::solve. Any other name stays as it is.
inline std::string with_fortran_module(std::string name) {
  constexpr std::string_view kMark = "_MOD_";
  if (const size_t mark = name.find(kMark, 3);
      name.starts_with("__") && mark != std::string::npos &&
      name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == mark + 1) {
    name.replace(mark, kMark.size(), "::").erase(0, 2);
  }
  return name;
}

}  // namespace shim
