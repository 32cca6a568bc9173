// Libraries that are intercepted with no header: what the user names, and what came of it.
#pragma once

#include <optional>

#include "base/unseen.hpp"
#include "config/plan.hpp"
#include "loader/hook_use.hpp"

namespace shim {

// libshim_stubs.so.
Path stubs_path();

// Without its hash. Nothing if the symbol is not of Rust.
std::optional<std::string> rust_name(const std::string& symbol);

// As readable_function, and for Rust too.
std::string readable_export(const std::string& symbol);

// From SONAME[:GLOB,...]. Throws an Error.
PlannedAdapter plan_library(const std::string& given);

// Whether it is from GeneralSettings.libraries, and not installed.
bool is_named_by_user(const PlannedAdapter& adapter);

// The API under which the adapter has that library's functions. Empty if it has none of them.
std::string api_of_library(const PlannedAdapter& adapter, const char* soname, const char* path);

// The API and the symbol of each function that the libraries which were loaded have to offer.
std::vector<std::pair<std::string, std::string>> headerless_functions(const Plan& plan,
                                                                      const HookUse& use);

// The sonames and globs that matched nothing in any process.
std::vector<Unseen> find_missed_libraries(const Plan& plan, const HookUse& use);

}  // namespace shim
