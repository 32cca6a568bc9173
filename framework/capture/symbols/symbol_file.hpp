// The file that keeps what a run's addresses mean, for when its programs have changed.
#pragma once

#include <map>

#include "capture/reader/stack_table.hpp"

namespace shim::symbols {

constexpr const char* kSymbolFileName = "symbols.json";

using ModuleKey = std::pair<std::string, capture::ModuleStamp>;
using KnownSymbols = std::map<ModuleKey, std::map<uint64_t, SourcePlaces>>;

// Both throw an Error.
KnownSymbols read_symbol_file(const Path& path);
void write_symbol_file(const Path& path, const KnownSymbols& known);

}  // namespace shim::symbols
