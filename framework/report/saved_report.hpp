// A file that holds what `shim_ctl report --json` printed.
#pragma once

#include "base/json.hpp"

namespace shim::compare {

// By its content: a JSON object with the key "trust", and no "traceEvents" before that.
bool is_saved_report(const Path& path);

Json read_saved_report(const Path& path);

}  // namespace shim::compare
