#include "loader/named_libraries.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <shim/support/function_globs.hpp>

#include "base/environment.hpp"
#include "loader/elf_file.hpp"

#if SHIM_WITH_LIBIBERTY
// Its header declares libc's functions anew, in ways that C++ refuses.
extern "C" char* rust_demangle(const char* symbol, int options);
#endif

namespace shim {
namespace {

constexpr const char* kStubsName = "libshim_stubs.so";

// "libz" for libz.so.1.
std::string stem_of_soname(std::string_view soname) {
  return std::string(soname.substr(0, soname.find(".so")));
}

// Empty if the file has gone.
Strings exports_of_file(const Path& path) {
  try {
    Strings names = ElfFile(path).exports(true);
    for (std::string& name : names) {
      name = rust_name(name).value_or(name);
    }
    return names;
  } catch (const Error&) {
    return {};
  }
}

void find_missed_globs(const PlannedAdapter& adapter, const std::string& soname,
                       const Strings& symbols, std::vector<Unseen>& missed) {
  for (const std::string& glob : adapter.functions) {
    if (!glob.starts_with('!') && !FunctionGlobs(glob).matches_any(symbols)) {
      missed.push_back(
          {"function", glob,
           format("{} exports no such function{}", soname, function_suggestion(glob, symbols)),
           "take a name from those that 'nm -DC' lists for the library"});
    }
  }
}

}  // namespace

std::optional<std::string> rust_name([[maybe_unused]] const std::string& symbol) {
#if SHIM_WITH_LIBIBERTY
  if (const std::unique_ptr<char, decltype(&free)> name(rust_demangle(symbol.c_str(), 0), free);
      name != nullptr) {
    return name.get();
  }
#endif
  return std::nullopt;
}

// Rust's older symbols are also valid ones of C++.
std::string readable_export(const std::string& symbol) {
  const std::optional<std::string> rust = rust_name(symbol);
  return rust ? *rust : readable_function(symbol);
}

Path stubs_path() { return install_prefix() / "lib/shim" / kStubsName; }

PlannedAdapter plan_library(const std::string& given) {
  const size_t colon = std::min(given.find(':'), given.size());
  const std::string soname(file_name_of(std::string_view(given).substr(0, colon)));
  PlannedAdapter adapter{stem_of_soname(soname), stubs_path(), {soname, soname + ".*"}};
  adapter.is_headerless = true;
  adapter.functions = split_function_names(given.substr(std::min(colon + 1, given.size())));
  if (adapter.name.empty() || given.substr(colon).starts_with("::") ||
      (colon < given.size() && adapter.functions.empty())) {
    throw Error("a library is given as SONAME or SONAME:GLOB,..., and not as '{}'", given);
  }
  if (soname.find(',') != std::string::npos) {
    throw Error("'{}' names several libraries; give each by itself", soname);
  }
  return adapter;
}

bool is_named_by_user(const PlannedAdapter& adapter) {
  return adapter.is_headerless && adapter.path.filename() == kStubsName;
}

std::string api_of_library(const PlannedAdapter& adapter, const char* soname, const char* path) {
  const auto fits = [&](const std::string& glob) {
    return fnmatch(glob.c_str(), soname, 0) == 0 || fnmatch(glob.c_str(), basename(path), 0) == 0;
  };
  if (!adapter.is_headerless || std::ranges::none_of(adapter.libraries, fits)) {
    return "";
  }
  return adapter.name.find_first_of("*?[") != std::string::npos ? stem_of_soname(soname)
                                                                : adapter.name;
}

std::vector<std::pair<std::string, std::string>> headerless_functions(const Plan& plan,
                                                                      const HookUse& use) {
  std::vector<std::pair<std::string, std::string>> functions;
  for (const PlannedAdapter& adapter : plan.adapters) {
    const FunctionGlobs globs(join(adapter.functions, ","));
    for (const auto& [path, soname] : use.libraries) {
      const std::string api = api_of_library(adapter, soname.c_str(), path.c_str());
      for (std::string& symbol : api.empty() ? Strings() : exports_of_file(path)) {
        if (globs.matches_name(symbol)) {
          functions.emplace_back(api, std::move(symbol));
        }
      }
    }
  }
  return functions;
}

std::vector<Unseen> find_missed_libraries(const Plan& plan, const HookUse& use) {
  std::vector<Unseen> missed;
  for (const PlannedAdapter& adapter : plan.adapters) {
    if (!is_named_by_user(adapter) || use.libraries.empty()) {
      continue;
    }
    Strings others;
    Strings symbols;
    bool was_loaded = false;
    for (const auto& [path, soname] : use.libraries) {
      if (api_of_library(adapter, soname.c_str(), path.c_str()).empty()) {
        others.push_back(soname);
        continue;
      }
      was_loaded = true;
      std::ranges::move(adapter.functions.empty() ? Strings() : exports_of_file(path),
                        std::back_inserter(symbols));
    }
    const std::string& wanted = adapter.libraries.front();
    if (!was_loaded) {
      const std::string hint = suggestion(wanted, others);
      missed.push_back({"library", wanted,
                        "no process loaded it" +
                            (hint.empty() ? suggestion(adapter.name + ".so", others) : hint),
                        "take a soname from those that 'ldd' lists for the program"});
    } else if (!symbols.empty()) {
      find_missed_globs(adapter, wanted, symbols, missed);
    }
  }
  return missed;
}

}  // namespace shim
