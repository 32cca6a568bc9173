// Metrics and rules, on reports that are written out.
#include "report/judge.hpp"

#include "report/lookup.hpp"
#include "support/profile.hpp"

namespace shim::compare {
namespace {

Side side_with(const std::string& functions, int lost_events = 0) {
  return {"run", "runs",
          parse_json(format(R"({{"trust": {{"calls": 20, "lost_events": {}}}, "functions": [{}]}})",
                            lost_events, functions),
                     "the report")};
}

constexpr const char* kFunctions = R"(
    {"name": "read", "api": "posix", "calls": 10, "total_ns": 4000},
    {"name": "pread", "api": "posix", "calls": 3, "total_ns": 500},
    {"name": "operator[]", "api": "mine", "calls": 7})";

std::vector<double> values_of(const std::string& metric) {
  std::vector<double> values;
  for (const Figure& figure :
       look_up(Metric::parse(metric), side_with(kFunctions).report).figures) {
    values.push_back(figure.value);
  }
  return values;
}

struct Judging : test::Sandbox {
  // The names of the results that are breaches.
  Strings breaches(const std::string& rule, const Side& side,
                   const Side* baseline = nullptr) const {
    const Rules rules = read_rules(write("rules.json", format(R"({{"rules": [{}]}})", rule)),
                                   baseline != nullptr ? "baseline.json" : "");
    Strings names;
    for (const Result& result : judge(rules, side, baseline)) {
      if (!result.breaches.empty()) {
        names.push_back(result.name);
      }
    }
    return names;
  }
};

}  // namespace

TEST_CASE("a metric picks rows by name, by glob and by any key") {
  using Values = std::vector<double>;
  CHECK(values_of("functions[read].calls") == Values{10});
  CHECK(values_of("functions[*read].calls") == Values{3, 10});
  CHECK(values_of("functions[api=posix][!read].calls") == Values{3});
  CHECK(values_of("functions[operator[]].calls") == Values{7});
  CHECK(values_of("functions[*].total_ns") == Values{500, 4000});
  CHECK(values_of("functions") == Values{3});
  CHECK(values_of("functions[write].calls").empty());
  CHECK_THROWS_WITH(Metric::parse("functions[read"), "a '[' is not closed");
  CHECK_THROWS_WITH(Metric::parse("functions."), "expected a key at the end");
}

TEST_CASE_FIXTURE(Judging, "a figure may equal its limit, alone or summed") {
  const Side side = side_with(kFunctions);
  CHECK(breaches(R"({"metric": "functions[*read].calls", "max": 10})", side).empty());
  CHECK(breaches(R"({"metric": "functions[*read].calls", "max": 9})", side) ==
        Strings{"functions[read].calls"});
  CHECK(breaches(R"({"metric": "functions[*read].calls", "sum": true, "min": 13})", side).empty());
  CHECK(breaches(R"({"metric": "functions[*read].calls", "sum": true, "min": 14})", side) ==
        Strings{"sum(functions[*read].calls)"});
}

TEST_CASE_FIXTURE(Judging, "each row is held against the baseline's row of its name") {
  const Side baseline = side_with(R"({"name": "pread", "api": "posix", "total_ns": 400},
                                     {"name": "read", "api": "posix", "total_ns": 3900})");
  CHECK(breaches(R"({"metric": "functions[*read].total_ns", "max_increase": "10%"})",
                 side_with(kFunctions), &baseline) == Strings{"functions[pread].total_ns"});
}

TEST_CASE_FIXTURE(Judging, "a missing figure and lost events are breaches") {
  const Side side = side_with(kFunctions);
  CHECK(breaches(R"({"metric": "functions[write].calls", "max": 1})", side).size() == 1);
  CHECK(breaches(R"({"metric": "functions[write].calls", "max": 1, "default": 0})", side).empty());
  CHECK(breaches(R"({"metric": "functions[read]", "absent": true})", side).size() == 1);
  CHECK(breaches(R"({"metric": "functions[read].calls"})", side_with(kFunctions, 1)).size() == 1);
}

}  // namespace shim::compare
