// A skip must never hide a failure.
#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Sandbox, "a test counts as skipped only if nothing failed, and CI allows it") {
  const auto status_of = [this](const std::string& name, const std::string& list = "") {
    return run({built("tests/skipping"), "--test-case=" + name}, {"SHIM_ALLOWED_SKIPS=" + list})
        .exit_code();
  };
  CHECK(status_of("passes") == 0);
  CHECK(status_of("skips") == 77);
  CHECK(status_of("skips and fails") == 1);
  CHECK(status_of("fails and skips") == 1);
  CHECK(status_of("skips and crashes") == -1);
  CHECK(status_of("asserts nothing") == 1);
  CHECK(status_of("is not there") == 1);

  CHECK(status_of("skips", write("allowed", "there is no sun\nthere is no m*\n")) == 77);
  CHECK(status_of("skips", source(".ci/allowed_skips.txt")) == 1);
  CHECK(status_of("skips", write("empty", "")) == 1);
}

}  // namespace shim::test
