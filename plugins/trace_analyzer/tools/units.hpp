// Every analysis writes numbers, and as `diff` and `check` do.
#pragma once

#include <shim/support/units.hpp>

namespace trace_analyzer {

using shim::count_of;
using shim::show_bytes;
using shim::show_count;
using shim::show_duration;
using shim::show_percent;

}  // namespace trace_analyzer
