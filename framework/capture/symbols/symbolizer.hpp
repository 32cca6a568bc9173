// Finds what a run's addresses mean: in its symbol file, or else in the programs themselves.
#pragma once

#include "capture/reader/run_folder.hpp"
#include "capture/reader/stack_table.hpp"

namespace shim::symbols {

// `facts` takes its warnings.
std::unique_ptr<Symbolizer> open_symbolizer(const RunFolder& folder, RunFacts& facts);

}  // namespace shim::symbols
