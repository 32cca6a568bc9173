#include "sdk/wrap_gaps.hpp"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <shim/support/function_globs.hpp>
#include <shim/support/units.hpp>

#include "console/output.hpp"
#include "loader/elf_file.hpp"

namespace shim::ctl {
namespace {

// Where the loader looks, with LD_LIBRARY_PATH, and the usual addition of its cache.
Strings loader_folders() {
  Strings folders;
  void* self = dlopen(nullptr, RTLD_LAZY);
  if (Dl_serinfo size{}; dlinfo(self, RTLD_DI_SERINFOSIZE, &size) == 0) {
    std::vector<Dl_serinfo> room(size.dls_size / sizeof size + 1, size);
    dlinfo(self, RTLD_DI_SERINFO, room.data());
    const Dl_serpath* paths = room[0].dls_serpath;
    for (unsigned index = 0; index < size.dls_cnt; ++index) {
      folders.emplace_back(paths[index].dls_name);
    }
  }
  folders.emplace_back("/usr/local/lib");
  return folders;
}

Strings files_of_library(const std::string& library) {
  if (library.find('/') != std::string::npos) {
    return {library};
  }
  Strings files;
  for (const std::string& folder : loader_folders()) {
    const std::string pattern =
        format("{}/{}{}", folder, library, library.ends_with(".so") ? "*" : "");
    glob_t found{};
    if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
      files.insert(files.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
  }
  return files;
}

// The library is not loaded, since that would run its code.
std::optional<Strings> functions_of_library(const std::string& library) {
  for (const std::string& path : files_of_library(library)) {
    try {
      return ElfFile(path).exports(true);
    } catch (const Error&) {
      continue;  // a linker script, as libc.so is, or a file for another machine
    }
  }
  return std::nullopt;
}

std::string first_few(const Strings& names) {
  constexpr size_t kShown = 3;
  return names.size() <= kShown
             ? join(names, ", ")
             : format("{} and {} more", join(Strings(names.begin(), names.begin() + kShown), ", "),
                      names.size() - kShown);
}

}  // namespace

void find_header_gaps(const Strings& libraries, const Json& overlay, Json& summary) {
  const Json headers = summary["header_of"];
  summary.erase("header_of");
  if (libraries.empty()) {
    return;
  }
  std::set<std::string> missing;
  for (const std::string& library : libraries) {
    const std::optional<Strings> functions = functions_of_library(library);
    if (!functions) {
      return;
    }
    missing.insert(functions->begin(), functions->end());
  }
  for (const std::string& name : summary["wrapped"].strings()) {
    missing.erase(name);
  }
  for (const Json& function : summary["unwrapped"].items()) {
    missing.erase(function["name"].string());
  }
  const FunctionGlobs filter(join(overlay["functions"].strings(), ","));
  Json::Array gaps;
  for (const std::string& name : missing) {
    if (!filter.matches_name(name)) {
      continue;
    }
    if (!headers.has(name) && !name.starts_with('_')) {
      gaps.emplace_back(Json::Object{{"name", name}});
    } else if (headers[name].is_string()) {
      gaps.emplace_back(Json::Object{{"name", readable_function(name)}, {"header", headers[name]}});
    }
  }
  summary.member("not_in_headers") = gaps;
}

void print_header_gaps(const Json& summary) {
  constexpr size_t kMostHeaders = 4;
  const Json::Array& gaps = summary["not_in_headers"].items();
  if (gaps.empty()) {
    return;
  }
  std::map<std::string, Strings> by_header;
  Strings undeclared;
  for (const Json& gap : gaps) {
    (gap.has("header") ? by_header[gap["header"].string()] : undeclared)
        .emplace_back(without_parameters(gap["name"].string()));
  }
  std::vector<std::pair<std::string, Strings>> headers(by_header.begin(), by_header.end());
  std::ranges::stable_sort(headers, std::greater(),
                           [](const auto& header) { return header.second.size(); });
  print(format("The library exports {} that the chosen headers lack (--json lists all):\n",
               count_of(gaps.size(), "function", "functions")));
  for (size_t index = 0; index < std::min(headers.size(), kMostHeaders); ++index) {
    print(format("  {}: add --files {}\n", first_few(headers[index].second),
                 shell_word(headers[index].first)));
  }
  if (headers.size() > kMostHeaders) {
    print(format("  Those of {}\n",
                 count_of(headers.size() - kMostHeaders, "more header", "more headers")));
  }
  if (!undeclared.empty()) {
    print(format("  {}: if a HEADER declares them, add --include HEADER --files HEADER\n",
                 first_few(undeclared)));
  }
}

}  // namespace shim::ctl
