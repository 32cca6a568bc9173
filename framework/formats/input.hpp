// Opens whatever `shim_ctl report` and `export` are given.
#pragma once

#include "capture/reader/run_reader.hpp"

namespace shim {

// What plugins make of a file with that beginning, unpacked. `open` is empty if none knows it, and
// `hint` may then add to the error.
struct PluginChoice {
  OpenSource open;
  std::string hint;
};
using AskPlugins = std::function<PluginChoice(std::string_view head)>;

// A file is known by its content, not by its name, and captures are held against their seals.
// Throws an Error if it is of no known kind.
RunReader open_input(const Path& input, const AskPlugins& ask_plugins = {});

// The Chrome traces of a job's ranks. `open_input` takes a folder of them too.
RunReader open_ranks(const std::vector<Path>& files);

// Its captures are held against their seals.
RunReader open_sealed(RunFolder folder);

// For another tool's trace.
RunReader open_imported(const Path& input, const OpenSource& open);

// Unlike RunReader's own way, which libshim.so uses, this names the functions in stacks.
RunReader open_run(const RunFolder& folder);

}  // namespace shim
