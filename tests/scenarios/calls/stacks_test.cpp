// Call stacks: how they are unwound in the program, and named afterwards.
#include <shim/samples.h>

#include <algorithm>

#include "capture/symbols/symbolizer.hpp"
#include "formats/input.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

const Strings kWholeStacks{"--set", "HostProfiler.call_sites=128", "--set",
                           "HostProfiler.functions=access"};
const std::string kLeaf = "shapes::inlined(int) leaf ";

// Each as its functions, innermost first.
Strings stacks_in(const Path& input) {
  Strings stacks;
  open_input(input).for_each([&](const shim_event& event) {
    std::string& names = stacks.emplace_back();
    for (const shim_frame* frame = event.stack; frame != nullptr; frame = frame->caller) {
      names += format("{} ", frame->function);
    }
    return true;
  });
  return stacks;
}

size_t line_with(const std::string& comment) {
  const std::string text = read_text(source("tests/fixtures/stacks.cpp"));
  return 1 + static_cast<size_t>(std::ranges::count(text.substr(0, text.find(comment)), '\n'));
}

class Stacks : public Profile {
 public:
  Strings stacks_of(const Strings& program) {
    succeed(kWholeStacks, program);
    return stacks_in(*this / "out");
  }

  std::string stack_of(const std::string& kind) {
    const Strings stacks = stacks_of({fixture("stacks"), kind});
    REQUIRE(stacks.size() == 1);
    return stacks.front();
  }

  void compile(const std::string& command) const {
    const Outcome outcome = shell(command);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Stacks, "a stack has the program's functions and lines, and none of Shim's") {
  const std::string stack = stack_of("plain");
  CHECK(stack.starts_with(kLeaf + "plain main "));
  CHECK(stack.ends_with(" _start "));
  CHECK_HAS(events("access").at(0).attributes["stack"].string(),
            format("shapes::inlined(int) (stacks.cpp:{}) < leaf (stacks.cpp:{}) < plain",
                   line_with("// the call"), line_with("// the inlined call")));
}

TEST_CASE_FIXTURE(Stacks, "stacks lead through every kind of frame") {
  CHECK(stack_of("realigned").starts_with(kLeaf + "plain variable realigned main "));
  CHECK(stack_of("generated").starts_with(kLeaf + "(generated code) generated main "));
  CHECK(stack_of("thread").starts_with(kLeaf + "plain "));
  CHECK(stack_of("coroutine").starts_with(kLeaf + "plain "));
  const std::string signalled = stack_of("signalled");
  CHECK(signalled.starts_with(kLeaf + "handler "));
  CHECK_HAS(signalled, " raise signalled main ");
}

// As between those of RHEL 8's loader, where 2 MiB are free.
TEST_CASE_FIXTURE(Stacks, "what lies between a program's segments is not taken for the program") {
  write("between.c", R"(#include <unistd.h>
int between(void) { return access(".", F_OK) + 1; })");
  write("program.c", R"(#include <string.h>
#include <sys/mman.h>
int between(void);
int above(void) { return between() + 1; }
int main(void) {
  void* page = mmap((void*)0xB00000, 8, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, "\x55\x48\x89\xE5\xFF\xD7\x5D\xC3", 8);
  ((void (*)(int (*)(void)))page)(above);
  return page != (void*)0xB00000;
})");
  compile(
      "cc -shared -fPIC -Wl,-Ttext-segment=0xA00000 between.c -o libbetween.so && "
      "cc -no-pie -Wl,-z,separate-code,-z,max-page-size=0x400000 program.c ./libbetween.so "
      "-o program");
  const Strings stacks = stacks_of({"./program"});
  REQUIRE(stacks.size() == 1);
  CHECK_MESSAGE(stacks[0].starts_with("between above (generated code) main "), stacks[0]);
}

TEST_CASE_FIXTURE(Stacks, "a stack ends at wrong unwind tables, and at the limit") {
  CHECK(stack_of("misdescribed") == kLeaf + "misdescribed ");
  CHECK(split(stack_of("deep"), ' ').size() == 1 + 128);
}

TEST_CASE_FIXTURE(Stacks, "a forked child's stacks are named like its parent's") {
  const Strings stacks = stacks_of({fixture("stacks"), "forked"});
  REQUIRE(stacks.size() == 2);
  CHECK(stacks[0].starts_with(kLeaf + "plain forked main "));
  CHECK(stacks[1] == stacks[0]);
}

TEST_CASE_FIXTURE(Stacks, "a library in the place of an unloaded one has its own frames") {
  write("entry.c",
        "static __attribute__((noinline)) void NAME(void (*leaf)(void)) {\n"
        "  volatile char room[ROOM]; leaf(); room[0] = 0; }\n"
        "void entry(void (*leaf)(void)) { NAME(leaf); }\n");
  compile(
      "cc -O2 -shared -DNAME=first -DROOM=200 entry.c -o a.so && "
      "cc -O2 -shared -DNAME=second -DROOM=400 entry.c -o b.so && strip b.so -o stripped.so");
  const Strings stacks =
      stacks_of({fixture("stacks"), "reloaded", "./a.so", "./b.so", "./stripped.so"});
  REQUIRE(stacks.size() == 3);
  CHECK(stacks[0].starts_with(kLeaf + "first reloaded main "));
  CHECK(stacks[1].starts_with(kLeaf + "second reloaded main "));
  CHECK(stacks[2].starts_with(kLeaf + "stripped.so+0x"));
  CHECK_HAS(stacks[2], " reloaded main ");

  compile("cc -O2 -shared -nostartfiles -DNAME=quiet -DROOM=600 entry.c -o quiet.so");
  const Strings unannounced =
      stacks_of({fixture("stacks"), "reloaded", "./a.so", "./quiet.so", "./quiet.so"});
  REQUIRE(unannounced.size() == 3);
  CHECK(unannounced[1].starts_with(kLeaf + "quiet "));
  CHECK(unannounced[2].starts_with(kLeaf + "quiet reloaded main "));
}

TEST_CASE_FIXTURE(Stacks, "lines are found in Clang's and in separate debug information") {
  write("main.c",
        "#include <unistd.h>\n"
        "static inline int ask(void) { return access(\"/\", F_OK) + 1; }\n"
        "int main(void) { return ask() != 1; }\n");
  for (const std::string command :
       {"clang -O2 -g main.c -o main", "cc -O2 -gdwarf-4 -no-pie main.c -o main",
        "cc -O2 -g main.c -o main && objcopy --only-keep-debug main main.debug && "
        "objcopy --strip-all --add-gnu-debuglink=main.debug main"}) {
    CAPTURE(command);
    compile(command);
    succeed(kWholeStacks, {"./main"});
    CHECK_HAS(events("access").at(0).attributes["stack"].string(),
              "ask (main.c:2) < main (main.c:3)");
  }
}

TEST_CASE_FIXTURE(Stacks, "a run keeps its names when the program changes, also in an archive") {
  std::filesystem::copy(fixture("stacks"), *this / "program");
  const Strings stacks = stacks_of({"./program", "plain"});
  std::filesystem::copy(fixture("calls"), *this / "program",
                        std::filesystem::copy_options::overwrite_existing);
  CHECK(stacks_in(*this / "out") == stacks);
  CHECK(warnings().empty());
  REQUIRE(ctl({"export", "out", "--format", "hltv", "-o", "whole.hltv"}).exit_code() == 0);
  REQUIRE(ctl({"export", "out", "--format", "hltv", "--name", "access", "-o", "part.hltv"})
              .exit_code() == 0);
  CHECK(stacks_in(*this / "whole.hltv") == stacks);
  CHECK(stacks_in(*this / "part.hltv") == stacks);

  write(run_directory() / "symbols.json", "{");
  CHECK(stacks_in(*this / "out").at(0).starts_with("program+0x"));
  CHECK_HAS(warnings(), "symbols.json:1:");
  CHECK_HAS(warnings(), "program has changed or is gone");
}

TEST_CASE_FIXTURE(Stacks, "the stubs that call into a library are named as objdump names them") {
  write("main.c",
        "#include <stdio.h>\n#include <stdlib.h>\n"
        "int main(int count, char** words) { return puts(getenv(*words)) + atexit(abort); }\n");
  for (const char* flags : {"", "-s -fno-pie -no-pie", "-fcf-protection -Wl,-z,ibtplt"}) {
    CAPTURE(flags);
    compile(format("cc main.c -o program {}", flags));
    const Path program = *this / "program";
    const Module module{{sizeof(shim_module), 0, program.c_str(), true}, {}};
    RunFacts facts;
    const auto symbolizer = symbols::open_symbolizer({*this / "", {}, {}, {}}, facts);
    const Strings stubs =
        split(shell(R"(objdump -d program | sed -n 's/^\([0-9a-f]*\) <\(.*@plt\)>:$/\1 \2/p')").out,
              '\n');
    CHECK(stubs.size() >= 2);
    for (const std::string& stub : stubs) {
      const Strings words = split(stub, ' ');
      const uint64_t start = std::stoull(words.at(0), nullptr, 16);
      CHECK(symbolizer->resolve(module, start).back().function == words.at(1));
      CHECK(symbolizer->resolve(module, start + 7).back().function == words.at(1));
    }
  }
}

TEST_CASE_FIXTURE(Stacks, "the summary names the lines that made the calls") {
  const Outcome outcome =
      succeed({"--set", "HostProfiler.call_sites=1"}, {fixture("stacks"), "forked"});
  const size_t line = line_with("// the call");
  CHECK_HAS(outcome.err, format("stacks.cpp:{}", line));
  const Json site = report()["call_sites"].items().at(0);
  CHECK(site["name"] == "access");
  CHECK(site["caller"] == "shapes::inlined(int)");
  CHECK(site["file"].string().ends_with("/tests/fixtures/stacks.cpp"));
  CHECK(site["line"].integer() == line);
  CHECK(site["calls"].integer() == 2);

  CHECK_HAS(succeed({"--set", "HostProfiler.call_sites=1", "--set", "HostProfiler.mode=totals"},
                    {fixture("stacks"), "plain"})
                .err,
            R"(HostProfiler.call_sites: has no effect: it applies only while mode is "trace")");
}

TEST_CASE("system code is told from a program's own, also where that is built in /usr/src") {
  const auto is_system = [](const char* module_path, const char* file) {
    const shim_module module{sizeof module, 0, module_path, true};
    const shim_frame frame{sizeof frame, 0, nullptr, "f", file, 1, false, &module, 0, 0};
    return shim_is_system_frame(&frame);
  };
  CHECK(is_system("/lib/x86_64-linux-gnu/libc.so.6", ""));
  CHECK(is_system("/opt/app", "/usr/include/c++/12/bits/vector.tcc"));
  CHECK(is_system("/opt/app", "/usr/local/cuda/include/cuda_runtime.h"));
  CHECK_FALSE(is_system("/usr/src/app/app", "/usr/src/app/include/solver.h"));
  CHECK_FALSE(is_system("/library/app", "/library/app.c"));
}

}  // namespace shim::test
