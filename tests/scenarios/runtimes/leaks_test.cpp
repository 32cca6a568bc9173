// LeakChecker on the heap, and its report.
#include "support/leaks.hpp"

#include <gnu/libc-version.h>

#include <csignal>
#include <cstring>
#include <regex>
#include <utility>

namespace shim::test {
namespace {

const Strings kPlanted =
    sorted({"lost thrice: lost 3/300", "lost by calloc: lost 1/200", "lost by realloc: lost 1/3000",
            "lost aligned: lost 1/640", "lost and large: lost 1/5242880",
            "lost by strdup: lost 1/7", "lost by posix_memalign: lost 1/500",
            "a lost list: lost 1/32", "a lost list: indirectly_lost 3/96", "a lost ring: lost 1/32",
            "lost with its owner freed: lost 1/90", "lost on a dead stack: lost 1/333",
            "lost in a dead thread's variable: lost 1/444", "lost in a library: lost 1/77",
            "possibly lost: possibly_lost 1/600"});

// Bytes by the comment of the line and the state.
using Losses = std::map<std::string, int64_t>;

Strings lines_of(const Losses& losses) {
  Strings lines;
  for (const auto& [what, bytes] : losses) {
    lines.push_back(format("{} {}", what, bytes));
  }
  return lines;
}

Losses losses_in(const Json& leaks) {
  Losses losses;
  for (const Json& leak : leaks["findings"].items()) {
    losses[comment_in(leak["stack"]) + ": " + leak["state"].string()] += leak["bytes"].integer();
  }
  return losses;
}

Losses losses_by_valgrind(const Sandbox& box, const Strings& program) {
  const Outcome outcome =
      box.run(Strings{"valgrind", "-q", "--leak-check=full",
                      "--fullpath-after=", "--show-leak-kinds=definite,indirect,possible"} +
              program);
  REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
  const std::regex record(
      R"(== (?:[\d,]+ \()?([\d,]+) (?:direct.*\) )?bytes in .* are (definitely|indirectly|possibly))");
  const std::regex frame(R"(\((/.*):(\d+)\)$)");
  Losses losses;
  std::string state;
  std::string bytes;
  for (const std::string& line : split(outcome.err, '\n')) {
    std::smatch parts;
    if (std::regex_search(line, parts, record)) {
      state = parts[2] == "definitely" ? "lost" : parts.str(2) + "_lost";
      bytes = parts[1];
      std::erase(bytes, ',');
    } else if (!state.empty() && std::regex_search(line, parts, frame)) {
      if (const std::string comment = comment_at(parts[1], std::stol(parts[2])); !comment.empty()) {
        losses[format("{}: {}", comment, std::exchange(state, ""))] += std::stol(bytes);
      }
    }
  }
  return losses;
}

}  // namespace

TEST_CASE_FIXTURE(Leaks, "leaks: a pointer in one of many freed blocks keeps nothing alive") {
  write("nodes.c", R"(#include <stdlib.h>
struct node { struct node* next; long number; void* payload; };
static struct node* nodes[100];
int main(void) {
  for (int i = 0; i < 100; ++i) {
    nodes[i] = malloc(sizeof(struct node));
    nodes[i]->payload = malloc(200);
  }
  for (int i = 0; i < 100; ++i) free(nodes[i]), nodes[i] = 0;
})");
  REQUIRE(shell("cc nodes.c -o nodes").wait_status == 0);
  check({"./nodes"});
  CHECK(leaks()["count"] == Json(100));
}

TEST_CASE_FIXTURE(Leaks, "leaks: planted ones are found with their lines") {
  for (const char* program : {"leaks/leaky", "leaks/leaky_unoptimised"}) {
    CAPTURE(program);
    const std::string text = check({fixture(program), "planted"}).err;
    CHECK(findings() == kPlanted);
    CHECK_HAS(text, "leaks: 5.01 MiB lost in 18 blocks; 1 possibly lost\n");
    CHECK_HAS(text,
              "1. heap: 5.00 MiB lost in 1 block, from malloc\n     lose_plain_blocks  leaky.c:");
    CHECK_LACKS(text, "add HostProfiler");
  }
  const Json found = leaks();
  CHECK(found["count"] == Json(18));
  CHECK(found["warnings"].items().empty());
  REQUIRE(found["libraries"].items().size() == 2);
  CHECK(to_json(found["libraries"].items()[1]) ==
        R"({"name":"libleaky_module.so","count":1,"bytes":77})");
  CHECK(std::ranges::count(found["reachable"].items(), "reachable",
                           [](const Json& row) { return comment_in(row["stack"]); }) == 1);
}

TEST_CASE_FIXTURE(Leaks, "leaks: guard pages inside a mapping hide nothing") {
  for (const char* stack_bytes : {"32768", "8388608"}) {
    CAPTURE(stack_bytes);
    check(leaky({"guarded", stack_bytes}));
    CHECK(findings() == Strings{"lost in a dead thread's variable: lost 1/444",
                                "lost on a dead stack: lost 1/333"});
    CHECK(leaks()["warnings"].items().empty());
  }
}

TEST_CASE_FIXTURE(Leaks, "leaks: the copies of an unrolled loop's line are one finding") {
  check(leaky({"unrolled"}));
  CHECK(events("acquisition").size() == 5);
  CHECK(findings() == Strings{"lost after the loop: lost 1/10", "lost in each copy: lost 4/40"});
}

TEST_CASE_FIXTURE(Leaks, "leaks: new in its forms, containers and a cycle of shared pointers") {
  check({fixture("leaks/leaky_objects"), "leak"});
  CHECK(findings() == sorted({"lost array: lost 1/100", "lost aligned: lost 1/128",
                              "lost quietly: lost 1/8", "lost vector: lost 1/24",
                              "lost vector: indirectly_lost 1/700", "lost cycle: lost 1/32"}));
  CHECK(leaks()["findings"].items().at(0)["name"].string().ends_with("lose_objects()"));
}

TEST_CASE_FIXTURE(Leaks, "leaks: valgrind finds the same bytes at the same lines") {
  if (shell("command -v valgrind").exit_code() != 0) {
    skip("there is no valgrind");
    return;
  }
  // Valgrind's heap lies so low that some number or other points into a block of megabytes.
  for (const Strings& program :
       {leaky({"planted", "140000"}), Strings{fixture("leaks/leaky_objects"), "leak"}}) {
    check(program);
    const Losses ours = losses_in(leaks());
    CHECK(ours.size() > 5);
    CHECK(lines_of(ours) == lines_of(losses_by_valgrind(*this, program)));
  }
}

TEST_CASE_FIXTURE(Leaks, "leaks: clean programs have none") {
  for (const Strings& program :
       {leaky({"clean"}), Strings{fixture("leaks/leaky_unoptimised"), "clean"},
        Strings{fixture("leaks/leaky_objects")}, Strings{"/bin/true"}}) {
    CAPTURE(program[0]);
    const Outcome outcome = check(program);
    CHECK(outcome.out == run(program).out);
    CHECK_HAS(outcome.err, "leaks: none\n");
    CHECK(findings().empty());
    CHECK((kind("heap")["acquired"].integer() > 1000) == (program[0] != "/bin/true"));
  }
}

TEST_CASE_FIXTURE(Leaks, "leaks: threads that still run keep their blocks, and notice nothing") {
  check(leaky({"busy"}));
  CHECK(findings(GlobList({"heap"})) == Strings{"lost beside threads: lost 1/555"});
  check(leaky({"headless"}));
  CHECK(findings() == Strings{"lost after main: lost 1/556"});
}

TEST_CASE_FIXTURE(Leaks, "leaks: threads that come and go leave no state behind") {
  CHECK_HAS(check(leaky({"many_threads"})).err, "leaks: none\n");
  CHECK(kind("heap")["acquired"].integer() >= 300);
  CHECK(kind("heap")["reachable"].integer() < 10);
}

TEST_CASE_FIXTURE(Leaks, "leaks: a signal handler that jumps out of a hook leaves no lock held") {
  check(leaky({"jumping"}));
  CHECK(findings(GlobList({"heap"})).empty());
  CHECK(leaks()["warnings"].items().empty());
}

TEST_CASE_FIXTURE(Leaks, "leaks: threads that cannot be stopped leave the heap undetermined") {
  // A thread has one tracer at most.
  const Outcome outcome =
      check(Strings{"ltrace", "-f", "-e", "none", "-o", "/dev/null"} + leaky({"busy"}));
  CHECK_HAS(outcome.err, "could not stop its threads");
  CHECK(contains(findings(), "lost beside threads: undetermined 1/555"));
}

TEST_CASE_FIXTURE(Leaks, "leaks: a second free is reported, whether or not glibc aborts") {
  for (const char* fillers : {"0", "7"}) {
    CAPTURE(fillers);
    const Strings program = leaky({"twice", fillers});
    const int status = profile({"-t", "leaks"}, program).wait_status;
    // An older glibc notices more with its fast bins off, as LeakChecker has them there.
    if (strverscmp(gnu_get_libc_version(), "2.32") >= 0) {
      CHECK((status == 0) == (run(program).wait_status == 0));
    }
    const Json first = leaks()["findings"].items().at(0);
    CHECK(first["state"] == Json("released_twice"));
    CHECK(comment_in(first["stack"]) == "freed twice");
    CHECK(comment_in(first["acquiring_stack"]) == "allocated once");
  }
}

TEST_CASE_FIXTURE(Leaks, "leaks: SIGKILL loses nothing, and what was held is undetermined") {
  const Outcome outcome = profile({"-t", "leaks"}, leaky({"killed"}));
  CHECK(outcome.signal() == SIGKILL);
  CHECK_HAS(outcome.err, "so what it held is undetermined\n\nleaks: none found; 1 undetermined\n");
  CHECK(findings() == Strings{"held when killed: undetermined 1/123"});
  CHECK(kind("heap")["peak_bytes"] == Json(1 << 20));
  write("rules.json", R"({"rules": [{"metric": "leaks.count", "max": 0}]})");
  const Outcome checked = ctl({"check", "out", "rules.json"});
  CHECK(checked.exit_code() == 1);
  CHECK_HAS(checked.err, "was killed");
}

TEST_CASE_FIXTURE(Leaks, "leaks: children report their own blocks, at exit and _exit") {
  check(leaky({"forks"}));
  CHECK(findings() == Strings{"lost by the children: lost 2/44", "lost by the parent: lost 1/11"});
  CHECK(leaks()["warnings"].items().empty());
  CHECK(leaks()["findings"].items().at(0)["processes"] == Json(2));
}

TEST_CASE_FIXTURE(Leaks, "leaks: a block that another plugin frees is not lost") {
  check(leaky({"gives_away"}));
  CHECK(findings() == Strings{"given to a plugin: lost 1/50"});
  const Strings chain{"-p", "LeakChecker," + fixture("leaks/libfreer.so")};
  CHECK_HAS(succeed(chain, leaky({"gives_away"})).err, "leaks: none\n");
}

TEST_CASE_FIXTURE(Leaks, "leaks: the peak has its holders and a counter track") {
  check(leaky({"peak"}));
  CHECK(kind("heap")["peak_bytes"] == Json(9 << 20));
  const Json holders = leaks()["at_peak"];
  REQUIRE(holders.items().size() == 2);
  CHECK(comment_in(holders.items()[0]["stack"]) == "large at the peak");
  CHECK(holders.items()[1]["bytes"] == Json(1 << 20));
  const std::vector<Event> levels = events("heap bytes");
  REQUIRE(levels.size() >= 4);
  CHECK(std::ranges::max(levels, {}, &Event::value).value == 9 << 20);
  CHECK(std::ranges::is_sorted(levels, {}, &Event::start_ns));
  CHECK(levels.back().value == 0);
  CHECK(events("acquisition").size() == 2);

  profile({"-t", "leaks"}, leaky({"killed_beside_thread"}));
  CHECK(kind("heap")["peak_bytes"] == Json(12000));
  const Json last = leaks()["at_peak"].items().at(1);
  CHECK(comment_in(last["stack"]) == "held by a thread that has ended");
  CHECK(last["bytes"] == Json(5000));
}

TEST_CASE_FIXTURE(Leaks, "leaks: the allocator adapter is on for those who ask") {
  succeed({"-p", "LeakChecker,HostProfiler"}, leaky({"planted"}));
  CHECK(findings() == kPlanted);
  CHECK(calls("malloc") == 0);
  succeed({"-p", "LeakChecker,HostProfiler", "--set", "HostProfiler.apis=allocator"},
          leaky({"peak"}));
  CHECK(calls("malloc") == 3);
  succeed({"--api", "allocator"}, leaky({"peak"}));
  CHECK(function("free")["calls"] == Json(3));
  CHECK(!report().has("leaks"));
  const Strings chain{"chain", "--json", "-p", "LeakChecker"};
  CHECK(contains(ctl(chain).json()["apis"].strings(), "allocator"));
  CHECK(!contains(ctl(chain + Strings{"--set", "LeakChecker.heap=false"}).json()["apis"].strings(),
                  "allocator"));
}

TEST_CASE_FIXTURE(Leaks, "leaks: the capture hides none, even if its folder is behind a link") {
  std::filesystem::create_directory(*this / "elsewhere");
  std::filesystem::create_directory_symlink("elsewhere", *this / "out");
  succeed({"-p", "LeakChecker,HostProfiler"}, leaky({"after_calls", "300000"}));
  CHECK(findings() == Strings{"lost beside the capture: lost 1/16777216"});
}

TEST_CASE_FIXTURE(Leaks, "leaks: with no launcher, and with another allocator") {
  // With one layout of memory in four, the end of the loader's name for the module looks like a
  // pointer into the large block. Other stale words do so in about one of 200.
  size_t exact_runs = 0;
  for (int layout = 0; layout < 12; ++layout) {
    const Outcome alone =
        run(leaky({"planted"}),
            {"HABANA_PROFILE=leaks", "LD_PRELOAD=" + built("lib/libshim.so").string()});
    exact_runs += lines_with(alone.err, "lost in 18 blocks").size();
  }
  CHECK(exact_runs >= 11);
  CHECK_HAS(check(leaky({"peak"}), {}, {"LD_PRELOAD=libc_malloc_debug.so.0"}).err,
            "has a malloc other than glibc's");
}

TEST_CASE_FIXTURE(Leaks, "leaks: suppressions come from the scheme and from a file") {
  write("known.txt",
        "\xEF\xBB\xBF# Ours\r\n\r\n  function : lose_plain_*  # for "
        "now\r\nleak:^lose_in\rfile:x.c");
  const Outcome outcome =
      check(leaky({"planted"}), {"--set", "LeakChecker.suppress.from=known.txt", "--set",
                                 "LeakChecker.suppress.libraries=libleaky_module.so"});
  CHECK_HAS(outcome.err, "leaks: 250 B lost in 6 blocks; 1 possibly lost; 12 suppressed\n");
  Strings tally;
  const Json found = leaks();
  for (const Json& rule : found["suppressions"].items()) {
    tally.push_back(format("{} {}", rule["name"].string(), rule["count"].integer()));
  }
  CHECK(tally == Strings{"library:libleaky_module.so 1", "function:lose_plain_* 9",
                         "leak:^lose_in 2", "file:x.c 0"});
  CHECK_HAS(ctl({"report", "out", "--set", "TraceAnalyzer.leaks.suppress.files=leaks/leaky.c"}).out,
            "leaks: none; 19 suppressed\n");

  write("known.txt", "function:lose_plain_blocks\nfun:main\n");
  CHECK_HAS(ctl({"report", "out"}).out, "known.txt:2: expected 'function:'");
  CHECK(leaks()["suppressed"] == Json(10));
  write("known.txt", std::string(2 << 20, '#'));
  CHECK_HAS(ctl({"report", "out"}).out, "larger than the limit of 1 MiB");
  std::filesystem::remove(*this / "known.txt");
  CHECK_HAS(ctl({"report", "out"}).out, "known.txt: No such file or directory");
}

TEST_CASE_FIXTURE(Leaks, "leaks: check fails on a leak, and on a run that did not look") {
  const Strings command{"check", "out", source("examples/checks/leaks.rules.json")};
  check(leaky({"clean"}));
  CHECK(ctl(command).exit_code() == 0);
  check(leaky({"planted"}));
  CHECK(ctl(command).exit_code() == 1);
  CHECK_HAS(ctl(command).out, "leaks.count: 18 count");
  CHECK(ctl(command + Strings{"--from", "1h"}).exit_code() == 1);
  succeed({}, leaky({"clean"}));
  CHECK(ctl(command).exit_code() == 1);
}

}  // namespace shim::test
