// The user's rules for findings that are known, and so are counted apart.
#pragma once

#include <shim/host.hpp>

#include "leaks/findings.hpp"

namespace trace_analyzer::leaks {

class Suppressions {
 public:
  // A file's mistakes become warnings, and its other lines still hold.
  Suppressions(const shim::Host& host, std::vector<std::string>& warnings);

  // Counts the leak under the first rule that fits, if there is one.
  bool take(const Leak& leak);

  NamedAmounts tally() const;

 private:
  enum class Subject { kFunction, kLibrary, kFile, kKind, kAny };

  struct Rule {
    std::string text;
    Subject subject;
    std::string glob;
    Amount taken{};

    bool fits(const shim_frame* stack) const;
  };

  bool add(std::string_view line);
  void read_file(const std::string& path, std::vector<std::string>& warnings);

  std::vector<Rule> rules_;
};

}  // namespace trace_analyzer::leaks
