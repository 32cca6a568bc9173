// The libraries that each serve one format. A build may lack any of them.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim {

struct FormatLibrary {
  // `function` if the build has it, so that a table may name what was not compiled.
  template <class Function>
  constexpr Function* if_built(Function* function) const {
    return is_built ? function : nullptr;
  }

  // `verb` is "read" or "write".
  [[noreturn]] void refuse(const char* verb, const Path& path) const {
    throw Error("cannot {} {}: Shim was built without {}, which this format needs", verb,
                path.string(), name);
  }

  const char* name;
  bool is_built;
};

constexpr FormatLibrary kLibarchive{"libarchive", SHIM_WITH_LIBARCHIVE};
constexpr FormatLibrary kLibcsv{"libcsv", SHIM_WITH_LIBCSV};
constexpr FormatLibrary kLibotf2{"libotf2 3", SHIM_WITH_OTF2};
constexpr FormatLibrary kProtozero{"protozero", SHIM_WITH_PROTOZERO};
constexpr FormatLibrary kSimdjson{"simdjson", SHIM_WITH_SIMDJSON};
constexpr FormatLibrary kSqlite{"SQLite", SHIM_WITH_SQLITE};

}  // namespace shim
