// The example importer and exporter.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct ExampleFormats : Profile {
  Outcome with_examples(const std::string& script) const {
    return shell(script, {"HABANA_PLUGINS_LIB_PATH=" + built("examples/plugins").string()});
  }
};

// Each frame's self time, read as the viewer does. It fails unless the frames nest in time.
std::map<std::string, int64_t> self_times_in(const Json& document) {
  std::map<std::string, int64_t> times;
  const auto add = [&](const Json& frame, int64_t time) {
    times[document["shared"]["frames"]
              .items()
              .at(static_cast<size_t>(frame.integer()))["name"]
              .string()] += time;
  };
  for (const Json& profile : document["profiles"].items()) {
    std::vector<Json> open;
    int64_t now = profile["startValue"].integer();
    for (const Json& event : profile["events"].items()) {
      REQUIRE(event["at"].integer() >= now);
      if (!open.empty()) {
        add(open.back(), event["at"].integer() - now);
      }
      now = event["at"].integer();
      if (event["type"].string() == "O") {
        open.push_back(event["frame"]);
      } else {
        REQUIRE((!open.empty() && open.back() == event["frame"]));
        open.pop_back();
      }
    }
    REQUIRE(open.empty());
    for (size_t index = 0; index < profile["samples"].items().size(); ++index) {
      add(profile["samples"].items()[index].items().back(),
          profile["weights"].items().at(index).integer());
    }
  }
  return times;
}

}  // namespace

TEST_CASE_FIXTURE(ExampleFormats, "an strace log has the calls and errors that strace counts") {
  const Outcome outcome = with_examples(R"(
    strace -C -U name,calls,errors -f -ttt -T -y -o all sh -c 'cat /etc/passwd absent | wc -c; exit 3' >&2 || true
    grep '^[0-9]' all > log; grep '^[a-z]' all | grep -v '^syscall\|^total' > counts
    shim_ctl report log --json --all)");
  const Json report = outcome.json();
  Strings counted;
  for (const Json& row : report["functions"].items()) {
    const int64_t errors = row["errors"].integer();
    counted.push_back(format("{} {}{}", row["name"].string(), row["calls"].integer(),
                             errors != 0 ? format(" {}", errors) : ""));
  }
  Strings expected = split(shell("tr -s ' ' < counts").out, '\n');
  std::ranges::sort(counted);
  std::ranges::sort(expected);
  REQUIRE(expected.size() > 10);
  CHECK(counted == expected);
  CHECK(report["trust"]["exit"]["status"] == Json(3));
  CHECK(report["trust"]["warnings"].strings() == Strings{});
}

TEST_CASE_FIXTURE(ExampleFormats, "an strace log's threads, halves and flaws are understood") {
  write("log", R"log(10 1700000000.000000 execve("/bin/a", ["a"], 0x1 /* 1 var */) = 0 <0.000010>
10 1700000000.000100 clone3({flags=CLONE_VM|CLONE_THREAD} <unfinished ...>
11 1700000000.000110 write(1</x) = y>, ") = 9 \"", 7 <unfinished ...>
10 1700000000.000120 <... clone3 resumed>, 88) = 11 <0.000020>
11 1700000000.000130 <... write resumed>) = 7 <0.000015>
10 1700000000.000200 read(0<TCP:[a->b]>,  <unfinished ...>
11 1700000000.000300 --- SIGSEGV {si_signo=SIGSEGV} ---
10 1700000000.000400 <... read resumed> <unfinished ...>) = ?
10 1700000000.000500 +++ killed by SIGSEGV (core dumped) +++
11 1700000000.0005)log");
  const Outcome outcome = with_examples(
      "shim_ctl export log --format csv -o - | cut -d, -f1,3,7,8,14,15,18-20 | tail -n+2");
  CHECK(split(outcome.out, '\n') ==
        Strings{"call,execve,10,10,0,10000,0,,", "call,clone3,10,10,100000,20000,0,,",
                "call,read,10,10,200000,300000,1,,TCP:[a->b]",
                "call,write,10,11,110000,15000,0,7,/x) = y", "instant,SIGSEGV,10,11,300000,0,0,,"});
  CHECK_HAS(outcome.err, "log: its last line is cut short");
  CHECK_HAS(with_examples("shim_ctl export log --format csv -o - --set Strace.arguments=true").out,
            "CLONE_THREAD}, 88");
  CHECK_HAS(with_examples("strace -ttt -o log true; shim_ctl report log").err,
            "log:1: the plugin Strace cannot read it: the call has no duration; record with");
}

TEST_CASE_FIXTURE(ExampleFormats, "speedscope's profiles have the report's self times") {
  for (const char* flags : {"", "-t totals"}) {
    const Outcome outcome =
        with_examples(format("shim_ctl run {} -o out -- sort /etc/passwd >&2; shim_ctl export out "
                             "--format speedscope -o -",
                             flags));
    std::map<std::string, int64_t> times = self_times_in(outcome.json());
    const Json functions = report()["functions"];
    REQUIRE(functions.items().size() > 3);
    for (const Json& row : functions.items()) {
      CHECK(times[row["name"].string()] == row["self_ns"].integer());
    }
  }
}

}  // namespace shim::test
