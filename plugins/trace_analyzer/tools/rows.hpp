// What many tables and lists have in common.
#pragma once

#include <algorithm>
#include <shim/run.hpp>
#include <span>

#include "tools/units.hpp"

namespace trace_analyzer {

template <class Rows>
auto first_rows(const Rows& rows, size_t most) {
  return std::span(rows).first(std::min(std::size(rows), most));
}

inline void add_rank_and_pid(const shim::Report& report, const shim_process& process,
                             uint32_t flags) {
  if (process.rank >= 0) {
    report.id({"rank", SHIM_QUALIFIES | flags}, process.rank);
  }
  report.id({"pid", flags}, process.pid);
}

// In the JSON alone.
template <class Values>
void add_list(const shim::Report& report, const char* key, const Values& values) {
  report.list(key, [&] {
    for (const auto& value : values) {
      report.add(nullptr, value);
    }
  });
}

// The same, with an object for each row, into which `fill(row)` adds.
template <class Rows, class Fill>
void add_rows(const shim::Report& report, const char* key, const Rows& rows, Fill fill) {
  report.list(key, [&] {
    for (const auto& row : rows) {
      report.object(nullptr, [&] { fill(row); });
    }
  });
}

}  // namespace trace_analyzer
