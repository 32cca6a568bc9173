// Finds what a run's addresses mean: in its symbol file, or else in the programs themselves.
#pragma once

#include "capture/reader/run_folder.hpp"
#include "capture/reader/stack_table.hpp"

namespace shim::symbols {

// `facts` takes its warnings.
std::unique_ptr<Symbolizer> open_symbolizer(const RunFolder& folder, RunFacts& facts);

// For a program that chooses among its own functions: the address, symbol, file, size and line of
// each, with a NUL after each of these.
std::string list_functions(const Path& path);

}  // namespace shim::symbols
