// Tables in the JSON report.
#pragma once

#include <shim/run.hpp>

namespace trace_analyzer {

template <class Values>
void add_list(const shim::Report& report, const char* key, const Values& values) {
  report.list(key, [&] {
    for (const auto& value : values) {
      report.add(nullptr, value);
    }
  });
}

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
