// The editor and the HTML report, in Chromium. The tests themselves are in shim_ctl/web/tests.
#include "support/profile.hpp"

namespace shim::test {
namespace {

// Playwright's report has suites within suites.
void pass_on_skips(const Json& node) {
  if (node["type"].string() == "skip") {
    skip(node["description"].string());
  }
  for (const Json& item : node.items()) {
    pass_on_skips(item);
  }
  for (const Json::Member& member : node.members()) {
    pass_on_skips(member.value);
  }
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "browser") {
  if (shell("command -v node && command -v chromium").exit_code() != 0 ||
      !is_present(source("shim_ctl/web/node_modules/.bin/playwright"))) {
    return skip("there is no node, no chromium, or no 'npm ci' in shim_ctl/web");
  }
  const Path results = *this / "results.json";
  const Outcome outcome =
      run({source("shim_ctl/web/tests/run"), "--reporter=list,json"},
          {"BUILD_DIR=" + built("").string(), "PLAYWRIGHT_JSON_OUTPUT_NAME=" + results.string()});
  REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.out, outcome.err);
  const Json report = read_json(results);
  CHECK(report["stats"]["expected"].integer() > 0);
  pass_on_skips(report);
}

}  // namespace shim::test
