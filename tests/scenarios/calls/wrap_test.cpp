// shim_ctl wrap
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Wrapping : Profile {
  Json wrap(const Strings& words) const {
    const Outcome outcome = ctl(Strings{"wrap", "-o", "my adapters", "--json"} + words);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    CHECK(outcome.err.empty());
    return outcome.json();
  }
};

}  // namespace

TEST_CASE_FIXTURE(Wrapping, "wrap on zlib.h, with pigz and git") {
  const Json summary = wrap({"zlib.h", "--name", "zlib", "--library", "libz.so"});
  CHECK(contains(summary["wrapped"].strings(), "gzgetc"));  // which is a macro too
  CHECK_HAS(summary["unwrapped"].items().at(0)["reason"].string(), "--variadic gzprintf=gzvprintf");

  const Strings flags{"--adapter", summary["adapter"].string()};
  const Strings program{"pigz", "-p", "1", "-c", built("lib/libshim.so")};
  CHECK(succeed(flags, program).out == run(program).out);
  run(Strings{"ltrace", "-o", "ltrace.txt", "-e", "deflate"} + program);
  CHECK(calls("deflate") > 0);
  CHECK(calls("deflate") ==
        static_cast<int64_t>(lines_with(read_text(*this / "ltrace.txt"), "->deflate(").size()));

  succeed(flags, {"sh", "-c", "git init -q . && git add ltrace.txt"});
  CHECK(calls("deflateEnd") == 1);
}

TEST_CASE_FIXTURE(Wrapping, "wrap on sqlite3.h, with Python and the sqlite3 shell") {
  const Json summary = wrap({"/usr/include/sqlite3.h", "--name", "sqlite", "--library",
                             "/usr/lib/x86_64-linux-gnu/libsqlite3.so", "--variadic",
                             "sqlite3_mprintf=sqlite3_vmprintf"});
  CHECK(summary["wrapped"].items().size() > 240);
  const Strings flags{"--adapter", summary["adapter"].string(),        "-t", "log",
                      "--set",     "CallLogger.functions=*bind_double"};
  const Outcome outcome = succeed(flags, {"/usr/bin/python3", "-c", R"(
import sqlite3
base = sqlite3.connect(":memory:")
base.create_function("twice", 1, lambda value: 2 * value)
print(base.execute('select twice(?)', (1.25,)).fetchall()))"});
  CHECK(outcome.out == "[(2.5,)]\n");
  CHECK_HAS(outcome.err, "arg2=1, arg3=1.25) = 0");
  CHECK(events("sqlite3_result_double").at(0).depth == 1);  // in a callback, within sqlite3_step

  CHECK(succeed(flags, {"sqlite3", ":memory:", "select 6 * 7"}).out == "42\n");
  CHECK(calls("sqlite3_mprintf") > 0);
  CHECK(calls("sqlite3_step") > 0);
}

TEST_CASE_FIXTURE(Wrapping, "wrap lists what it leaves out, and why") {
  const Outcome outcome = ctl({"wrap", source("tests/fixtures/sample.h"), "--name", "sample",
                               "--library", "libsample.so", "-o", "a"});
  CHECK_HAS(outcome.out, "Wrapped 12 functions in a/libshim_sample.so\n");
  CHECK_HAS(outcome.out, "sample_inline  it is static, so no library exports it\n");
  CHECK_HAS(outcome.out, "sample_print   it takes variable arguments\n");
}

TEST_CASE_FIXTURE(Wrapping, "wrap takes include paths, defines, filters and an overlay") {
  write("deep/parts/more.h", "int more(FILE* file); int other(void);\n#define MORE_BAD 3\n");
  write("top.h",
        "#include <parts/more.h>\n#if LEVEL == 2\nint top(int (*grid)[4], char *const names[], "
        "unsigned _Complex);\n#endif\n"
        "struct hidden; int by_value(struct hidden value); int old();\n");
  write("extra.json", R"({"rules": [{"functions": ["more"], "error": "result"}],
                          "constants": [{"macros": ["MORE_*"], "errors": true}]})");
  const Strings words{"top.h", "--name", "top",       "--library", "libtop.so.1",
                      "-I",    "deep",   "--include", "stdio.h"};
  const Json summary = wrap(words + Strings{"-D", "LEVEL=2", "--files", "parts/*", "--functions",
                                            "!oth*", "--overlay", "extra.json"});
  CHECK(summary["wrapped"].strings() == Strings{"more", "top"});
  CHECK(summary["unwrapped"].items().size() == 2);
  CHECK_HAS(read_text(*this / "my adapters/shim_top.c"), "\"MORE_BAD\"");

  const Outcome nothing = ctl(Strings{"wrap", "-o", "b"} + words);
  CHECK(nothing.exit_code() == 1);
  CHECK_HAS(nothing.err, "old: it is declared without a prototype");
}

TEST_CASE_FIXTURE(Wrapping, "wrap copes with awkward declarations, and an API in two libraries") {
  write("odd.h", R"(
    typedef struct { const int id; double weight; } Item;
    typedef double Wide __attribute__((vector_size(32)));
    Item make(int memset);
    int late(); int late(int value) __asm__("renamed");
    int grid(int n, double (*cells)[n]);
    Wide twice(Wide value);
    int absent(void);
    void* dlopen(const char* path, int flags);)");
  write("one.c", "#include \"odd.h\"\nItem make(int id) { return (Item){id, 2}; }");
  write("two.c",
        "#include \"odd.h\"\nint late(int value) { return value; } int grid(int n, double (*c)[n]) "
        "{ return n; }");
  write("main.c",
        "#include \"odd.h\"\nint main(void) { return make(3).id + late(4) + grid(5, 0) - 12; }");
  shell(
      "for n in one two; do cc -shared -fPIC $n.c -o lib$n.so; done; cc main.c -L. -lone -ltwo "
      "-Wl,-rpath,$PWD");
  const Json summary =
      wrap({"odd.h", "--name", "odd", "--library", "./libone.so", "--library", "./libtwo.so"});
  CHECK(summary["wrapped"].strings() == Strings{"make", "renamed", "grid"});
  CHECK(summary["unwrapped"].items().size() == 3);
  succeed({"--adapter", summary["adapter"].string()}, {"./a.out"});
  CHECK(trust("calls") == 3);
  CHECK(warnings().empty());
}

TEST_CASE_FIXTURE(Wrapping, "a typed hook refuses an adapter with another signature") {
  write("changed.h", "int sample_add(float left, int right);");
  const Json summary = wrap({"changed.h", "--name", "sample", "--library", "libsample.so"});
  const Outcome outcome = ctl({"run", "--adapter", summary["adapter"].string(), "-p",
                               fixture("libprobe.so"), "--", fixture("calls"), "add"});
  CHECK_HAS(outcome.err, "Probe is disabled: it was built for another signature of sample_add");
}

TEST_CASE_FIXTURE(Wrapping, "wrap names what is wrong with its input") {
  write("bad.h", "int fine(void);\nunknown_t broken(void);\n");
  const auto error_of = [this](const Strings& words) {
    const Outcome outcome = ctl(Strings{"wrap", "-o", "a"} + words);
    CHECK(outcome.exit_code() == 1);
    return outcome.err;
  };
  CHECK_HAS(error_of({"bad.h", "--name", "a", "--library", "liba.so"}),
            "bad.h:2:1: error: unknown type name 'unknown_t'");
  CHECK_HAS(error_of({"absent.h", "--name", "a", "--library", "liba.so"}),
            "'absent.h' file not found");
  CHECK_HAS(error_of({"zlib.h", "--name", "a-b", "--library", "liba.so"}),
            "must be a C identifier");
  CHECK_HAS(error_of({"zlib.h", "--name", "a", "--library", "z"}), "expected a soname");
  CHECK_HAS(
      error_of({"zlib.h", "--name", "a", "--library", "libz.so", "--functions", "crc32,nosuch"}),
      "no function in zlib.h matches 'nosuch'");
  CHECK_HAS(error_of({"zlib.h", "--name", "a", "--library", "libz.so", "--variadic",
                      "gzprintf=deflateEnd"}),
            "va_list");
  CHECK_HAS(error_of({"zlib.h", "--name", "a", "--library", "libz.so", "--variadic", "gzprintf"}),
            "expected NAME=VA_LIST_FORM");
}

}  // namespace shim::test
