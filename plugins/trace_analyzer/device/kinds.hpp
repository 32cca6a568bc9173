// The time during which exactly each set of kinds of work ran.
#pragma once

#include <array>
#include <shim/run.hpp>

#include "tools/intervals.hpp"

namespace trace_analyzer::device {

class Kinds {
 public:
  // In order of their starts.
  void add(Interval time, uint16_t kind);

  // Says nothing unless different kinds ran at once.
  void note(const shim::Report& report) const;
  void report(const shim::Report& report) const;

 private:
  static constexpr size_t kCount = 4;

  struct Row {
    std::vector<const char*> names;
    int64_t time_ns;
  };

  void advance(int64_t until_ns);
  // The longest first.
  std::vector<Row> rows() const;

  int64_t now_ns_ = INT64_MIN;
  std::array<int64_t, kCount> ends_ns_{INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN};
  std::array<int64_t, 1U << kCount> times_ns_{};  // by a bit for each kind
};

}  // namespace trace_analyzer::device
