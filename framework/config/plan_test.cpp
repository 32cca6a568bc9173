#include "config/plan.hpp"

#include <doctest/doctest.h>
#include <shim/plugin.h>

#include <algorithm>
#include <random>

namespace shim {

TEST_CASE("a plan comes through the environment as it was, whatever its strings hold") {
  std::mt19937 random(11);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (int round = 0; round < 300; ++round) {
    // The last three need escapes, and so take the parser's way.
    const Strings words{"name", "path", "exports", "reserved", ":",  "a,b]",
                        "{",    "\xff", "/",       "\"",       "\\", "\t"};
    const auto word = [&] {
      return words.at(random() % (words.size() - (round % 2 == 0 ? 3 : 0)));
    };
    const auto list = [&] {
      Strings items(random() % 3);
      std::ranges::generate(items, word);
      return items;
    };
    Plan plan{word(), 5, Json::Object{{"session", word()}}, {}, {}, {}};
    for (size_t count = random() % 4; count > 0; --count) {
      const bool is_headerless = random() % 2 == 0;
      plan.adapters.push_back({word(), word(), list(), list(), random() % 2 == 0, list(),
                               is_headerless, is_headerless ? list() : Strings()});
      plan.plugins.push_back({word(), word(),
                              random() % 2 == 0 ? SHIM_STAGE_CALLS : SHIM_STAGE_PROCESS,
                              Json::Object{{word(), list()}}});
      plan.plugins.back().only_with_apis = list();
    }
    const std::string text = plan.environment_value();
    const std::string expected = to_raw_json(plan.json());
    REQUIRE(to_raw_json(Plan::from_environment_value(text).json()) == expected);
    REQUIRE(to_raw_json(Plan::from_json(parse_raw_json(text, "the plan")).json()) == expected);
  }
}

}  // namespace shim
