// Which functions --library takes, what it calls them, and what it says of the rest.
#include "scenarios/libraries/headerless.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Headerless, "versions, aliases and IFUNCs are followed through reloading") {
  record_unchanged({"--library", "libsymbols.so"},
                   {fixture("headerless/symbol_calls"), fixture("headerless/libsymbols.so.1")});
  CHECK(counts("libsymbols") ==
        std::map<std::string, int64_t>{
            {"alias", 3}, {"chosen", 3}, {"original", 3}, {"own_file", 3}, {"versioned", 6}});
}

TEST_CASE_FIXTURE(Headerless, "C++ names are matched in the flag and in a plugin's setting") {
  const std::string globs = "Shelf::put(const char*, int),odd::pick<int, char>,*::operator<";
  const Strings expected{"int odd::pick<int, char>(int, char)",
                         "odd::Shelf::operator<(odd::Shelf const&) const",
                         "odd::Shelf::put(char const*, int)"};
  record({"--library", "libodd.so.1:" + globs}, scene("names"));
  CHECK(called("libodd") == expected);
  CHECK_LACKS(unseen(), "no such function");
  const Outcome outcome = record(
      {"--library", "libodd.so.1", "--set", "HostProfiler.functions=" + globs}, scene("names"));
  CHECK(called("libodd") == expected);
  CHECK_LACKS(outcome.err, "matches no");
}

TEST_CASE_FIXTURE(Headerless, "Rust's functions are named and chosen as its programs write them") {
  const std::string declarations =
      R"(int old(void) __asm__("_ZN4shop4cart3add17h0123456789abcdefE");
int recent(void) __asm__("_RNvNtCs1234_4shop4cart5total");
int other(void) __asm__("_ZN4shop4open17h0123456789abcdefE");
)";
  write("shop.c", declarations + "int old(void) {} int recent(void) {} int other(void) {}");
  write("main.c", declarations + "int main(void) { old(), recent(), other(); }");
  REQUIRE(shell("gcc -shared shop.c -o libshop.so && gcc main.c -L. -lshop -Wl,-rpath,$PWD")
              .wait_status == 0);
  record({"--library", "libshop:shop::cart::add,*::total"}, {"./a.out"});
  CHECK(called("libshop") == Strings{"shop::cart::add", "shop::cart::total"});
  CHECK(short_function("<std::io::BufReader<R> as std::io::Read>::read_to_string") ==
        "std::io::BufReader<>::read_to_string");
  CHECK_LACKS(unseen(), "no such function");
}

TEST_CASE_FIXTURE(Headerless, "--set takes a library with its globs as the flag does") {
  record({"--set", "GeneralSettings.libraries=libodd.so.1:odd_leaf,odd_sum"}, scene("values"));
  CHECK(called("libodd") == Strings{"odd_leaf", "odd_sum"});
}

TEST_CASE_FIXTURE(Headerless, "a soname or a glob that matched nothing is in the report") {
  record({"--library", "libod.so.1", "--library", "libodd.so.1:odd::Shelf::putt,odd_leaf"},
         scene("names"));
  CHECK_HAS(unseen(), "no process loaded it; did you mean 'libodd.so.1'?");
  CHECK_HAS(unseen(), "exports no such function; did you mean 'odd::Shelf::put'?");
  CHECK_LACKS(unseen(), "odd_leaf");
  CHECK_HAS(
      ctl(Strings{"run", "-p", "CallLogger", "--library", "libod", "--"} + scene("names")).err,
      "Shim cannot see libod: no process loaded it");
  for (const char* wrong : {"libz.so.1:", ":deflate", "std::sort", "libz.so.1,libm.so.6"}) {
    const Outcome outcome = ctl({"run", "--library", wrong, "--", "true"});
    CHECK(outcome.exit_code() == 125);
    CHECK_HAS(outcome.err, wrong);
  }
}

TEST_CASE_FIXTURE(Headerless, "a config names libraries for preloading too") {
  write("c.json", R"({"GeneralSettings": {"values": {"outdir": "out", "libraries": ["libod?.so*"]}},
                      "Plugins": [{"name": "HostProfiler", "enable": true}]})");
  run(scene("jumps"),
      {"LD_PRELOAD=" + built("lib/libshim.so").string(), "HABANA_PROF_CONFIG=c.json"});
  made = report();
  CHECK(counts("libodd")["odd_leaf"] == 101);
}

TEST_CASE_FIXTURE(Headerless, "of 70,000 exports, only those that are called are described") {
  record_unchanged({"--library", "libmany.so.1"}, scene("many"));
  CHECK(counts("libmany") == std::map<std::string, int64_t>{{"many_69999", 1}, {"many_7", 2}});
  CHECK(std::filesystem::file_size(captures().front()) < 500'000);
}

TEST_CASE_FIXTURE(Headerless,
                  "in libc an adapter's functions count once, and some are left alone") {
  const Strings script{"dash", "-c", "echo a; echo b; /bin/echo c"};
  record_unchanged({}, script);
  const auto by_adapter = counts("posix");
  record_unchanged({"--library", "libc.so.6"}, script);
  CHECK(counts("posix") == by_adapter);
  CHECK(counts("libc")["write"] == 0);
  CHECK(counts("libc")["malloc"] > 0);
  CHECK_HAS(unseen(), "vfork");
  CHECK_HAS(unseen(), "dlopen");
  record_unchanged({"--library", "libc.so.6", "--library", "libstdc++", "--library", "libgcc_s"},
                   scene("exceptions"));
  CHECK_HAS(unseen(), "_Unwind_RaiseException");
}

}  // namespace shim::test
