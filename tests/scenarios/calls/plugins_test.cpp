// The shipped plugins.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

std::map<std::string, int64_t> bytes_by_file(const std::vector<Event>& events) {
  std::map<std::string, int64_t> bytes;
  for (const Event& event : events) {
    const std::string name = Path(event.attributes["file"].string()).filename();
    if (event.attributes.has("bytes")) {
      bytes[name.starts_with("socket:") ? "socket" : name] += event.attributes["bytes"].integer();
    }
  }
  return bytes;
}

}  // namespace

TEST_CASE_FIXTURE(Profile, "HostProfiler gives the same bytes for each file in every build") {
  const std::map<std::string, int64_t> expected{
      {"raw.txt", 35}, {"socket", 1}, {"a \"b\",\n\xff.txt", 40}};
  for (const char* program : {"files", "files_fortified"}) {
    succeed({}, {fixture(program)});
    CHECK(bytes_by_file(events()) == expected);
    const std::vector<Event> all = events();
    CHECK(all.at(all.size() - 2).attributes ==
          Json(Json::Object{{"path", "missing.txt"}, {"error", "ENOENT"}}));
    CHECK(all.back().attributes == Json(Json::Object{{"error", "EFAULT"}}));
  }
  CHECK(calls("open64") + calls("__open64_2") == 4);
}

TEST_CASE_FIXTURE(Profile, "HostProfiler's filters leave file names right") {
  succeed({"--set", "HostProfiler.functions=*write,!fwrite,!_IO_*"}, {fixture("files_fortified")});
  CHECK(trust("calls") == 3);
  CHECK(bytes_by_file(events()) == std::map<std::string, int64_t>{{"raw.txt", 20}, {"socket", 1}});

  succeed({"--set", "HostProfiler.apis=!posix"}, {fixture("calls"), "sums", "4"});
  CHECK(trust("calls") == 4);
  succeed({"--api", "opencl"}, {fixture("calls"), "sums", "4"});
  CHECK(trust("calls") == 4);
}

TEST_CASE_FIXTURE(Profile,
                  "total time counts a recursion once, and self time leaves children out") {
  for (const char* mode : {"trace", "totals"}) {
    succeed({"--set", format("HostProfiler.mode={}", mode)}, {fixture("calls"), "nest", "10"});
    const Json call = function("sample_call");
    const int64_t sleep_ns = function("sample_sleep")["total_ns"].integer();
    CHECK(call["calls"] == Json(10));
    CHECK(sleep_ns >= 2'000'000);
    CHECK(call["total_ns"] == call["max_ns"]);
    CHECK(std::abs(call["self_ns"].integer() + sleep_ns - call["total_ns"].integer()) <= 2);
  }
}

TEST_CASE_FIXTURE(Profile, "calls nested past the limit are counted as lost") {
  succeed({}, {fixture("calls"), "nest", "4140"});
  CHECK(trust("calls") == 4096);
  CHECK(trust("lost_events") == 45);
}

TEST_CASE_FIXTURE(Profile, "a long call keeps its length, on either clock") {
  for (const char* clock : {"auto", "monotonic"}) {
    const auto before = std::chrono::steady_clock::now();
    succeed({"--set", format("GeneralSettings.capture.clock={}", clock)},
            {fixture("calls"), "sleep", "100000"});
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - before;
    CHECK(function("sample_sleep")["total_ns"].integer() >= 100'000'000);
    CHECK(function("sample_sleep")["total_ns"].integer() < elapsed.count());
  }
}

TEST_CASE_FIXTURE(Profile, "the table's sums are exact and its percentiles within one percent") {
  succeed({}, {fixture("calls"), "add", "20000"});
  std::vector<int64_t> durations;
  int64_t total_ns = 0;
  for (const Event& event : events("sample_add")) {
    durations.push_back(event.duration_ns);
    total_ns += event.duration_ns;
  }
  std::ranges::sort(durations);
  const Json row = function("sample_add");
  CHECK(row["total_ns"] == Json(total_ns));
  CHECK(row["min_ns"] == Json(durations.front()));
  CHECK(row["max_ns"] == Json(durations.back()));
  CHECK(row["p50_ns"].number() ==
        doctest::Approx(static_cast<double>(durations.at(9999))).epsilon(0.01));
  CHECK(row["p99_ns"].number() ==
        doctest::Approx(static_cast<double>(durations.at(19799))).epsilon(0.01));
}

TEST_CASE_FIXTURE(Profile, "totals take bounded space however many calls and threads there are") {
  // A function's cells for every possible duration, with the smaller tables before them, take 64
  // KiB.
  constexpr uintmax_t kMostBytes = 256 << 10;
  for (const Strings& scenario : {Strings{"add", "3000000"}, {"threads", "1000"}}) {
    succeed({"-t", "totals"}, Strings{fixture("lives")} + scenario);
    CHECK(std::filesystem::file_size(captures().at(0)) < kMostBytes);
  }
  CHECK(calls("sample_add") == 3000);
}

TEST_CASE_FIXTURE(Profile, "a profiler that is never started writes no capture") {
  succeed({"--set", "HostProfiler.start_disabled=on"}, {fixture("calls"), "add", "10"});
  CHECK(captures().empty());
}

TEST_CASE_FIXTURE(Profile, "two profilers in one chain have rows of their own") {
  const Outcome outcome =
      succeed({"-p", "Outer=HostProfiler,HostProfiler"}, {fixture("calls"), "add", "10"});
  CHECK_HAS(outcome.err, "sample  Outer ");
  CHECK(calls("sample_add") == 10);
}

TEST_CASE_FIXTURE(Profile, "CallLogger decodes every kind of value") {
  const std::string log = succeed({"-p", "CallLogger"}, {fixture("calls"), "kinds"}).err;
  CHECK_HAS(
      log,
      "sample_paint(box={corner={x=1.5, y=-2}, area=1099511627776, colour=SAMPLE_NONE}, "
      "colour=SAMPLE_GREEN) = {corner={x=1.5, y=-2}, area=1099511627776, colour=SAMPLE_GREEN}\n");
  CHECK_HAS(log, "sample_scale(factor=0.1, value=20, negate=true) = -2.0000");
  CHECK_HAS(log, "sample_nothing()\n");
}

TEST_CASE_FIXTURE(Profile, "CallLogger names flags and errors, and survives a bad pointer") {
  succeed({"-p", "CallLogger", "--set", "CallLogger.file=log.txt", "--set",
           "CallLogger.max_string=9", "--set", "CallLogger.entries=true"},
          {fixture("files")});
  const std::string log = read_text(run_directory() / "log.txt");
  CHECK_HAS(log, "open(path=\"raw.txt\", flags=O_WRONLY|O_CREAT, mode=0640) ...\n");
  CHECK_HAS(log, R"(fopen(path="a \"b\",\n\xff."..., mode="w+") = 0x)");
  CHECK_HAS(log, "open(path=0x8, flags=O_RDONLY, mode=0) = -1 (EFAULT)\n");
}

TEST_CASE_FIXTURE(Profile, "FaultInjector fails the nth call with the chosen result and errno") {
  const Strings flags{"-p", "FaultInjector", "--set", "FaultInjector.functions=sample_add",
                      "--set"};
  CHECK(succeed(flags + Strings{"FaultInjector.fail_nth=3"}, {fixture("calls"), "sums", "5"}).out ==
        "..x..");
  CHECK(succeed(flags + Strings{"FaultInjector.fail_nth=1", "--set", "FaultInjector.result=-7",
                                "--set", "FaultInjector.errno=ENOSPC"},
                {fixture("calls"), "print"})
            .out == format("-7 {}\n", ENOSPC));
}

TEST_CASE_FIXTURE(Profile,
                  "FaultInjector fails a share of calls, the same ones for the same seed") {
  const auto pattern = [this](int seed) {
    return succeed(
               {"-p", "FaultInjector", "--set", "FaultInjector.apis=sample", "--set",
                "FaultInjector.fail_share=0.25", "--set", format("FaultInjector.seed={}", seed)},
               {fixture("calls"), "sums", "4000"})
        .out;
  };
  CHECK(std::abs(std::ranges::count(pattern(5), 'x') - 1000) < 100);
  CHECK(pattern(5) == pattern(5));
  CHECK(pattern(5) != pattern(6));
}

TEST_CASE_FIXTURE(Profile, "FaultInjector makes a real program take its error path") {
  const Outcome outcome =
      profile({"-p", "FaultInjector", "--set", "FaultInjector.functions=write", "--set",
               "FaultInjector.fail_nth=1", "--set", "FaultInjector.errno=ENOSPC"},
              {"dd", "if=/dev/zero", "of=zeros", "count=1"});
  CHECK(outcome.exit_code() == 1);
  CHECK_HAS(outcome.err, "No space left on device");
}

}  // namespace shim::test
