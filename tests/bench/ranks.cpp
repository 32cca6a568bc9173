// What the report on a large MPI job costs: in one process, over two ranks, and a second time.
#include <chrono>
#include <map>
#include <shim/ranges.hpp>

#include "base/environment.hpp"
#include "bench.hpp"
#include "support/made_up_job.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 3;

// `launcher` may be empty. The peak is that of the process that had most.
Cost report_on(const Sandbox& box, const char* folder, const Strings& launcher,
               const Strings& variables) {
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome =
      run_or_throw(box, Strings{"/usr/bin/time", "-f", "%M", "-o", "peak", "env"} + variables +
                            launcher + Strings{built("bin/shim_ctl"), "report", folder});
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return {std::move(outcome), time.count(), std::stod(read_text(box / "peak")) * 1024 / 1e6};
}

void require_all_matched(const Sandbox& box, const char* folder, const MadeUpJob& job) {
  const std::string text = measure_ctl(box, {"report", folder, "--json"}).outcome.out;
  const Json figures = parse_json(text, "the report", SIZE_MAX)["mpi"]["jobs"].items().at(0);
  if (figures["matched_messages"] != Json(job.messages()) ||
      figures["backward_messages"] != Json(0) ||
      figures["complete_collectives"] != Json(job.collectives())) {
    throw Error("the report does not match every message");
  }
}

class Figures {
 public:
  void add(const std::string& way, const Cost& cost) {
    if (text_.empty()) {
      text_ = cost.outcome.out;
    } else if (cost.outcome.out != text_) {
      throw Error("the report differs {}", way);
    }
    seconds_[way].push_back(cost.time_ns / 1e9);
    peaks_[way].push_back(cost.peak_mb);
  }

  double seconds(const std::string& way) const { return median(seconds_.at(way)); }

  void tell(Targets& targets) const {
    for (const auto& [way, peaks] : peaks_) {
      Targets::none("seconds " + way, seconds(way));
      targets.at_most("  its peak memory, MB", median(peaks), 1000);
    }
  }

 private:
  std::string text_;
  std::map<std::string, std::vector<double>> seconds_;
  std::map<std::string, std::vector<double>> peaks_;
};

// SHIM_BENCH_RANKS gives another size, such as 100,000.
void bench_neighbours(Targets& targets) {
  const auto ranks =
      static_cast<uint32_t>(parse_whole_number(environment("SHIM_BENCH_RANKS")).value_or(10'000));
  const MadeUpJob job{.ranks = ranks, .steps = 20, .ranks_on_host = 64, .width = 100};
  MadeUpJob tenth = job;
  tenth.ranks /= 10;
  const Sandbox box;
  job.write(box / "large");
  tenth.write(box / "small");
  require_all_matched(box, "large", job);
  const Strings uncached{"SHIM_CACHE=off"};
  const Strings two_ranks = local_openmpi() + split("--oversubscribe --bind-to none -np 2", ' ');
  Figures large;
  Figures small;
  for (int round = 0; round < kRounds; ++round) {
    large.add("in one process", report_on(box, "large", {}, uncached));
    large.add("on one thread", report_on(box, "large", {}, uncached + Strings{"SHIM_CORES=1"}));
    small.add("in one process", report_on(box, "small", {}, uncached));
    large.add("the second time", report_on(box, "large", {}, {}));
    if (is_present("/usr/bin/mpirun.openmpi")) {
      large.add("over two ranks", report_on(box, "large", two_ranks, uncached));
    }
  }
  say(format(
      "{} ranks on {} hosts, with {} messages to neighbours and {} collectives; medians of "
      "{} interleaved rounds",
      ranks, (ranks - 1) / job.ranks_on_host + 1, job.messages(), job.collectives(), kRounds));
  large.tell(targets);
  const double whole = large.seconds("in one process");
  targets.at_most("time for each rank, times that with a tenth of them",
                  whole / small.seconds("in one process") / 10, kMostGrowth);
  targets.at_most("the second report, times the first", large.seconds("the second time") / whole,
                  0.5);
}

// The worst pattern: there are a million pairs, and no message stays near.
void bench_all_pairs(Targets& targets) {
  const MadeUpJob job{.ranks = 1000, .steps = 999, .ranks_on_host = 1000, .steps_between_sums = 10};
  const Sandbox box;
  job.write(box / "pairs");
  require_all_matched(box, "pairs", job);
  Figures figures;
  for (int round = 0; round < kRounds; ++round) {
    figures.add("in one process", report_on(box, "pairs", {}, {"SHIM_CACHE=off"}));
  }
  say("1,000 ranks that each send to every other, with 2.1M calls");
  figures.tell(targets);
  targets.at_most(
      "peak memory of one merged timeline, MB",
      measure_ctl(box, {"export", "pairs", "--format", "json", "-o", "/dev/null"}).peak_mb, 1000);
}

}  // namespace

void bench_ranks(Targets& targets) {
  bench_neighbours(targets);
  bench_all_pairs(targets);
}

}  // namespace shim::test
