// What the user has asked of the report.
#pragma once

#include <algorithm>
#include <array>
#include <shim/host.hpp>

namespace trace_analyzer {

class Sections {
 public:
  explicit Sections(const shim::Host& host)
      : names_(host.setting<std::vector<std::string>>("show")) {}

  // `name` is an option of the scheme's field `show`.
  bool has(std::string_view name) const {
    constexpr std::array kInSummary{"advice", "samples",   "openmp", "locks",
                                    "mpi",    "functions", "device", "leaks"};
    return names(name) || names("all") ||
           (names("summary") && std::ranges::count(kInSummary, name) != 0);
  }

  // Its sections then share one screen.
  bool are_summary_alone() const { return names_.size() == 1 && names("summary"); }

 private:
  bool names(std::string_view name) const { return std::ranges::count(names_, name) != 0; }

  std::vector<std::string> names_;
};

}  // namespace trace_analyzer
