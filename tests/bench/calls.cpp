// What a call costs under Shim, as ratios within one interleaved run.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "bench.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 15;
constexpr int64_t kCalls = 10'000'000;
constexpr int kFurtherPlugins = 8;
constexpr int kStarts = 100;

struct Setup {
  std::string name;
  Strings prefix;
  int64_t calls = kCalls;
  int threads = 1;
  const char* must_record = nullptr;  // every call of that function
  const char* program = "caller";
};

struct Sample {
  double call_ns;
  double peak_kib;
  double bytes_per_call;
};

Strings under_shim(const Strings& flags) {
  return Strings{built("bin/shim_ctl"),
                 "run",
                 "-o",
                 "out",
                 "--adapter",
                 here("libshim_tiny.so"),
                 "--set",
                 "GeneralSettings.timeline.max_events=0"} +
         flags + Strings{"--"};
}

Strings with_floor() { return {"env", "LD_PRELOAD=" + here("libfloor.so")}; }

Strings with_empty_plugins() {
  Strings chain;
  for (int index = 0; index < kFurtherPlugins; ++index) {
    chain.push_back(format("Empty{}={}", index, here("libempty.so")));
  }
  return {"-p", join(chain + Strings{"HostProfiler"}, ",")};
}

Sample measure(const Setup& setup) {
  const Sandbox box;
  const Json figures =
      run_or_throw(box, setup.prefix + Strings{here(setup.program), std::to_string(setup.calls),
                                               std::to_string(setup.threads)})
          .json();
  const auto is_whole = [&setup](const Json& row) {
    return row["name"].string() == setup.must_record &&
           row["calls"].integer() >= setup.calls * setup.threads;
  };
  if (setup.must_record != nullptr &&
      std::ranges::none_of(box.ctl({"report", "out", "--json"}).json()["functions"].items(),
                           is_whole)) {
    throw Error("{}: not every call was recorded", setup.name);
  }
  const uintmax_t bytes = bytes_in(box);
  return {figures["call_ns"].number(), figures["peak_kib"].number(),
          static_cast<double>(bytes) / static_cast<double>(setup.calls * setup.threads)};
}

// In a shell loop, as a build or a script would start processes.
double start_ms(const Strings& prefix) {
  const Sandbox box;
  const std::string loop = format(
      "s=$EPOCHREALTIME; for ((i = 0; i < {}; i++)); do /bin/true; done; echo \"[$s, "
      "$EPOCHREALTIME]\"",
      kStarts);
  const Json times = run_or_throw(box, prefix + Strings{"bash", "-c", loop}).json();
  for (const Path& run : list_directory(box / "out", "")) {
    if (list_directory(run, ".capture").size() > 1) {
      throw Error("processes that made no call have left files beside the shell's");
    }
  }
  return (times.items()[1].number() - times.items()[0].number()) * 1000 / kStarts;
}

// Tracy's client records into memory while no collector comes, and waits for one on this host
// alone.
Strings under_tracy(const Sandbox& box, const std::string& prefix) {
  run_or_throw(box, {"c++", "-O2", "-shared", "-fPIC", "-DTRACY_ENABLE", "-o", "libzone.so",
                     source("tests/bench/tracy_zone.cpp"), "-I" + prefix + "/include/tracy",
                     "-L" + prefix + "/lib", "-Wl,-rpath," + prefix + "/lib", "-lTracyClient"});
  return {"env", "TRACY_ONLY_LOCALHOST=1", "TRACY_NO_SYS_TRACE=1",
          "LD_PRELOAD=" + (box / "libzone.so").string()};
}

class Bench {
 public:
  Bench() {
    if (const char* prefix = std::getenv("SHIM_BENCH_TRACY")) {
      setups_.push_back({"Tracy", under_tracy(tools_, prefix), kCalls / 2});
    } else {
      say("Tracy is left out. SHIM_BENCH_TRACY names the prefix where its client is installed.");
    }
    add_function("write", "write_caller", {}, kCalls / 5);
    setups_.push_back({"floor of write", with_floor(), kCalls / 5, 1, nullptr, "write_caller"});
    if (std::filesystem::exists(here("opencl_caller"))) {
      add_function("clSetKernelArg", "opencl_caller",
                   {"env", "POCL_CACHE_DIR=" + (tools_ / "pocl").string()}, kCalls / 2);
    } else {
      say("clSetKernelArg is left out, as this build has no OpenCL.");
    }
  }

  void run(Targets& targets) {
    for (int round = 0; round < rounds(kRounds); ++round) {
      for (const Setup& setup : setups_) {
        samples_[setup.name].push_back(measure(setup));
      }
      start_delays_ms_.push_back(start_ms(under_shim({})) - start_ms({}));
    }
    print_figures();
    say("");
    const double peak_kib = median_of("trace", &Sample::peak_kib);
    const double long_peak_kib = measure({"", under_shim({}), 10 * kCalls}).peak_kib;
    targets.at_most("a full trace, times the floor", ratio("trace", "bare"), 1.2);
    if (samples_.contains("Tracy")) {
      targets.at_most("a full trace, times Tracy", ratio("trace", "bare", "Tracy"), 1);
    }
    targets.at_most("a full trace, times uftrace", ratio("trace", "bare", "uftrace"), 0.2);
    targets.at_most("on two threads, times the floor", ratio("trace, two threads", "bare"), 1.2);
    Targets::none("the same, times the floor on two threads",
                  ratio("trace, two threads", "bare, two threads", "floor, two threads",
                        "bare, two threads"));
    targets.at_most("bytes a call", median_of("trace", &Sample::bytes_per_call), 8.1);
    targets.at_most("a call with a file and bytes, times the floor", ratio("write", "bare write"),
                    1.6);
    Targets::none("the same, times the floor around that system call",
                  ratio("write", "bare write", "floor of write", "bare write"));
    targets.at_most("its bytes", median_of("write", &Sample::bytes_per_call), 10);
    if (samples_.contains("clSetKernelArg")) {
      targets.at_most("clSetKernelArg, times the floor",
                      ratio("clSetKernelArg", "bare clSetKernelArg"), 1.3);
    }
    targets.at_most("a stopped profiler, times the floor", ratio("stopped", "bare"), 0.15);
    targets.at_most("a run between windows, times the floor", ratio("between windows", "bare"),
                    0.15);
    targets.at_most("an unsubscribed function, times the floor", ratio("unsubscribed", "bare"),
                    0.15);
    targets.at_most("each further empty plugin, times the floor",
                    ratio("trace, 8 empty plugins", "trace") / kFurtherPlugins, 0.15);
    Targets::none("a hook that wraps, times the floor", ratio("trace, within a wrap", "trace"));
    targets.at_most("peak memory at 100M calls, times that at 10M", long_peak_kib / peak_kib, 1.05);
    targets.at_most("ms added to the start of a process", median(start_delays_ms_), 3);
  }

 private:
  void add_function(const char* name, const char* program, const Strings& prefix, int64_t calls) {
    setups_.push_back({format("bare {}", name), prefix, calls, 1, nullptr, program});
    setups_.push_back({name, prefix + under_shim({}), calls, 1, name, program});
  }

  static std::string bare_of(const Setup& setup) {
    if (setup.program == std::string_view("caller")) {
      return "bare";
    }
    return setup.program == std::string_view("write_caller") ? "bare write" : "bare clSetKernelArg";
  }

  double median_of(const std::string& name, double Sample::*figure) const {
    std::vector<double> values;
    for (const Sample& sample : samples_.at(name)) {
      values.push_back(sample.*figure);
    }
    return median(values);
  }

  // Within each round, since the machine's speed drifts between them.
  double ratio(const std::string& name, const std::string& base, const std::string& peer = "floor",
               const std::string& peer_base = "bare") const {
    std::vector<double> ratios;
    for (size_t round = 0; round < samples_.at(name).size(); ++round) {
      const auto time = [&](const std::string& of) { return samples_.at(of)[round].call_ns; };
      ratios.push_back((time(name) - time(base)) / (time(peer) - time(peer_base)));
    }
    return median(ratios);
  }

  void print_figures() const {
    say(format("Medians of {} interleaved rounds", rounds(kRounds)));
    say("The times of write leave out its system call.");
    say(format("{:<26}{:>10}{:>16}{:>14}", "", "ns a call", "added / floor", "bytes a call"));
    for (const Setup& setup : setups_) {
      say(format("{:<26}{:>10.1f}{:>16.2f}{:>14.2f}", setup.name,
                 median_of(setup.name, &Sample::call_ns), ratio(setup.name, bare_of(setup)),
                 median_of(setup.name, &Sample::bytes_per_call)));
    }
  }

  Sandbox tools_;
  std::vector<Setup> setups_{
      {"bare", {}},
      {"bare, two threads", {}, kCalls, 2},
      {"floor", with_floor()},
      {"floor, two threads", with_floor(), kCalls, 2},
      {"trace", under_shim({}), kCalls, 1, "tiny_step"},
      {"trace, 8 empty plugins", under_shim(with_empty_plugins())},
      {"trace, within a wrap",
       under_shim({"-p", here("libempty.so") + ",HostProfiler", "--set", "Empty.wraps=true"})},
      {"trace, two threads", under_shim({}), kCalls, 2},
      {"totals", under_shim({"-t", "totals"}), kCalls, 1, "tiny_step"},
      {"stopped", under_shim({"-t", "profile_api"})},
      {"between windows", under_shim({"--stopped"})},
      {"unsubscribed", under_shim({"--set", "HostProfiler.functions=tiny_other"})},
      {"uftrace", {"uftrace", "record", "--force", "-d", "out"}, kCalls / 5}};
  std::map<std::string, std::vector<Sample>> samples_;
  std::vector<double> start_delays_ms_;
};

}  // namespace

void bench_calls(Targets& targets) { Bench().run(targets); }

}  // namespace shim::test
