// A stub changes nothing about a call, however that passes its values or ends.
#include "scenarios/libraries/headerless.hpp"

namespace shim::test {
namespace {

struct AnySignature : Headerless {
  // Once by the dispatcher's short way, and once with hooks that use vector registers.
  template <class Check>
  void play(const std::string& name, Check check) {
    for (const char* chain : {"HostProfiler", "CallLogger,HostProfiler"}) {
      INFO(std::string(chain));
      record_unchanged({"--library", "libodd.so.1", "-p", chain}, scene(name));
      check(counts("libodd"));
    }
  }

  int deepest(const std::string& name) const {
    uint32_t depth = 0;
    for (const Event& event : events(name)) {
      depth = std::max(depth, event.depth);
    }
    return static_cast<int>(depth);
  }
};

struct OtherUnwinder : AnySignature {
  void check_throwing_with(const std::string& unwinder) {
    INFO(unwinder);
    write("own.cpp", R"(extern "C" int odd_call(int (*)(int), int), odd_leaf(int);
int main() {
  try { return odd_call([](int value) -> int { throw value; }, -1); }
  catch (int value) { return odd_leaf(value); }
})");
    REQUIRE(shell(format("g++ -O2 own.cpp -Wl,--no-as-needed {0} {1}/libodd.so.1 -Wl,-rpath,{1}",
                         unwinder, fixture("headerless")))
                .wait_status == 0);
    record({"--library", "libodd"}, {"./a.out"});
    CHECK(unfinished() == 1);
    CHECK(deepest("odd_leaf") == 0);
  }
};

}  // namespace

TEST_CASE_FIXTURE(AnySignature, "a stub passes on every kind of value, and tail calls") {
  play("values", [this](auto found) {
    for (const char* name : {"odd_reverse", "odd_sum", "odd_scale", "odd_turn", "odd_square",
                             "odd_static_chain", "odd_set_errno", "odd_tail", "odd_leaf"}) {
      CHECK_MESSAGE(found[name] == 200, name);
    }
    CHECK(found["odd_add_256"] == (__builtin_cpu_supports("avx") ? 200 : 0));
    CHECK(deepest("odd_leaf") == 1);
    CHECK(unfinished() == 0);
  });
}

TEST_CASE_FIXTURE(AnySignature, "a stub keeps each part of each of the widest vectors") {
  const std::string declarations =
      R"(typedef long V __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
V sum(V a, V b, V c, V d, V e, V f, V g, V h))";
  write("wide.c", declarations + "{ return a + b + c + d + e + f + g + h; }");
  write("main.c", declarations + R"(;
int main(void) {
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(long); ++lane) {
    for (int which = 0; which < 8; ++which) {
      V all[8] = {0};
      all[which][lane] = 7;
      if (sum(all[0], all[1], all[2], all[3], all[4], all[5], all[6], all[7])[lane] != 7) return 1;
    }
  }
})");
  REQUIRE(shell("gcc -O1 -march=native -shared -fPIC wide.c -o libwide.so && "
                "gcc -O1 -march=native main.c -L. -lwide -Wl,-rpath,$PWD")
              .wait_status == 0);
  // So that the hooks run those of libc's functions that clear the upper parts.
  const Outcome outcome = ctl({"run", "--library", "libwide", "-p", "CallLogger", "./a.out"},
                              {"GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512VL,-AVX512F"});
  CHECK(outcome.wait_status == 0);
  CHECK_HAS(outcome.err, "sum(...)");
}

TEST_CASE_FIXTURE(AnySignature, "an exception ends the calls of stubs as unfinished") {
  play("exceptions", [this](auto found) {
    CHECK(found["odd_call"] == 200);
    CHECK(unfinished() == 200);
    CHECK(deepest("odd_leaf") == 0);
  });
}

TEST_CASE_FIXTURE(AnySignature, "longjmp and cancellation end the calls of stubs as unfinished") {
  play("jumps", [this](auto found) {
    CHECK(found["odd_call"] == 100);
    CHECK(unfinished() == 100);
    CHECK(deepest("odd_leaf") == 0);
  });
  play("cancellation", [this](auto found) {
    CHECK(found["odd_leaf"] == 1);
    CHECK(unfinished() >= 1);
    CHECK(deepest("odd_leaf") == 0);
  });
}

TEST_CASE_FIXTURE(AnySignature, "a stub's call may go on in another fiber, thread or process") {
  play("fibers", [](auto found) { CHECK(found["odd_call"] == 200); });
  play("contexts", [this](auto found) {
    CHECK(found["odd_call"] == 1);
    CHECK(unfinished() == 0);
  });
  play("children", [](auto found) {
    CHECK(found["odd_call"] == 2);
    CHECK(found["odd_leaf"] == 1);  // the child of vfork is not recorded
  });
}

TEST_CASE_FIXTURE(AnySignature, "a signal handler may call and unwind at any point of a stub") {
  const Outcome outcome = record({"--library", "libodd.so.1"}, scene("signals"));
  CHECK(counts("libodd")["odd_leaf"] + made["trust"]["lost_events"].integer() ==
        std::stoll(outcome.out));
}

TEST_CASE_FIXTURE(AnySignature, "stacks go on past a stub, for Shim and for gdb") {
  record({"--library", "libodd.so.1", "-t", "leaks"}, scene("stack"));
  CHECK_HAS(to_json(made["leaks"]), "leak_within");
  CHECK_HAS(to_json(made["leaks"]), "around_the_library");
  CHECK_LACKS(to_json(made["leaks"]), "shim_");

  const Outcome outcome = ctl(Strings{"run", "-o", "out", "--library", "libodd.so.1", "--under",
                                      "gdb -batch -ex 'break leak_within' -ex run -ex bt", "--"} +
                              scene("stack"));
  CHECK_HAS(outcome.out, "shim_intercepted_call");
  CHECK_HAS(outcome.out, "in around_the_library");
}

TEST_CASE_FIXTURE(OtherUnwinder, "an exception passes a stub with a static libgcc") {
  check_throwing_with("-static-libgcc -static-libstdc++");
}

TEST_CASE_FIXTURE(OtherUnwinder, "an exception passes a stub with libunwind") {
  check_throwing_with("-l:libunwind.so.8");
}

TEST_CASE_FIXTURE(OtherUnwinder, "an exception passes a stub with LLVM's unwinder") {
  check_throwing_with("-l:libunwind.so.1 -l:libc++abi.so.1");
}

}  // namespace shim::test
