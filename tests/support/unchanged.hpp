// The check that applies to every program: under Shim it does what it does without.
#pragma once

#include "support/profile.hpp"

namespace shim::test {

// Debian's own, which is the one that has its packages.
constexpr const char* kPython = "/usr/bin/python3";

struct Unchanged : Profile {
  // Runs it bare and then profiled, and returns the second outcome.
  Outcome compare(const Strings& flags, const Strings& program, const Strings& variables = {}) {
    const Outcome plain = run(program, variables);
    Outcome profiled = profile(flags, program, variables);
    CHECK_MESSAGE(profiled.wait_status == plain.wait_status, profiled.err);
    CHECK(profiled.out == plain.out);
    CHECK_MESSAGE(profiled.err.starts_with(plain.err + "\nshim: "), profiled.err);
    return profiled;
  }

  // Under the default chain, and with nothing lost.
  Outcome check_unchanged(const Strings& program, const Strings& variables = {}) {
    Outcome outcome = compare({}, program, variables);
    const Json doubts = report()["trust"];
    CHECK(doubts["lost_events"] == Json(0));
    CHECK(doubts["warnings"].strings() == Strings{});
    return outcome;
  }

  int64_t recorded_and_lost(const std::string& name) const {
    return calls(name) + trust("lost_events");
  }

  static Strings hazard(const std::string& name, long number = 0) {
    return {fixture("survival/hazards"), name, std::to_string(number)};
  }

  // For a run with no launcher, of the default chain and the sample adapter, into "out".
  Strings preloading(const std::string& output = "out") const {
    const Json values = Json::Object{{"outdir", output},
                                     {"adapters", Strings{fixture("libshim_sample.so")}},
                                     {"timeline", Json::Object{{"max_events", 0}}}};
    const Json config = Json::Object{{"GeneralSettings", Json::Object{{"values", values}}}};
    return {"LD_PRELOAD=" + built("lib/libshim.so").string(), "HABANA_PROFILE=1",
            "HABANA_PROF_CONFIG=" + write("preloading.json", to_json(config))};
  }
};

inline Strings no_timeline() { return {"--set", "GeneralSettings.timeline.max_events=0"}; }

}  // namespace shim::test
