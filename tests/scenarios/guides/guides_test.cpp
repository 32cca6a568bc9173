// The commands of the README and of each guide work, and print what the page shows.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Reader : Sandbox {
  Outcome try_page(const Path& page) const {
    return shell(format("PATH=$PATH:'{0}':'{0}/mpi' python3 '{1}' '{2}'",
                        built("examples").string(), source("cmake/transcripts.py").string(),
                        page.string()));
  }

  void follow(const Path& page) const {
    const Outcome outcome = try_page(source(page));
    CHECK_MESSAGE(outcome.exit_code() == 0, outcome.out, outcome.err);
  }
};

TEST_CASE_FIXTURE(Reader, "a page fails if a command does, or prints something else") {
  const auto error_of = [this](const char* steps) {
    return try_page(write("page.md", format("```console\n{}\n```\n", steps))).err;
  };
  CHECK(error_of("$ echo took 3 ms; false\ntook 1.5 s\n$ echo $?\n1") == "");
  CHECK(error_of("$ false") == "'false' exited with 1\n");
  CHECK_HAS(error_of("$ echo took 3 ms\n...\nlost 3 ms"), "did not print a line like 'lost 3 ms'");
  CHECK_HAS(error_of("$ false\n$ echo $?\n2"), "did not print a line like '2'");
}

TEST_CASE_FIXTURE(Reader, "every guide is followed here, and together they are short") {
  const std::string tests = read_text(source("tests/scenarios/guides/guides_test.cpp"));
  for (const Path& page : list_directory(source("docs/guides"), ".md")) {
    CHECK_HAS(tests, format("follow(\"docs/guides/{}\")", page.filename().string()));
  }
  CHECK(std::stoi(shell(format("cat '{}'/*.md | wc -w", source("docs/guides").string())).out) <
        10'000);
}

TEST_CASE_FIXTURE(Reader, "the README's commands work") { follow("README.md"); }
TEST_CASE_FIXTURE(Reader, "guide: a first profile") { follow("docs/guides/first-profile.md"); }
TEST_CASE_FIXTURE(Reader, "guide: files") { follow("docs/guides/files.md"); }
TEST_CASE_FIXTURE(Reader, "guide: Python") { follow("docs/guides/python.md"); }
TEST_CASE_FIXTURE(Reader, "guide: a running server") { follow("docs/guides/running-server.md"); }
TEST_CASE_FIXTURE(Reader, "guide: MPI") { follow("docs/guides/mpi.md"); }
TEST_CASE_FIXTURE(Reader, "guide: an idle device") { follow("docs/guides/device.md"); }
TEST_CASE_FIXTURE(Reader, "guide: leaks") { follow("docs/guides/leaks.md"); }
TEST_CASE_FIXTURE(Reader, "guide: regressions") { follow("docs/guides/regressions.md"); }
TEST_CASE_FIXTURE(Reader, "guide: failing calls") { follow("docs/guides/failures.md"); }
TEST_CASE_FIXTURE(Reader, "guide: Gaudi") { follow("docs/guides/gaudi.md"); }
TEST_CASE_FIXTURE(Reader, "guide: a plugin of one's own") { follow("docs/guides/own-plugin.md"); }

TEST_CASE_FIXTURE(Sandbox, "the pages of commands and settings are what shim_ctl prints") {
  for (const std::string page : {"commands", "settings"}) {
    const Outcome outcome =
        run({"python3", source("cmake/reference.py"), page, built("bin/shim_ctl")});
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    const bool is_fresh = outcome.out == read_text(source("docs/" + page + ".md"));
    CHECK_MESSAGE(is_fresh, page, ".md is stale; run ./dev docs");
  }
}

}  // namespace
}  // namespace shim::test
