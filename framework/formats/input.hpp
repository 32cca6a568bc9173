// Opens whatever `shim_ctl report` and `export` are given.
#pragma once

#include "capture/reader/run_reader.hpp"

namespace shim {

// A file is known by its content, not by its name, and captures are held against their seals.
// Throws an Error if it is of no known kind.
RunReader open_input(const Path& input);

// Unlike RunReader's own way, which libshim.so uses, this names the functions in stacks.
RunReader open_run(const RunFolder& folder);

}  // namespace shim
