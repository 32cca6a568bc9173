// Every analysis writes numbers, and as `diff` and `check` do.
#pragma once

#include <shim/support/text.hpp>
#include <shim/support/units.hpp>

namespace trace_analyzer {

using shim::count_of;
using shim::short_function;
using shim::short_kernel;
using shim::shortened;
using shim::show_bytes;
using shim::show_count;
using shim::show_duration;
using shim::show_moment;
using shim::show_percent;

}  // namespace trace_analyzer
