// Tables in the JSON report.
#pragma once

#include <shim/run.hpp>

namespace trace_analyzer {

// A list with an object for each row, into which `fill(row)` adds.
template <class Rows, class Fill>
void add_rows(const shim::Report& report, const char* key, const Rows& rows, Fill fill) {
  report.list(key, [&] {
    for (const auto& row : rows) {
      report.object(nullptr, [&] { fill(row); });
    }
  });
}

}  // namespace trace_analyzer
