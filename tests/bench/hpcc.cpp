// Debian's hpcc on two ranks: bare, under Shim with every call traced, and under EZTrace.
// Also what one message costs.
#include <chrono>
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 11;
constexpr int kRanks = 2;

struct Sample {
  double seconds;
  double megabytes;
};

// The time is of the whole command, so it includes Shim's summary.
Sample measure(const Strings& before_mpirun, const Strings& before_program) {
  const Sandbox box;
  run_or_throw(
      box,
      {"sh", "-c", "sed 's/^2 *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt > hpccinf.txt"});
  const Strings mpirun = local_openmpi() + Strings{"-np", "2", "--host", "localhost:2"};
  const auto start = std::chrono::steady_clock::now();
  run_or_throw(box, before_mpirun + mpirun + before_program + Strings{"hpcc"});
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (read_text(box / "hpccoutf.txt").find("Success=1") == std::string::npos) {
    throw Error("hpcc failed its checks");
  }
  if (is_present(box / "out")) {
    const Json trust = box.ctl({"report", "out", "--json"}).json()["trust"];
    // mpirun's handler for SIGCHLD makes a call, which is counted as lost if it interrupts a hook.
    const int64_t most_lost = before_mpirun.empty() ? 0 : kRanks;
    if (trust["calls"].integer() < 1'000'000 || trust["lost_events"].integer() > most_lost) {
      throw Error("hpcc's calls were not all recorded: {}", to_json(trust));
    }
  }
  return {time.count(), static_cast<double>(bytes_in(box)) / 1e6};
}

struct MessageCost {
  double ns;
  double bytes;
};

// Bare if `ctl` is empty. The loop has too many events for a timeline, so the bytes are the
// capture's.
MessageCost measure_message(const std::string& ctl) {
  constexpr int kMessages = 400'000;
  const Sandbox box;
  const Strings launcher = ctl.empty() ? Strings() : Strings{ctl, "run", "-o", "out", "--"};
  const Outcome outcome =
      run_or_throw(box, local_openmpi() + Strings{"-np", "1"} + launcher +
                            Strings{here("self_exchange"), std::to_string(kMessages)});
  return {outcome.json().number(), static_cast<double>(bytes_in(box)) / kMessages};
}

void bench_message(Targets& targets) {
  std::map<std::string, std::vector<double>> figures;
  for (int round = 0; round < rounds(5); ++round) {
    figures["bare"].push_back(measure_message("").ns);
    const MessageCost now = measure_message(built("bin/shim_ctl"));
    const MessageCost before = measure_message(released("bin/shim_ctl"));
    figures["ns"].push_back(now.ns);
    figures["bytes"].push_back(now.bytes);
    figures["time ratio"].push_back(now.ns / before.ns);
    figures["size ratio"].push_back(now.bytes / before.bytes);
  }
  Targets::none("Irecv, Send and Wait, ns", median(figures["ns"]));
  Targets::none("  bare", median(figures["bare"]));
  Targets::none("  times the release's", median(figures["time ratio"]));
  Targets::none("  bytes", median(figures["bytes"]));
  targets.at_most("  times the release's bytes", median(figures["size ratio"]), 1);
}

}  // namespace

void bench_hpcc(Targets& targets) {
  const Strings launcher{built("bin/shim_ctl"), "run", "-o", "out", "--"};
  std::map<std::string, std::vector<double>> figures;
  for (int round = 0; round < rounds(kRounds); ++round) {
    const double bare_seconds = measure({}, {}).seconds;
    figures["bare"].push_back(bare_seconds);
    const auto add = [&](const std::string& name, const Sample& sample) {
      figures[name].push_back(sample.seconds / bare_seconds);
      figures[name + " MB"].push_back(sample.megabytes);
    };
    add("inside", measure({}, launcher));
    add("outside", measure(launcher, {}));
    add("eztrace", measure({}, {"eztrace", "-t", "openmpi"}));
  }
  say(format("Medians of {} interleaved rounds", rounds(kRounds)));
  Targets::none("seconds, bare", median(figures["bare"]));
  targets.at_most("mpirun shim_ctl run, times bare", median(figures["inside"]), 1.15);
  targets.at_most("shim_ctl run -- mpirun, times bare", median(figures["outside"]), 1.15);
  targets.at_most("MB written",
                  std::max(median(figures["inside MB"]), median(figures["outside MB"])), 50);
  Targets::none("EZTrace, times bare", median(figures["eztrace"]));
  Targets::none("MB written by EZTrace", median(figures["eztrace MB"]));
  bench_message(targets);
}

}  // namespace shim::test
