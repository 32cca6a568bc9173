// Which of the program's own functions a run wants, by GeneralSettings.functions.
#pragma once

#include <shim/support/function_globs.hpp>
#include <utility>

#include "base/json.hpp"

namespace shim::functions {

class Choice {
 public:
  explicit Choice(const Json& general);

  bool goes_by_name() const { return goes_by_name_; }
  bool goes_by_file() const { return goes_by_file_; }

  // It must have an origin.
  bool takes(const shim_function& function);

  // See met_choice. Those that have matched for the first time since the last call.
  Strings take_news() { return std::exchange(news_, {}); }

 private:
  bool goes_by_name_;
  bool goes_by_file_;
  FunctionGlobs names_;
  GlobList files_;
  std::vector<std::pair<FunctionGlobs, std::string>> unmet_names_;
  std::vector<std::pair<GlobList, std::string>> unmet_files_;
  Strings news_;
};

}  // namespace shim::functions
