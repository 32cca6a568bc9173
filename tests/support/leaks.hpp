// Running a program under LeakChecker, and naming its findings by the comments on their lines.
#pragma once

#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {

// The comment on that line of a fixture, or nothing for another file.
inline std::string comment_at(const std::string& file, int64_t line) {
  if (file.find("tests/fixtures/") == std::string::npos) {
    return "";
  }
  const std::string text = read_text(source(file.substr(file.find("tests/fixtures/"))));
  size_t start = 0;
  while (--line > 0) {
    start = text.find('\n', start) + 1;
  }
  const std::string whole = text.substr(start, text.find('\n', start) - start);
  const size_t comment = std::min(whole.find("/* "), whole.find("// "));
  return comment == std::string::npos ? ""
                                      : whole.substr(comment + 3, whole.find(" */") - comment - 3);
}

// That of the innermost frame which has one.
inline std::string comment_in(const Json& stack) {
  for (const Json& frame : stack.items()) {
    if (std::string comment = comment_at(frame["file"].string(), frame["line"].integer());
        !comment.empty()) {
      return comment;
    }
  }
  return "";
}

inline Strings sorted(Strings lines) {
  std::ranges::sort(lines);
  return lines;
}

class Leaks : public Profile {
 public:
  static Strings leaky(const Strings& arguments) {
    return Strings{fixture("leaks/leaky")} + arguments;
  }

  Outcome check(const Strings& program, const Strings& flags = {}, const Strings& variables = {}) {
    return succeed(Strings{"-t", "leaks"} + flags, program, variables);
  }

  Json leaks() const { return report()["leaks"]; }

  Json kind(const std::string& name) const {
    const Json all = leaks();
    for (const Json& each : all["kinds"].items()) {
      if (each["kind"].string() == name) {
        return each;
      }
    }
    return {};
  }

  // Each as "comment: state count/bytes".
  Strings findings(const GlobList& kinds = GlobList({"*"})) const {
    Strings lines;
    const Json all = leaks();
    for (const Json& leak : all["findings"].items()) {
      if (kinds.matches(leak["kind"].string().c_str())) {
        lines.push_back(format("{}: {} {}/{}", comment_in(leak["stack"]), leak["state"].string(),
                               leak["count"].integer(), leak["bytes"].integer()));
      }
    }
    return sorted(lines);
  }
};

}  // namespace shim::test
