// The program's own functions, as each compiler instruments them.
#include <algorithm>
#include <csignal>

#include "support/profile.hpp"

namespace shim::test {
namespace {

const Strings kFunctions{"-t", "functions"};

const Strings kHooks{"gcc -finstrument-functions", "clang -finstrument-functions",
                     "clang -finstrument-functions-after-inlining"};
const Strings kEntries{"gcc -pg",
                       "gcc -pg -mfentry -fno-pie -no-pie",
                       "clang -pg",
                       "gcc -fpatchable-function-entry=5",
                       "gcc -fpatchable-function-entry=7,2 -fcf-protection -fno-pie -no-pie",
                       "clang -fpatchable-function-entry=16,3"};

class Functions : public Profile {
 public:
  // `compiler` has its flags.
  void build(const std::string& compiler, const std::string& files = "own.c other.c",
             const std::string& output = "own") const {
    const Outcome outcome =
        shell(format("out=$PWD; cd {} && {} {} -o \"$out/{}\"",
                     shell_word(source("tests/fixtures/functions")), compiler, files, output));
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  }

  // The calls on each path, as in "main/outer/inner". Those that did not return have a '!'.
  std::map<std::string, int64_t> paths() const {
    std::map<std::string, int64_t> calls;
    Strings names;
    const Json document = report();
    for (const Json& row : document["paths"].items()) {
      const std::string& name = row["name"].string();
      names.push_back(row.has("parent")
                          ? names.at(static_cast<size_t>(row["parent"].integer())) + "/" + name
                          : name);
      calls[names.back() + (row["unfinished"].integer() != 0 ? "!" : "")] += row["calls"].integer();
    }
    return calls;
  }

  // Of the program's own functions, as in "helper other.c:4 5", in order.
  Strings rows() const {
    Strings found;
    const Json document = report();
    for (const Json& row : document["functions"].items()) {
      if (row["api"].string() == "functions") {
        found.push_back(format("{} {}:{} {}", row["name"].string(), row["source"].string(),
                               row["line"].integer(), row["calls"].integer()));
      }
    }
    std::ranges::sort(found);
    return found;
  }

  void check_nesting(const std::string& compiler) {
    INFO(compiler);
    build(compiler + " -O2");
    const std::string printed = run({"./own", "nest", "jump"}).out;
    std::filesystem::remove(*this / "gmon.out");
    CHECK(succeed(kFunctions, {"./own", "nest", "jump"}).out == printed);
    auto calls = paths();
    CHECK(calls["main"] == 1);
    CHECK(calls["main/outer/inner/write"] == 6);
    CHECK(calls["main/outer/helper"] == 3);
    CHECK(calls["main/other/helper"] == 5);
    CHECK(calls["main/passes_on/last"] == 1);
    CHECK(calls["main/realigned"] == 1);
    CHECK(calls["main/realigned/fill"] == 2);
    CHECK(calls["main/mixes"] == 1);
    CHECK(calls["main/lands/leap!"] + calls["main/lands/inlined/leap!"] == 2);
    CHECK(calls["main/lands/last"] == 2);
    CHECK(!is_present(*this / "gmon.out"));
  }

  void check_exceptions(const std::string& compiler) {
    INFO(compiler);
    build(compiler + " -O2", "throws.cpp -lstdc++");
    succeed(kFunctions, {"./own"});
    std::map<std::string, int64_t> calls;
    for (auto [path, count] : paths()) {
      std::string plain = path;
      std::erase(plain, '!');
      if (const size_t at = plain.find("shapes::inlined(int)/"); at != std::string::npos) {
        plain.erase(at, std::string_view("shapes::inlined(int)/").size());
      }
      calls[plain] += count;
    }
    const std::string middle = "main/shapes::catches()/shapes::middle(int)/";
    CHECK(calls[middle + "shapes::Box<int>::fail(int)"] == 50);
    CHECK(calls[middle + "shapes::tidy()"] == 50);
    CHECK(paths()["main/shapes::after()"] == 1);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Functions,
                  "functions with hooks nest with each other and with libraries' calls") {
  for (const std::string& compiler : kHooks) {
    check_nesting(compiler);
  }
}

TEST_CASE_FIXTURE(Functions, "so do functions with -pg or a patchable entry") {
  for (const std::string& compiler : kEntries) {
    check_nesting(compiler);
  }
}

TEST_CASE_FIXTURE(Functions, "an exception ends the functions that it leaves") {
  for (const char* compiler : {"gcc -finstrument-functions", "clang -finstrument-functions",
                               "gcc -pg", "clang -fpatchable-function-entry=5"}) {
    check_exceptions(compiler);
  }
}

TEST_CASE_FIXTURE(Functions,
                  "a patched function keeps all registers, and an unwanted one its code") {
  build("gcc -O2", "keeps.c");
  const Strings bare = split(run({"./own"}).out, ' ');
  REQUIRE(bare.size() == 4);
  for (const char* chain : {"HostProfiler", "CallLogger,HostProfiler"}) {
    const Strings traced = split(succeed(kFunctions + Strings{"-p", chain}, {"./own"}).out, ' ');
    CHECK(calls("step") == 200);
    CHECK(traced.at(0) != bare[0]);
    CHECK(Strings(traced.begin() + 2, traced.end()) == Strings(bare.begin() + 2, bare.end()));
  }
  CHECK(split(succeed({"--functions", "!step"}, {"./own"}).out, ' ') == bare);
  // That no plugin wants it shows at its first call.
  const Strings flags = kFunctions + Strings{"--set", "HostProfiler.functions=printf"};
  CHECK(split(succeed(flags, {"./own"}).out, ' ').at(1) == bare[1]);
}

TEST_CASE_FIXTURE(Functions, "any plugin sees the program's functions by name") {
  build("gcc -finstrument-functions");
  const Outcome outcome =
      succeed({"-t", "functions", "-p", "CallLogger", "--set", "CallLogger.functions=inner,write"},
              {"./own", "nest"});
  CHECK(lines_with(outcome.err, "] inner(").size() == 6);
  CHECK(lines_with(outcome.err, "]   write(").size() == 6);
  CHECK_LACKS(outcome.err, "outer");
}

TEST_CASE_FIXTURE(Functions, "static functions of one name stay apart, and -g gives their lines") {
  const Strings flags{"--functions", "helper"};
  build("gcc -finstrument-functions");
  succeed(flags, {"./own", "nest"});
  CHECK(rows() == Strings{"helper other.c:0 5", "helper own.c:0 3"});
  const Strings with_lines{"helper other.c:4 5", "helper own.c:20 3"};
  for (const char* compiler : {"clang -g -finstrument-functions", "gcc -g -O2 -pg"}) {
    build(compiler);
    succeed(flags, {"./own", "nest"});
    CHECK(rows() == with_lines);
  }
  std::filesystem::remove(*this / "own");
  CHECK(rows() == with_lines);
}

TEST_CASE_FIXTURE(Functions, "a stripped program's functions are named from its debug file") {
  for (const char* flag : {"-finstrument-functions", "-fpatchable-function-entry=8,2"}) {
    build(format("gcc -g {}", flag));
    REQUIRE(shell("objcopy --only-keep-debug own own.debug && strip own && "
                  "objcopy --add-gnu-debuglink=own.debug own")
                .wait_status == 0);
    succeed(kFunctions, {"./own", "nest"});
    CHECK(contains(rows(), "other other.c:6 1"));
    succeed({"--functions", "oth*"}, {"./own", "nest"});
    CHECK(rows() == Strings{"other other.c:6 1"});
  }
  std::filesystem::remove(*this / "own.debug");
  succeed(kFunctions, {"./own", "nest"});
  CHECK(rows().size() == 11);
  CHECK(rows().front().starts_with("own+0x"));
}

TEST_CASE_FIXTURE(Functions, "functions are chosen by name, file and depth") {
  for (const char* flag : {"-finstrument-functions", "-pg", "-fpatchable-function-entry=5"}) {
    INFO(std::string(flag));
    build(format("gcc -g -O2 {}", flag));
    Outcome outcome = succeed({"--functions", "o*,!other,outre"}, {"./own", "nest"});
    CHECK(rows() == Strings{"outer own.c:24 3"});
    CHECK_HAS(outcome.err, "functions.names: 'outre' matches no function");
    CHECK_LACKS(outcome.err, "'o*'");

    outcome = succeed({"--set", "GeneralSettings.functions.files=functions/oth*.c,absent.c"},
                      {"./own", "nest"});
    CHECK(rows() == Strings{"helper other.c:4 5", "other other.c:6 1"});
    CHECK(lines_with(outcome.err, "matches no function").size() == 1);
    CHECK_HAS(outcome.err, "functions.files: 'absent.c'");

    // The exits of the calls that are left out must not end those around them.
    succeed({"--set", "GeneralSettings.functions.max_depth=3"}, {"./own", "6"});
    CHECK(paths() == std::map<std::string, int64_t>{{"main", 1},
                                                    {"main/descend", 1},
                                                    {"main/descend/descend", 1},
                                                    {"main/descend/descend/write", 5},
                                                    {"main/descend/inner", 1},
                                                    {"main/descend/inner/write", 1},
                                                    {"main/last", 1}});
    CHECK(trust("lost_events") == 0);
  }
}

TEST_CASE_FIXTURE(Functions, "C++ and Fortran functions are chosen as people write them") {
  build("gcc -finstrument-functions", "throws.cpp -lstdc++");
  succeed({"--functions", "shapes::Box::fail"}, {"./own"});
  CHECK(rows() == Strings{"shapes::Box<int>::fail(int) :0 50"});
  build(format("gfortran -g -finstrument-functions -J {}", shell_word(*this / "")), "grid.f90");
  succeed({"--functions", "grid::*"}, {"./own"});
  CHECK(rows() == Strings{"grid::relax grid.f90:3 4"});
}

TEST_CASE_FIXTURE(Functions, "a run says when it has no function to trace, and what would help") {
  build("gcc");
  CHECK_HAS(succeed(kFunctions, {"./own", "nest"}).err, "build it with -finstrument-functions");
  build("gcc -fpatchable-function-entry=6,2");
  succeed(kFunctions, {"./own", "nest"});
  const Json unseen = report()["trust"]["unseen"].items().at(0);
  CHECK_HAS(unseen["why"].string(), "has room for 4 bytes");
  CHECK_HAS(unseen["remedy"].string(), "-fpatchable-function-entry=5");
  CHECK(rows().empty());
  // A shell on the way has none either.
  build("gcc -finstrument-functions");
  CHECK_LACKS(succeed(kFunctions, {"sh", "-c", "./own nest; true"}).err, "build it");
}

TEST_CASE_FIXTURE(Functions, "libraries that come and go have their functions traced") {
  for (const char* flag : {"-finstrument-functions", "-pg", "-fpatchable-function-entry=5"}) {
    INFO(std::string(flag));
    build(format("gcc -shared -fPIC {}", flag), "other.c", "libfirst.so");
    build(format("gcc -shared -fPIC -Dhelper=second {}", flag), "other.c", "libsecond.so");
    build(format("gcc {}", flag), format("own.c {}", shell_word(*this / "libfirst.so")));
    std::filesystem::copy_file(*this / "libfirst.so", *this / "libthird.so",
                               std::filesystem::copy_options::overwrite_existing);
    succeed(kFunctions,
            {"./own", "./libthird.so", "./libsecond.so", "./libthird.so", "./libthird.so", "nest"});
    auto calls = paths();
    CHECK(calls["main/load/other/helper"] == 9);
    CHECK(calls["main/load/other/second"] == 3);
    CHECK(calls["main/other/helper"] == 5);
  }
}

TEST_CASE_FIXTURE(Functions,
                  "without -t functions, a -pg program keeps gprof and hides no library") {
  build("gcc -shared -fPIC -Wl,--no-as-needed -lm", "other.c", "libfirst.so");
  build("gcc -pg", format("../loader.c -D_GNU_SOURCE -Wl,--no-as-needed {}",
                          shell_word(*this / "libfirst.so")));
  const Outcome outcome = succeed({}, {"./own", fixture("libsample.so")});
  CHECK(is_present(*this / "gmon.out"));
  CHECK(calls("sample_add") > 0);
  CHECK_LACKS(outcome.err, "-pg");
}

TEST_CASE_FIXTURE(Functions, "a first call may come from the allocator or a signal handler") {
  for (const char* flag : {"-finstrument-functions", "-pg", "-fpatchable-function-entry=5"}) {
    INFO(std::string(flag));
    build(format("gcc {}", flag), "allocates.c");
    succeed({"-t", "functions", "-p", "CallLogger,HostProfiler"}, {"./own"});
    auto calls = paths();
    CHECK(calls["main/malloc/aligned_alloc/first_in_allocator"] == 1);
    CHECK(calls["main/malloc/aligned_alloc/handle/first_in_handler"] == 1);
  }
}

TEST_CASE_FIXTURE(Functions, "functions are traced in threads and forked children") {
  for (const char* flag : {"-finstrument-functions", "-pg", "-fpatchable-function-entry=5"}) {
    INFO(std::string(flag));
    build(format("gcc -O2 {}", flag));
    succeed(kFunctions, {"./own", "spread"});
    CHECK(paths()["work/helper"] == 3000);
    CHECK(calls_by_process("inner") == std::vector{0, 2});
    CHECK(trust("unfinished_calls") == 0);
  }
}

TEST_CASE_FIXTURE(Functions, "a thread that only computes is not taken for idle") {
  build("gcc -O2 -finstrument-functions");
  succeed({"--functions", "work,last,inner"}, {"./own", "1", "spread"});
  std::vector<int64_t> times;
  const Json document = report();
  for (const Json& row : document["functions"].items()) {
    if (row["api"].string() == "functions") {
      times.push_back(row["self_ns"].integer());
    }
  }
  CHECK(times.size() == 3);
  CHECK(std::ranges::is_sorted(times, std::greater()));
}

TEST_CASE_FIXTURE(Functions, "a function in which the program ends keeps its time") {
  build("gcc -O2 -finstrument-functions");
  const auto check_time = [this] {
    const Json first = report()["functions"].items().at(0);
    CHECK(first["name"].string() == "ends");
    CHECK(first["self_ns"].integer() >= 2'000'000);
    CHECK(function("main")["total_ns"].integer() >= first["total_ns"].integer());
  };
  const Strings flags{"-t", "functions", "--api", "clocks", "--set", "HostProfiler.apis=functions"};
  succeed(flags, {"./own", "exit"});
  check_time();
  CHECK(trust("unfinished_calls") == 0);
  CHECK(profile(flags, {"./own", "crash"}).signal() == SIGSEGV);
  check_time();
  CHECK(trust("unfinished_calls") == 2);
}

TEST_CASE_FIXTURE(Functions, "a function that longjmp leaves keeps its time in totals") {
  write("left.c", R"(#include <setjmp.h>
#include <unistd.h>
jmp_buf back;
void sometimes(int leaves) { if (leaves) { usleep(20000); longjmp(back, 1); } }
int main(void) { sometimes(0); if (!setjmp(back)) sometimes(1); })");
  REQUIRE(shell("gcc -finstrument-functions left.c").wait_status == 0);
  succeed({"-t", "totals", "--functions", "*"}, {"./a.out"});
  const Json row = function("sometimes");
  CHECK(row["unfinished"].integer() == 1);
  CHECK(row["total_ns"].integer() >= 20'000'000);
  CHECK(row["mean_ns"].integer() <= 2 * row["max_ns"].integer());
}

TEST_CASE_FIXTURE(Functions, "recursion past the deepest stack is counted as lost") {
  build("gcc -O2 -finstrument-functions");
  succeed(kFunctions, {"./own", "5000"});
  const std::vector<Event> all = events();
  const auto count = [&all](const char* name) {
    return std::ranges::count(all, name, &Event::name);
  };
  CHECK(count("descend") == 3999);
  CHECK(count("write") == 5000);
  CHECK(events("last").at(0).depth == 1);
  CHECK(std::ranges::none_of(all, &Event::is_unfinished));
  CHECK(trust("lost_events") == 10'000 - count("descend") - count("inner"));
  CHECK_HAS(warnings(), "more than 4000 calls deep");
}

TEST_CASE_FIXTURE(Functions, "more than 65,000 functions are told apart") {
  constexpr int kCount = 66'000;
  write("many.s", format(R"(.macro one
  .type f\@, @function
  f\@: lea f\@(%rip), %rdi; jmp body
  .size f\@, .-f\@
  .pushsection .data; .quad f\@; .popsection
.endm
.data; .globl all; all:
.text
body: push %rdi; call __cyg_profile_func_enter@PLT; mov (%rsp), %rdi
  call __cyg_profile_func_exit@PLT; pop %rdi; ret
.rept {}; one; .endr
.section .note.GNU-stack, "", @progbits
)",
                         kCount));
  write("main.c",
        format("extern void (*all[])(void);\n"
               "int main(void) {{ for (int i = 0; i < {0}; ++i) all[i](); all[{0} - 1](); }}",
               kCount));
  REQUIRE(shell("gcc main.c many.s -o many").wait_status == 0);
  succeed(kFunctions + Strings{"--set", "GeneralSettings.timeline.max_events=0"}, {"./many"});
  REQUIRE(ctl({"export", "out", "--format", "hltv", "-o", "many.hltv"}).wait_status == 0);
  for (const char* input : {"out", "many.hltv"}) {
    std::map<std::string, int> calls;
    for (const Event& event : read_events(*this / input)) {
      ++calls[event.name];
    }
    CHECK(calls.size() == kCount);
    CHECK(calls["f0"] == 1);
    CHECK(calls["f65999"] == 2);
  }
  REQUIRE(ctl({"export", "out", "--format", "csv", "-o", "many.csv"}).wait_status == 0);
  CHECK(lines_with(read_text(*this / "many.csv"), "f65999").size() == 2);
}

TEST_CASE_FIXTURE(Functions, "a deep recursion has the same time when its export is read back") {
  build("gcc -finstrument-functions");
  succeed({"--functions", "descend"}, {"./own", "1500"});
  for (const char* kind : {"json", "gaudi-csv"}) {
    REQUIRE(ctl({"export", "out", "--format", kind, "-o", "copy"}).wait_status == 0);
    const Json copy = ctl({"report", "copy", "--json", "--name", "descend"}).json();
    CHECK(copy["trust"]["unfinished_calls"].integer() == 0);
    CHECK(copy["functions"].items().at(0)["calls"].integer() == 1500);
    CHECK(copy["functions"].items().at(0)["total_ns"].number() ==
          doctest::Approx(function("descend")["total_ns"].number()).epsilon(0.01));
  }
}

}  // namespace shim::test
