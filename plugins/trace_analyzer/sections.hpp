// What the user has asked of the report.
#pragma once

#include <algorithm>
#include <shim/host.hpp>

namespace trace_analyzer {

class Sections {
 public:
  explicit Sections(const shim::Host& host)
      : names_(host.setting<std::vector<std::string>>("show")) {}

  // `name` is an option of the scheme's field `show`.
  bool has(std::string_view name) const { return names(name) || names("all"); }

  // Whether they are those of the summary, which shares one screen among them.
  bool are_default() const {
    return names_ == std::vector<std::string>{"advice", "samples",   "openmp", "locks",
                                              "mpi",    "functions", "device", "leaks"};
  }

 private:
  bool names(std::string_view name) const { return std::ranges::count(names_, name) != 0; }

  std::vector<std::string> names_;
};

}  // namespace trace_analyzer
