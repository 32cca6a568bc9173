// The results of a check as JUnit XML, which CI systems show.
#pragma once

#include "report/judge.hpp"

namespace shim::compare {

// A test case for each result. `trust` becomes the suite's standard error.
std::string junit_of_results(const Path& rules, const std::vector<Result>& results,
                             const std::string& trust);

// For a check that could not be made, so that an earlier pass does not stay in the file.
std::string junit_of_error(const Path& rules, const std::string& message);

}  // namespace shim::compare
