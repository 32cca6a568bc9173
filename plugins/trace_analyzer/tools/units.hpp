// Every analysis writes numbers, and as `diff` and `check` do.
#pragma once

#include "common/units.hpp"

namespace trace_analyzer {

using common::count_of;
using common::show_bytes;
using common::show_count;
using common::show_duration;
using common::show_percent;

}  // namespace trace_analyzer
