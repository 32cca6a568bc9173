// The programs of tests/fixtures/runtimes, and what reports say of them.
#pragma once

#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {

class Runtimes : public Profile {
 public:
  static std::string program(const std::string& name) { return fixture("runtimes/" + name); }

  // The test counts as skipped if it was not built.
  static bool has(const std::string& name) {
    if (!is_present(program(name))) {
      skip("the build found no runtime for " + name);
    }
    return is_present(program(name));
  }

  // As in "teams.c:12", for the line that has the words.
  static std::string place(const std::string& file, const std::string& words, int lines_on = 0) {
    const std::string text = read_text(source("tests/fixtures/runtimes/" + file));
    const std::string_view before = std::string_view(text).substr(0, text.find(words));
    return format("{}:{}", file, std::ranges::count(before, '\n') + 1 + lines_on);
  }

  Json whole_report() const { return ctl({"report", "out", "--json", "--show", "all"}).json(); }

  // Null if there is none.
  static Json row(const Json& list, const char* key, const std::string& value) {
    const auto found = std::ranges::find(list.items(), value,
                                         [key](const Json& each) { return each[key].string(); });
    return found != list.items().end() ? *found : Json();
  }

  // The exit status of `shim_ctl check`.
  int check(const std::string& rule) const {
    return ctl({"check", "out", write("rules.json", format(R"({{"rules": [{}]}})", rule))})
        .exit_code();
  }

  Strings preloaded(const std::string& profile) const {
    write(".habana/prof_config.json", R"({"GeneralSettings": {"values": {"outdir": "out"}}})");
    return {"HABANA_PROFILE=" + profile, "LD_PRELOAD=" + built("lib/libshim.so").string()};
  }
};

}  // namespace shim::test
