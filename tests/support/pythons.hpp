// Every Python at hand: the system's, and those whose programs SHIM_TEST_PYTHONS lists.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "support/profile.hpp"

namespace shim::test {

inline Strings pythons() {
  const char* more = std::getenv("SHIM_TEST_PYTHONS");
  return Strings{"/usr/bin/python3"} + split(more != nullptr ? more : "", ':');
}

// The rest of the test runs once for each, as `python`, in a fresh sandbox.
#define WITH_EACH_PYTHON                                            \
  for (const std::string& each : pythons()) SUBCASE(each.c_str()) { \
      python = each;                                                \
    }

class Python : public Profile {
 public:
  // It finds the native fixture as sys.argv[1].
  Strings script(std::string_view text, const Strings& flags = {}) const {
    return Strings{python} + flags +
           Strings{write("job.py", text), fixture("python/libpython_extension.so")};
  }

  std::string evaluate(const std::string& expression) const {
    const std::string out =
        run({python, "-c", format("import sys, sysconfig; print({})", expression)}).out;
    return out.substr(0, out.find('\n'));
  }

  static int64_t line_of(std::string_view text, std::string_view words) {
    REQUIRE(text.find(words) != std::string_view::npos);
    return 1 + std::ranges::count(text.substr(0, text.find(words)), '\n');
  }

  // Null if there is none.
  static Json row(const Json& rows, const std::string& name) {
    const auto found = std::ranges::find(rows.items(), name,
                                         [](const Json& each) { return each["name"].string(); });
    return found != rows.items().end() ? *found : Json();
  }

  std::string python = pythons().front();
};

}  // namespace shim::test
