// What the report of a Kineto trace costs in memory, on two cores, against the release's, and
// against what Perfetto takes just to load it.
#include <chrono>
#include <random>

#include "bench.hpp"
#include "dense_traces.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 5;
constexpr int64_t kLaunches = 80'000;

// Kineto's layout. Each launch is two operators, two runtime calls, a kernel and three arrows.
class KinetoWriter {
 public:
  explicit KinetoWriter(const Path& path) : file_(File::create(path)) {}

  void write(int64_t launches) {
    text_ = R"({"schemaVersion": 1, "distributedInfo": {"rank": 0}, "traceEvents": [)";
    for (int64_t launch = 0; launch < launches; ++launch) {
      add_operators(launch);
    }
    for (int64_t launch = 0; launch < launches; ++launch) {
      add_launch(launch);
    }
    text_.back() = ']';
    file_.write(text_ + "}\n");
  }

 private:
  static constexpr const char* kHost = R"("pid": 4515, "tid": 4515)";
  static constexpr const char* kStream = R"("pid": 0, "tid": 7)";

  static std::string time_of(int64_t launch, int64_t offset_us) {
    return format("{}.{:03}", 1'712'195'495'519'689 + launch * 40 + offset_us, launch * 7 % 1000);
  }

  void add(const std::string& event) {
    text_ += event;
    if (text_.size() > 1 << 20) {
      file_.write(std::string_view(text_).substr(0, text_.size() - 1));
      text_ = ",";
    }
  }

  void add_slice(const char* category, const std::string& name, const char* thread,
                 const std::string& time, int duration_us, const std::string& arguments) {
    add(format(R"(
  {{
    "ph": "X", "cat": "{}", "name": "{}", {},
    "ts": {}, "dur": {}.{:03},
    "args": {{
      {}
    }}
  }},)",
               category, name, thread, time, duration_us, random_() % 1000, arguments));
  }

  void add_arrow(char phase, int64_t id, const char* thread, const std::string& time) {
    add(format(R"(
  {{
    "ph": "{}", "id": {}, {}, "ts": {},
    "cat": "ac2g", "name": "ac2g"{}
  }},)",
               phase, id, thread, time, phase == 'f' ? R"(, "bp": "e")" : ""));
  }

  void add_operators(int64_t launch) {
    for (int depth = 0; depth < 2; ++depth) {
      add_slice("cpu_op", format("aten::op_{}_{}", launch % 100, depth), kHost,
                time_of(launch, depth), 30 - 5 * depth,
                format(R"("External id": {0},"Ev Idx": {0}, "Input Dims": [[{1}, 4096], []], )"
                       R"("Input type": ["float", "Scalar"])",
                       launch * 2 + depth, random_() % 64));
    }
  }

  void add_launch(int64_t launch) {
    const int64_t id = launch * 2;
    constexpr const char* kCall = R"("External id": {0}, "cbid": 211, "correlation": {0})";
    add_slice("kernel",
              format("void at::native::vectorized_elementwise_kernel<4, at::native::Functor{}"
                     "<float>, at::detail::Array<char*, 3> >(int, at::detail::Array<char*, 3>)",
                     launch % 100),
              kStream, time_of(launch, 20), 25,
              format(R"("External id": {0}, "queued": 0, "device": 0, "context": 1, "stream": 7, )"
                     R"("correlation": {0}, "registers per thread": 20, "shared memory": 0, )"
                     R"("blocks per SM": 1.375, "warps per SM": 5.5, "grid": [{1}, 1, 1], )"
                     R"("block": [128, 1, 1], "est. achieved occupancy %": 9)",
                     id, random_() % 200));
    add_arrow('f', id, kStream, time_of(launch, 20));
    add_slice("cuda_runtime", "cudaLaunchKernel", kHost, time_of(launch, 5), 8, format(kCall, id));
    add_arrow('s', id, kHost, time_of(launch, 5));
    add_slice("cuda_runtime", "cudaEventQuery", kHost, time_of(launch, 18), 2,
              format(kCall, id + 1));
    add_arrow('f', id + 1, kHost, time_of(launch, 18));
  }

  File file_;
  std::string text_;
  std::mt19937 random_{1};
};

struct Timed {
  Outcome outcome;
  double seconds;
};

Timed timed(const Sandbox& box, const Strings& command) {
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = run_or_throw(box, command);
  return {std::move(outcome),
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

Cost report(const Sandbox& box, const Strings& arguments, const std::string& counts) {
  Cost cost = measure_ctl(box, Strings{"report"} + arguments);
  std::string digits = cost.outcome.out;
  std::erase(digits, ',');
  if (digits.find(counts) == std::string::npos) {
    throw Error("the report does not count every event:\n{}", cost.outcome.out);
  }
  return cost;
}

Cost report(const Sandbox& box, const char* file, int64_t launches) {
  return report(box, {file}, format("{} calls and {} device events", 4 * launches, launches));
}

void report_dense_traces(Targets& targets) {
  constexpr uint64_t kGigabyte = 1'000'000'000;
  constexpr double kMostMb = 400;
  for (const auto& [kind, name] :
       {std::pair(Dense::kTraining, "training with stacks"), {Dense::kGraphs, "replayed graphs"}}) {
    const Sandbox box;
    const std::string small = write_dense_trace(box / "small.json", kind, kGigabyte / 5);
    std::vector<double> ratios;
    for (int round = 0; round < rounds(kRounds); ++round) {
      const double one_ns = report(box, {"small.json", "--cores", "1"}, small).time_ns;
      ratios.push_back(report(box, {"small.json", "--cores", "2"}, small).time_ns / one_ns);
    }
    targets.at_most(format("{}: time on 2 cores, times on 1", name), median(ratios), 0.6);
    const std::string large = write_dense_trace(box / "large.json", kind, kGigabyte);
    targets.at_most(format("{}: peak MB for 1 GB", name),
                    report(box, {"large.json"}, large).peak_mb, kMostMb);
  }
  constexpr int kRanks = 8;
  const Sandbox box;
  std::string counts;
  for (int rank = 0; rank < kRanks; ++rank) {
    counts = write_dense_trace(box / format("{}.json", rank), Dense::kTraining, kGigabyte / kRanks,
                               rank, kRanks);
  }
  targets.at_most("8 ranks: peak MB for 1 GB", report(box, {"."}, counts).peak_mb, kMostMb);
}

void compare_with_release(Targets& targets, const Sandbox& box, const char* file) {
  const auto cost_of = [&](const std::string& shim_ctl) {
    const double seconds =
        timed(box, {"/usr/bin/time", "-f", "%M", "-o", "peak", shim_ctl, "report", file}).seconds;
    return std::pair(seconds, std::stod(read_text(box / "peak")));
  };
  std::vector<double> times;
  std::vector<double> peaks;
  for (int round = 0; round < rounds(kRounds); ++round) {
    const auto [own_seconds, own_peak] = cost_of(built("bin/shim_ctl"));
    const auto [old_seconds, old_peak] = cost_of(released("bin/shim_ctl"));
    times.push_back(own_seconds / old_seconds);
    peaks.push_back(own_peak / old_peak);
  }
  targets.at_most("time of the report, times the release's", median(times), 1);
  targets.at_most("its peak memory, times the release's", median(peaks), 1);
}

// The tool keeps Perfetto in the user's cache, which the sandbox's home would hide.
Strings perfetto_command(const Path& tool, const char* file) {
  const char* home = std::getenv("HOME");
  return {"/usr/bin/env", format("HOME={}", home != nullptr ? home : "."), tool, file,
          "select count(*) from slice"};
}

// As the tool states it.
double loading_seconds(const Outcome& outcome) {
  const std::string_view label = "loaded in ";
  const size_t place = outcome.err.find(label);
  if (place == std::string::npos ||
      outcome.out.find(std::to_string(5 * kLaunches)) == std::string::npos) {
    throw Error("perfetto-query did not load every slice:\n{}{}", outcome.out, outcome.err);
  }
  return std::stod(outcome.err.substr(place + label.size())) / 1000;
}

// Spans that are all open together each need a row.
void export_overlaps(Targets& targets) {
  constexpr int kFewSpans = 8000;
  const Sandbox box;
  for (const int count : {kFewSpans, 10 * kFewSpans}) {
    Strings spans;
    for (int index = 0; index < count; ++index) {
      spans.push_back(format(R"({{"ph":"X","name":"request","ts":{},"dur":{}}})", index, count));
    }
    box.write(std::to_string(count), "[" + join(spans, ",\n") + "]");
  }
  for (const char* name : {"json", "perfetto", "gaudi-json", "gaudi-csv", "hltv", "otf2"}) {
    const auto time_ns = [&](int count) {
      const std::string input = std::to_string(count);
      return measure_ctl(box, {"export", input, "--format", name, "-o", input + name}).time_ns;
    };
    targets.at_most(format("{}: time for a span, times that at a tenth", name),
                    time_ns(10 * kFewSpans) / time_ns(kFewSpans) / 10, kMostGrowth);
  }
}

}  // namespace

void bench_import(Targets& targets) {
  export_overlaps(targets);
  report_dense_traces(targets);
  const Path tool = source("../shared/tools/perfetto-query");
  const Sandbox box;
  KinetoWriter(box / "one.json").write(kLaunches);
  KinetoWriter(box / "ten.json").write(10 * kLaunches);
  const auto bytes = static_cast<double>(std::filesystem::file_size(box / "one.json"));
  const auto ten_bytes = static_cast<double>(std::filesystem::file_size(box / "ten.json"));
  compare_with_release(targets, box, "one.json");
  std::vector<double> speeds;
  std::vector<double> growths;
  std::vector<double> memories;
  std::vector<double> whole_ratios;
  std::vector<double> loading_ratios;
  for (int round = 0; round < rounds(kRounds); ++round) {
    const Cost ten = report(box, "ten.json", 10 * kLaunches);
    const Cost one = report(box, "one.json", kLaunches);
    const double seconds = one.time_ns / 1e9;
    speeds.push_back(bytes / 1e6 / seconds);
    growths.push_back(ten.time_ns / one.time_ns / 10);
    memories.push_back(ten.peak_mb * 1e6 / ten_bytes);
    if (is_present(tool)) {
      const Timed perfetto = timed(box, perfetto_command(tool, "one.json"));
      whole_ratios.push_back(perfetto.seconds / seconds);
      loading_ratios.push_back(loading_seconds(perfetto.outcome) / seconds);
    }
  }
  say(format("Medians of {} interleaved rounds, on {:.0f} MB and {:.0f} MB of JSON",
             rounds(kRounds), bytes / 1e6, ten_bytes / 1e6));
  Targets::none("MB/s of the whole report", median(speeds));
  Targets::none("bytes of peak memory for a byte of the larger file", median(memories));
  targets.at_most("time for each byte, times that at a tenth of the size", median(growths), 1.15);
  if (whole_ratios.empty()) {
    say(format("There is no {}, so the ratio to it is skipped", tool.string()));
    return;
  }
  targets.at_least("perfetto-query's time, times that of the report", median(whole_ratios), 10);
  targets.at_least("the same without its start-up", median(loading_ratios), 10);
}

}  // namespace shim::test
