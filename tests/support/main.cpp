// The tests' exit status: 0 for a pass, 77 for a skip, and 1 if anything failed.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>
#include <set>

#include "base/environment.hpp"
#include "support/process.hpp"
#include "support/skip.hpp"

namespace shim::test {
namespace {

constexpr int kSkipped = 77;

std::set<std::string> skip_reasons;
int assertion_count = 0;

struct AssertionCounter : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;

  void test_run_end(const doctest::TestRunStats& totals) override {
    assertion_count = totals.numAsserts;
    ConsoleReporter::test_run_end(totals);
  }
};
REGISTER_REPORTER("counted", -1, AssertionCounter);

// SHIM_ALLOWED_SKIPS may name a file that has a glob on each line.
bool is_allowed(const std::string& reason) {
  const std::string list = environment("SHIM_ALLOWED_SKIPS");
  return list.empty() || std::ranges::any_of(split(read_text(list), '\n'), [&](const auto& glob) {
           return GlobList({glob}).matches(reason.c_str());
         });
}

int judge_passed_run() {
  for (const std::string& reason : skip_reasons) {
    if (!is_allowed(reason)) {
      std::cout << "FAILED: " << environment("SHIM_ALLOWED_SKIPS")
                << " does not allow a skip because " << reason << '\n';
      return 1;
    }
    std::cout << "SKIPPED: " << reason << '\n';
  }
  if (skip_reasons.empty() && assertion_count == 0) {
    std::cout << "FAILED: nothing was asserted, or no test has that name\n";
    return 1;
  }
  return skip_reasons.empty() ? 0 : kSkipped;
}

}  // namespace

void skip(const std::string& reason) { skip_reasons.insert(reason); }

}  // namespace shim::test

int main(int count, char** arguments) {
  doctest::Context context(count, arguments);
  context.addFilter("reporters", "counted");
  const int status = context.run();
  return status != 0 || context.shouldExit() ? status : shim::test::judge_passed_run();
}
