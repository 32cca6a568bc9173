// Runs with --library.
#pragma once

#include "support/profile.hpp"

namespace shim::test {

struct Headerless : Profile {
  static Strings scene(const std::string& name) { return {fixture("headerless/odd_calls"), name}; }

  // The program must succeed. Its report is then in `made`.
  Outcome record(const Strings& flags, const Strings& program) {
    std::filesystem::remove_all(*this / "out");
    Outcome outcome =
        ctl(Strings{"run", "-o", "out", "--set", "GeneralSettings.timeline.max_events=0"} + flags +
            Strings{"--"} + program);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    made = report();
    return outcome;
  }

  void record_unchanged(const Strings& flags, const Strings& program) {
    const Outcome bare = run(program);
    REQUIRE(bare.wait_status == 0);
    CHECK(record(flags, program).out == bare.out);
  }

  // By name.
  std::map<std::string, int64_t> counts(const std::string& api) const {
    std::map<std::string, int64_t> found;
    for (const Json& row : made["functions"].items()) {
      if (row["api"].string() == api) {
        found[row["name"].string()] += row["calls"].integer();
      }
    }
    return found;
  }

  Strings called(const std::string& api) const {
    Strings names;
    for (const auto& [name, count] : counts(api)) {
      names.push_back(name);
    }
    return names;
  }

  int64_t unfinished() const { return made["trust"]["unfinished_calls"].integer(); }
  std::string unseen() const { return to_json(made["trust"]["unseen"]); }

  Json made;
};

}  // namespace shim::test
