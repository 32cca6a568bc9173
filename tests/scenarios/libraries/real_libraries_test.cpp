// Debian's programs give the same output with --library, and ltrace counts the same calls.
#include <shim/support/function_globs.hpp>

#include "scenarios/libraries/headerless.hpp"

namespace shim::test {
namespace {

struct RealLibrary : Headerless {
  // ltrace's -e counts the calls that any object makes through its PLT.
  void check(const std::string& api, const std::string& globs, const Strings& program) {
    record_unchanged({"--library", api}, program);
    run(Strings{"ltrace", "-f", "-o", "ltrace.txt", "-e", globs} + program);
    std::map<std::string, int64_t> theirs;
    for (const std::string& line : lines_with(read_text(*this / "ltrace.txt"), "->")) {
      const size_t start = line.find("->") + 2;
      ++theirs[readable_function(line.substr(start, line.find('(') - start))];
    }
    CHECK(theirs.size() >= 3);
    auto ours = counts(api);
    for (const auto& each : theirs) {
      CHECK_MESSAGE(ours[each.first] == each.second, each.first);
    }
    CHECK(made["trust"]["lost_events"] == Json(0));
  }
};

}  // namespace

TEST_CASE_FIXTURE(RealLibrary, "zlib under pigz") {
  check("libz", "deflate*+crc32*", {"pigz", "-c", "-p1", "-n", source("docs/report-json.md")});
}

TEST_CASE_FIXTURE(RealLibrary, "OpenSSL under its own command") {
  check("libcrypto", "EVP_Digest*+BIO_read", {"openssl", "sha256", source("docs/report-json.md")});
}

TEST_CASE_FIXTURE(RealLibrary, "a C++ library and libstdc++ under apt-config") {
  const Strings program{"apt-config", "shell", "A", "APT::Architecture"};
  check("libapt-pkg", "_ZNK13Configuration*", program);
  check("libstdc++", "_ZNSt7__cxx1112basic_string*append*+_ZNSo*", program);
}

}  // namespace shim::test
