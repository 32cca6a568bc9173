// A program that looks at addresses of code finds what it would without stubs.
#include "scenarios/libraries/headerless.hpp"

namespace shim::test {
namespace {

struct Disguised : Headerless {
  void make(const std::string& script) const {
    const Outcome outcome = shell(script);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Disguised, "a tail call of dlopen or dlsym searches from the true caller") {
  write("opener.c", R"(#define _GNU_SOURCE
#include <dlfcn.h>
void* open_it(const char* name) { return dlopen(name, RTLD_NOW); }
void* find_next(const char* name) { return dlsym(RTLD_NEXT, name); }
const char* who_calls(void) {
  Dl_info info;
  return dladdr(__builtin_return_address(0), &info) ? info.dli_fname : "";
})");
  write("main.c", R"(#include <stdio.h>
void *open_it(const char*), *find_next(const char*);
const char* who_calls(void);
int main(void) {
  for (int round = 0; round < 2; ++round) {
    if (!open_it("$ORIGIN/inner/libinner.so") || find_next("open_it") == NULL) return 1;
  }
  puts(who_calls());
})");
  make(
      "mkdir inner && gcc -shared -xc /dev/null -o inner/libinner.so && "
      "gcc -O2 -g -shared -fPIC opener.c -o libopener.so && "
      "gcc main.c -L. -lopener -Wl,-rpath,$PWD");
  for (const Strings& more : {Strings{}, Strings{"-t", "totals"}, Strings{"--api", "paths"}}) {
    record_unchanged(Strings{"--library", "libopener"} + more, {"./a.out"});
    CHECK(counts("libopener") ==
          std::map<std::string, int64_t>{{"find_next", 2}, {"open_it", 2}, {"who_calls", 1}});
  }
  const Outcome logged =
      record({"--library", "libopener", "-p", "CallLogger,HostProfiler"}, {"./a.out"});
  CHECK(unfinished() == 4);  // rather than with a result that is not theirs
  CHECK_HAS(logged.err, "open_it(name=");
  for (const char* flag : {"-pg", "-fpatchable-function-entry=5"}) {
    make(
        format("gcc -O2 {} -rdynamic main.c opener.c -Wl,--no-as-needed -L. -lopener "
               "-Wl,-rpath,$PWD",
               flag));
    record({"-t", "functions"}, {"./a.out"});
    CHECK(counts("functions")["open_it"] == 2);
    CHECK(unfinished() == 0);
  }
}

TEST_CASE_FIXTURE(Disguised, "a library that compares a pointer with its own function finds it") {
  write("own.c", R"(int in_code(void) { return 1; }
int in_data(void) { return 2; }
int only_called(void) { return 3; }
int only_outside(void) { return 4; }
int (*volatile table[])(void) = {in_data, only_called};
int is_own(int (*given)(void)) { return given == in_code || given == table[0]; })");
  write("user.c", R"(#include <stdio.h>
int in_code(void), in_data(void), only_called(void), only_outside(void), is_own(int (*)(void));
int (*volatile pointers[])(void) = {in_data, only_outside};
int main(void) {
  printf("%d %d %d %d\n", is_own(in_code), is_own(pointers[0]), only_called(), pointers[1]());
})");
  write("loader.c", R"(#include <dlfcn.h>
int main(void) {
  dlopen("./libown.so", RTLD_NOW);
  return ((int (*)(void))dlsym(dlopen("./libuser.so", RTLD_LAZY), "main"))();
})");
  make(
      "gcc -O2 -shared -fPIC -Wl,-Bsymbolic-functions own.c -o libown.so && "
      "gcc -O2 -fno-plt -fPIC -c user.c && gcc user.o -L. -lown -Wl,-rpath,$PWD && "
      "gcc -shared user.o -L. -lown -Wl,-rpath,$PWD -o libuser.so && gcc loader.c -o loader");
  for (const char* program : {"./a.out", "./loader"}) {
    CHECK(record({"--library", "libown"}, {program}).out == "1 1 3 4\n");
    CHECK(counts("libown") ==
          std::map<std::string, int64_t>{{"is_own", 2}, {"only_called", 1}, {"only_outside", 1}});
    CHECK_HAS(unseen(), "in_code, in_data");
    CHECK_LACKS(unseen(), "only_");
  }
}

}  // namespace shim::test
