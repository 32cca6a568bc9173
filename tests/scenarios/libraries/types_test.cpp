// Debug information gives the functions of a library their types.
#include "scenarios/libraries/headerless.hpp"

namespace shim::test {
namespace {

struct Typed : Headerless {
  Outcome log(const Strings& flags = {}, const Strings& variables = {}) const {
    return ctl(Strings{"run", "--library", "libtyped.so.1", "--set", "CallLogger.apis=libtyped"} +
                   (flags.empty() ? Strings{"-p", "CallLogger"} : flags) + Strings{"--"} +
                   scene("types"),
               variables);
  }

  // With a library of the same name, which that command builds and the script then changes.
  std::string log_rebuilt(const std::string& compiler, const std::string& script = "true") const {
    REQUIRE(shell(format("{} -shared -fPIC -o libtyped.so.1 {} && {}", compiler,
                         source("tests/fixtures/headerless/typed.cpp").string(), script))
                .wait_status == 0);
    return log({}, {"LD_LIBRARY_PATH=" + (*this / "").string()}).err;
  }

  static void check_values(const std::string& text) {
    for (const char* line :
         {R"(typed_scalars(flag=true, small=-3, colour=kGreen, text="text", ratio=1.5) = 314)",
          "typed_mixed(mixed={x=1.5, y=2.5, count=3}, scale=2) = {x=2.5, y=1.5, count=6}",
          "typed_spill(a=1, b=2, c=3, d=4, e=5, pair={first=6, second=7}, f=8, g=9) = 45",
          R"((before=1, triple={a=2, b=3.5, c="four"}, after=5) = {a=8, b=3.5, c="four"})",
          "typed_union(either=<8 bytes>, after=2) = 3", "typed_owner(owner=0x", ", after=2) = 0x",
          "Owner::add(this=0x", ", more=-4) = -1", ", given=1)\n", "typed_nothing()\n",
          "typed_packed(...)\n", "typed_empty(...)\n", "typed_long(...)\n"}) {
      CHECK_HAS(text, line);
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(Typed,
                  "CallLogger shows the values that DWARF describes, and guesses no others") {
  const Outcome outcome = log();
  CHECK(outcome.out == run(scene("types")).out);
  check_values(outcome.err);
}

TEST_CASE_FIXTURE(Typed, "types come from clang, old DWARF and a separate debug file too") {
  check_values(log_rebuilt("clang++ -O2 -g"));
  check_values(log_rebuilt("g++ -O0 -gdwarf-4",
                           "objcopy --only-keep-debug libtyped.so.1 typed.debug && "
                           "objcopy -g --add-gnu-debuglink=typed.debug libtyped.so.1"));
}

TEST_CASE_FIXTURE(Typed, "a library with only lines, or with nothing, has no signatures") {
  for (const char* compiler : {"g++ -O2 -g1", "g++ -O2"}) {
    const std::string text = log_rebuilt(compiler);
    CHECK_HAS(text, "typed_scalars(...)\n");
    CHECK_HAS(text, "Owner::add(short) const\n");
  }
}

TEST_CASE_FIXTURE(Typed, "a function with the convention of Windows has no signature") {
  write("mixed.c", R"(__attribute__((ms_abi)) long theirs(long a, long b) { return a - b; }
__attribute__((ms_abi)) double later(double a, long b) { return a - b; }
long ours(long a, long b) { return a - b; })");
  write("main.c", R"(__attribute__((ms_abi)) long theirs(long, long);
__attribute__((ms_abi)) double later(double, long);
long ours(long, long);
int main(void) { return theirs(5, 3) + later(4, 3) - ours(7, 4); })");
  for (const char* compiler : {"gcc -O0", "gcc -O2", "clang -O0"}) {
    REQUIRE(shell(format("{} -g -shared -fPIC mixed.c -o libmixed.so && "
                         "gcc main.c -L. -lmixed -Wl,-rpath,$PWD,-z,now",
                         compiler))
                .wait_status == 0);
    const Outcome outcome = ctl({"run", "--library", "libmixed", "-p", "CallLogger", "./a.out"});
    CHECK(outcome.wait_status == 0);
    for (const char* line : {"theirs(...)\n", "later(...)\n", "ours(a=7, b=4) = 3"}) {
      CHECK_HAS(outcome.err, line);
    }
  }
}

TEST_CASE_FIXTURE(Typed, "FaultInjector fails a typed function, and says why not another") {
  const Outcome outcome =
      log({"-p", "CallLogger,FaultInjector", "--set",
           "FaultInjector.functions=typed_spill,typed_triple,typed_long", "--set",
           "FaultInjector.fail_share=1", "--set", "FaultInjector.result=-7"});
  CHECK(outcome.out == "314\n6\n-7\n0\n3\n3\n2\n2\n-1\n");
  CHECK_HAS(outcome.err, "typed_long cannot be made to fail");
}

TEST_CASE_FIXTURE(Typed, "a hook that wraps is told that it cannot have a library's function") {
  CHECK_HAS(log({"-p", "CallLogger," + fixture("libany_hooks.so"), "--set",
                 "AnyHooks.wraps=libtyped:typed_spill"})
                .err,
            "which cannot be wrapped");
}

}  // namespace shim::test
