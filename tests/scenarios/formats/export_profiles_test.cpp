// Folded stacks and TAU profiles.
#include "support/scripted_ranks.hpp"
#include "support/scripted_trace.hpp"

namespace shim::test {
namespace {

// Without the line of metadata.
std::string rows_of(const Path& path) {
  std::string text = read_text(path);
  const size_t second = text.find('\n') + 1;
  return text.erase(second, text.find('\n', second) + 1 - second);
}

}  // namespace

TEST_CASE_FIXTURE(ScriptedTrace, "folded stacks have each path's self time") {
  add_sampler();
  CHECK(write_as("folded", "a.txt") == 9);
  CHECK(read_text(*this / "a.txt") == R"(app (north, pid 100);main (tid 100);outer 501
app (north, pid 100);main (tid 100);outer;write 200
app (north, pid 100);main (tid 100);outer;outer 200
app (north, pid 100);main (tid 100);outer;outer;write 100
app (north, pid 100);main (tid 100);a"b\x3b\ => <c>')\x3b DROP TABLE event\x3b\x0a�_7 999
app (north, pid 100);worker (tid 101);poll 700
app (north, pid 100);accel0 (Gaudi2, simulated);TPC_0;relu [simulated] 400
app (north, pid 100);accel0 (Gaudi2, simulated);TPC_0;gemm [simulated] 400
app (south, pid 100);main (tid 100);write 50
)");
}

TEST_CASE_FIXTURE(Sandbox, "folded stacks leave out the spans that sum up calls") {
  write("a.json", R"([{"ph": "X", "name": "Frontend", "pid": 1, "tid": 1, "ts": 0, "dur": 2},
      {"ph": "b", "name": "job", "cat": "c", "id": 1, "pid": 1, "tid": 1, "ts": 0},
      {"ph": "e", "name": "job", "cat": "c", "id": 1, "pid": 1, "tid": 1, "ts": 2}])");
  const Strings lines = split(ctl({"export", "a.json", "--format", "folded", "-o", "-"}).out, '\n');
  REQUIRE(lines.size() == 1);
  CHECK(lines.front().ends_with(";Frontend 2000"));
}

TEST_CASE_FIXTURE(Profile, "folded stacks sum to the report's self time, with totals too") {
  for (const char* mode : {"HostProfiler.mode=trace", "HostProfiler.mode=totals"}) {
    succeed({"--set", mode}, {fixture("calls"), "nest", "20"});
    int64_t expected_ns = 0;
    for (const Json all = report(); const Json& row : all["functions"].items()) {
      expected_ns += row["self_ns"].integer();
    }
    int64_t sum_ns = 0;
    for (const std::string& line :
         split(ctl({"export", "out", "--format", "folded", "-o", "-"}).out, '\n')) {
      sum_ns += std::stoll(line.substr(line.rfind(' ')));
    }
    CHECK(sum_ns > 0);
    CHECK(sum_ns == expected_ns);
  }
}

TEST_CASE_FIXTURE(ScriptedTrace, "a TAU profile has flat rows, call paths and user events") {
  add_sampler();
  CHECK(write_as("tau", "tau") == 13);
  CHECK(output_of("ls -A tau | xargs") ==
        "profile.0.0.0 profile.0.0.1 profile.0.0.2 profile.0.0.3 profile.1.0.0\n");
  const std::string odd = "a'b;\\ -> <c>'); DROP TABLE event;\\x0a\uFFFD 7";
  CHECK(split(rows_of(*this / "tau/profile.0.0.0"), '\n') ==
        Strings{
            "9 templated_functions_MULTI_TIME",
            R"(".TAU application" 1 2 0 2 0 GROUP="TAU_DEFAULT")",
            R"("outer" 2 3 0.701 1.001 0 GROUP="POSIX")",
            R"(".TAU application => outer" 1 2 0.501 1.001 0 GROUP="TAU_CALLPATH|POSIX")",
            R"("write" 2 0 0.3 0.3 0 GROUP="POSIX")",
            R"(".TAU application => outer => write" 1 0 0.2 0.2 0 GROUP="TAU_CALLPATH|POSIX")",
            R"(".TAU application => outer => outer" 1 1 0.2 0.3 0 GROUP="TAU_CALLPATH|POSIX")",
            (R"(".TAU application => outer => outer => write" 1 0 0.1 0.1 0 )"
             R"(GROUP="TAU_CALLPATH|POSIX")"),
            format(R"("{}" 1 0 0.999 0.999 0 GROUP="POSIX")", odd),
            format(R"(".TAU application => {}" 1 0 0.999 0.999 0 GROUP="TAU_CALLPATH|POSIX")", odd),
            "0 aggregates", "3 userevents", "# eventname numevents max min mean sumsqr",
            R"("Bytes in write" 2 30 10 20 1000)", R"("heap" 2 2.5 0.5 1.5 6.5)",
            R"("mark" 1 1 1 1 1)"});
  CHECK_HAS(rows_of(*this / "tau/profile.0.0.1"), "\"poll\" 8 0 0.7 0.7 0 GROUP=\"PLUGIN\" \n");
  CHECK_HAS(rows_of(*this / "tau/profile.0.0.2"), "\"gemm [simulated]\" 1 0 0.4 0.4 0");
  CHECK(rows_of(*this / "tau/profile.1.0.0").ends_with("\n0 aggregates\n"));
}

TEST_CASE_FIXTURE(ScriptedTrace, "TAU's nodes are the ranks in order, with no number missing") {
  process("launcher", 50);
  call("wait", 0, 10, {});
  process("south", 100, 2, 3);
  thread(100, kOddName);
  call("MPI_Recv", 0, 10, {.messages = {ScriptedRanks::received(1, 0, 16)}});
  process("north", 100, 0, 3);
  call("MPI_Send", 0, 10, {.messages = {ScriptedRanks::sent(1, 2, 16)}});
  write_as("tau", "tau");
  write("metadata.py", R"(
import glob, xml.etree.ElementTree as xml
for path in sorted(glob.glob("tau/*")):
    line = open(path, encoding="utf-8").read().split("\n")[1]
    found = {a[0].text: a[1].text for a in xml.fromstring(line[line.index("<metadata>"):])}
    print(path, found["Hostname"], found.get("rank"), found["track"][:12]))");
  CHECK(output_of("/usr/bin/python3 metadata.py") ==
        "tau/profile.0.0.0 north 0 main (tid 10\ntau/profile.1.0.0 south 2 a\"b;\\ => <c>\n"
        "tau/profile.2.0.0 launcher None main (tid 50\n");
  CHECK_HAS(rows_of(*this / "tau/profile.0.0.0"),
            "\"Message size sent to all nodes\" 1 16 16 16 256");
  CHECK_HAS(rows_of(*this / "tau/profile.1.0.0"), "\"Message size received from all nodes\" 1 16");
  CHECK_LACKS(rows_of(*this / "tau/profile.0.0.0"), "sent to node");

  process("north", 101, 1, 3);
  call("MPI_Init", 0, 10, {});
  write_as("tau", "tau");
  CHECK_HAS(rows_of(*this / "tau/profile.0.0.0"), "\"Message size sent to node 2\" 1 16");
}

TEST_CASE_FIXTURE(ScriptedTrace, "a TAU profile has no character that XML forbids") {
  process("host\uFFFE", 1);
  enter("read", 0);
  leave(1000, {});
  write_as("tau", "tau");
  CHECK_HAS(read_text(*this / "tau/profile.0.0.0"), "host\uFFFD");
}

TEST_CASE_FIXTURE(ScriptedTrace, "no row of a TAU profile is too long for pprof") {
  process("host", 1);
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    enter(std::string(100'000, letter), letter);
  }
  for (int level = 0; level < 26; ++level) {
    leave(1000, {});
  }
  write_as("tau", "tau");
  CHECK(std::stoi(output_of("wc -L < tau/profile.0.0.0")) < 65536);
  CHECK(output_of("grep -c 'GROUP=\"POSIX' tau/profile.0.0.0") == "26\n");
}

}  // namespace shim::test
