// Traces that are large enough to be read on several threads.
#include "support/kineto_events.hpp"

namespace shim::test::kineto {
namespace {

struct LargeTraces : ChromeTrace {
  static constexpr int64_t kLaunches = 3000;

  // Each event is on a line of its own, and the first is on line 2.
  static Strings lines_of(int rank) {
    Strings lines;
    for (int64_t index = 0; index < kLaunches; ++index) {
      const int64_t start = index * 100;
      const std::string kernel =
          index % 10 == 0 ? "ncclKernel_AllReduce" : format("k{}", index % 7);
      for (const std::string& members :
           launch(start + 1, kernel, start + 10 + rank, start + 50) +
               Strings{slice("cpu_op", format("op {}", (index + rank) % 50), start, start + 5,
                             format("'Input Dims':[[{},4]],'Addr':{}", index % 9, index << 24))}) {
        std::ranges::replace(lines.emplace_back("{" + members + "}"), '\'', '"');
      }
    }
    return lines;
  }

  void save(const std::string& name, int rank, const Strings& lines) const {
    write(name,
          format(R"({{"distributedInfo":{{"rank":{},"world_size":5}},"traceEvents":[)", rank) +
              "\n" + join(lines, ",\n") + "]}");
  }

  Outcome on_cores(int cores, const Strings& arguments) const {
    return run(Strings{built("bin/shim_ctl")} + arguments, {format("SHIM_CORES={}", cores)});
  }
};

}  // namespace

TEST_CASE_FIXTURE(LargeTraces, "a trace or a job is the same on any number of cores") {
  std::filesystem::create_directories(*this / "job");
  for (int rank = 0; rank < 5; ++rank) {
    save(format("job/{}.json", 4 - rank), rank, lines_of(rank));
  }
  for (const auto& [input, ranks] : {std::pair("job/0.json", 1), {"job", 5}}) {
    const Outcome alone = on_cores(1, {"report", input, "--json"});
    CHECK(alone.json()["device"]["launches"]["launches"].integer() == ranks * kLaunches);
    CHECK(on_cores(4, {"report", input, "--json"}).out == alone.out);
  }
  REQUIRE(on_cores(1, {"export", "job", "--format", "csv", "-o", "1.csv"}).exit_code() == 0);
  REQUIRE(on_cores(7, {"export", "job", "--format", "csv", "-o", "7.csv"}).exit_code() == 0);
  const bool are_equal = read_text(*this / "1.csv") == read_text(*this / "7.csv");
  CHECK(are_equal);
  CHECK_HAS(read_text(*this / "7.csv"), std::to_string((kLaunches - 1) << 24));
}

TEST_CASE_FIXTURE(LargeTraces, "a trace or a job is read on as many threads as --cores says") {
  std::filesystem::create_directories(*this / "job");
  for (int rank = 0; rank < 2; ++rank) {
    save(format("job/{}.json", rank), rank, lines_of(rank));
  }
  const auto starts_threads = [&](const char* input, const char* cores) {
    const Outcome outcome = run({"strace", "-o", "log", "-e", "trace=%process",
                                 built("bin/shim_ctl"), "report", input, "--cores", cores});
    CHECK_HAS(outcome.out, "device events");
    return read_text(*this / "log").find("CLONE_THREAD") != std::string::npos;
  };
  for (const char* input : {"job/0.json", "job"}) {
    CHECK_FALSE(starts_threads(input, "1"));
    CHECK(starts_threads(input, "2"));
  }
}

TEST_CASE_FIXTURE(LargeTraces, "of several flaws in a large trace, the first is told") {
  Strings lines = lines_of(0);
  const auto error = [&] {
    save("flawed.json", 0, lines);
    return on_cores(4, {"report", "flawed.json"}).err;
  };
  lines[8000] += "{}";
  CHECK_HAS(error(),
            format("flawed.json:8002:{}: damaged JSON: expected ','", lines[8000].size() - 1));
  lines[7999] = R"({"ph":"X","ts":1x})";
  CHECK_HAS(error(), "flawed.json:8001:17: damaged JSON");
  lines[7000] = R"({"ph":"X","ts":"soon"})";
  CHECK_HAS(error(), "flawed.json:7002:1: ts is 'soon'");
}

}  // namespace shim::test::kineto
