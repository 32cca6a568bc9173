// Which of the program's own functions a run wants, by GeneralSettings.functions.
#pragma once

#include <utility>

#include "base/json.hpp"
#include "runtime/functions/code_symbols.hpp"

namespace shim::functions {

class Choice {
 public:
  explicit Choice(const Json& general);

  bool goes_by_name() const { return !names_.globs.empty(); }
  bool goes_by_file() const { return !files_.globs.empty(); }

  bool takes(const Spelling& spelling, const char* file);

  // See met_choice. Those that have matched for the first time since the last call.
  Strings take_news() { return std::exchange(news_, {}); }

 private:
  struct Field {
    Field(const Json& general, const char* field, bool is_of_paths);

    Strings globs;
    GlobList all;
    std::vector<std::pair<GlobList, std::string>> unmet;
  };

  bool matches(Field& field, const char* name, const char* alias);

  Field names_;
  Field files_;
  Strings news_;
};

}  // namespace shim::functions
