#include <shim/device.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "support/arrows.hpp"

namespace shim::test {
namespace {

bool is_missing(const Path& program) {
  const bool is_absent = !is_present(program);
  if (is_absent) {
    skip("the build found no CUDA toolkit");
  }
  return is_absent;
}

struct Cuda : Profile {
  static bool is_left_out() { return is_missing(fixture("cuda/cuda_cases")); }
  static std::string roots() { return built("examples/cuda/roots"); }
  static Strings simulated() { return {"LD_LIBRARY_PATH=" + fixture("cuda/cupti")}; }

  bool has_gpu() const { return run({roots()}).wait_status == 0; }

  Outcome play(const Strings& arguments, const Strings& flags = {}, const Strings& variables = {}) {
    return succeed(flags, Strings{fixture("cuda/cuda_cases")} + arguments, simulated() + variables);
  }

  // With a CUPTI of its own, and no other stand-in on the loader's path.
  Outcome play_with_own_cupti(const std::string& name) {
    return succeed({}, {fixture("cuda/cuda_cases_with_cupti"), name});
  }

  std::vector<Event> work() const {
    std::vector<Event> found = events();
    std::erase_if(found, [](const Event& event) { return !event.track.starts_with("Stream "); });
    std::ranges::sort(found, {}, [](const Event& event) {
      return std::tuple(event.process, event.attributes["launch"].integer(), event.start_ns);
    });
    return found;
  }

  // k3 is a kernel of three blocks, and c3 a copy of three bytes.
  std::string sketch() const {
    Strings names;
    for (const Event& event : work()) {
      names.push_back(event.attributes.has("grid")
                          ? "k" + split(event.attributes["grid"].string(), 'x').at(0)
                          : format("c{}", event.attributes["bytes"].integer()));
    }
    return join(names, " ");
  }

  // Counts each "call -> work", and checks that no work is long before its call.
  std::map<std::string, int> arrows() const {
    constexpr int64_t kClockErrorNs = 200'000;
    std::map<std::string, int> counts;
    int64_t earliest_ns = 0;
    for (const Arrow& arrow : arrows_in(run_directory())) {
      earliest_ns = std::min(earliest_ns, arrow.delay_ns);
      ++counts[arrow.from + " -> " + arrow.to];
    }
    CHECK(earliest_ns > -kClockErrorNs);
    return counts;
  }

  // The example prints what its events measured around each of its first kernels.
  void check_roots(const Outcome& outcome) const {
    const std::string kernel = "refine(float const*, float*, int)";
    CHECK(arrows() ==
          std::map<std::string, int>{{"cudaMemcpyAsync -> Memcpy HtoD (Pinned -> Device)", 1},
                                     {"cudaMemsetAsync -> Memset (Device)", 1},
                                     {"cudaLaunchKernel -> " + kernel, 10},
                                     {"cudaGraphLaunch -> " + kernel, 6},
                                     {"cudaMemcpyAsync -> Memcpy DtoH (Device -> Pinned)", 1}});
    CHECK(trust("lost_events") == 0);
    CHECK(warnings().empty());
    std::vector<Event> kernels = work();
    std::erase_if(kernels, [&](const Event& event) { return event.name != kernel; });
    REQUIRE(kernels.size() == 16);
    CHECK(kernels.front().attributes["grid"] == Json("4096x1x1"));
    CHECK(kernels.front().attributes["block"] == Json("256x1x1"));
    CHECK_FALSE(kernels.front().attributes.has("graph id"));
    CHECK(kernels.back().attributes.has("graph id"));

    // Events also count the pause before a kernel, which a busy host makes long now and then.
    std::vector<double> ratios;
    for (const std::string& line : lines_with(outcome.out, "between events")) {
      ratios.push_back(static_cast<double>(kernels.at(ratios.size()).duration_ns) /
                       (std::stod(line) * 1e6));
    }
    REQUIRE(ratios.size() == 10);
    std::ranges::sort(ratios);
    CHECK(ratios.back() < 1.02);
    CHECK(ratios[5] > 0.95);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Cuda,
                  "each kind of simulated CUDA work is recorded, with an arrow from its call") {
  if (is_left_out()) {
    return;
  }
  play({"kinds"}, {"-t", "cuda"});
  Strings seen;
  for (const Event& event : work()) {
    Strings attributes;
    for (const Json::Member& attribute : event.attributes.members()) {
      attributes.push_back(attribute.key + "=" + to_json(attribute.value));
    }
    std::erase(seen.emplace_back(format("{}: {} for {} ns; {}", event.track, event.name,
                                        event.duration_ns, join(attributes, ", "))),
               '"');
  }
  CHECK(
      join(seen, "\n") ==
      R"(Stream 7: Memcpy HtoD (Pageable -> Device) for 256 ns; launch=1, blocking=1, pageable=1, bytes=4096, direction=host to device
Stream 13: Memset (Device) for 128 ns; launch=2, bytes=2048, direction=fill
Stream 13: void scale<float>(float*, int) for 200000 ns; launch=3, registers per thread=32, shared memory=512, grid=200x2x1, block=16x8x2
Stream 13: f for 30000 ns; launch=4, registers per thread=32, grid=30x1x1, block=64x1x1
Stream 13: Memset (Device) for 25 ns; launch=5, bytes=400, direction=fill
Stream 13: Memcpy DtoD (Device -> Device) for 20 ns; launch=6, bytes=320, direction=device to device
Stream 13: Memcpy DtoH (Device -> Pinned) for 64 ns; launch=7, bytes=1024, direction=device to host
Stream 14: Memcpy PtoP (Device -> Device) for 32 ns; launch=8, bytes=512, direction=peer to peer
Stream 14: ncclDevKernel_AllReduce_() for 40000 ns; launch=9, registers per thread=32, grid=40x1x1, block=32x1x1)");
  auto drawn = arrows();
  CHECK(drawn.size() == 9);
  CHECK(drawn["cudaLaunchKernel -> void scale<float>(float*, int)"] == 1);
  CHECK(drawn["cuLaunchKernel -> f"] == 1);
  CHECK(drawn["cuMemsetD32Async -> Memset (Device)"] == 1);

  const Json device = report()["device"];
  CHECK(device["communication_ns"] == Json(40'000));
  REQUIRE(device["devices"].items().size() == 2);
  CHECK(device["devices"].items()[1]["name"] == Json("GPU 1"));
  CHECK(device["devices"].items()[1]["model"] == Json("Simulated GPU"));
  CHECK(device["launches"]["without_call"] == Json(0));
  CHECK(trust("lost_events") == 0);
  CHECK(warnings().empty());
}

TEST_CASE_FIXTURE(Cuda, "simulated CUDA calls have their bytes and errors, and count once") {
  if (is_left_out()) {
    return;
  }
  play({"kinds"});
  CHECK(function("cudaMemcpy")["api"] == Json("cuda"));
  CHECK(function("cudaMemcpy")["bytes"] == Json(4096));
  CHECK(function("cudaMemcpy2DAsync")["bytes"] == Json(320));
  CHECK(function("cuMemsetD32Async")["bytes"] == Json(400));
  CHECK(events("cudaMalloc").at(0).attributes["allocated_bytes"] == Json(8192));
  CHECK(calls("cudaLaunchKernel") == 2);
  CHECK(calls("cuLaunchKernel") == 1);
  CHECK(events("cuKernelGetName").empty());
  CHECK(events("cuStreamSynchronize").empty());
  CHECK(report()["device"]["syncs"].items().at(0)["calls"] == Json(2));

  CHECK(play({"errors"}).out == format("1 {}\n", EDOM));
  CHECK(events("cudaLaunchKernel").at(0).attributes["error"] == Json("cudaErrorInvalidValue"));
  CHECK(events("cuLaunchKernel").at(0).attributes["error"] == Json("CUDA_ERROR_INVALID_VALUE"));
  CHECK_FALSE(events("cudaStreamQuery").at(0).attributes.has("error"));
  CHECK(sketch() == "k300000");
  CHECK(trust("lost_events") == 0);
}

TEST_CASE_FIXTURE(Cuda,
                  "plugins read the arguments of simulated CUDA calls, and cannot change them") {
  if (is_left_out()) {
    return;
  }
  const Outcome outcome =
      play({"kinds"},
           {"-p", "CallLogger,Printer=" + fixture("cuda/liblaunch_printer.so") + ",DeviceTrace"});
  CHECK_HAS(outcome.err,
            "gridDim={x=200, y=2, z=1}, blockDim={x=16, y=8, z=2}, args=NULL, sharedMem=512");
  CHECK_HAS(outcome.err, "count=4096, kind=cudaMemcpyHostToDevice) = cudaSuccess");
  CHECK_HAS(outcome.err, "_Z5scaleIfEvPT_i on 200 blocks");
  CHECK(sketch() == "c4096 c2048 k200 k30 c400 c320 c1024 c512 k40");
}

TEST_CASE_FIXTURE(Cuda,
                  "CUDA functions that are newer than the build's headers are traced by name") {
  if (is_left_out()) {
    return;
  }
  play({"future"});
  CHECK(calls("cuNovelty") == 1);
  CHECK(sketch() == "c64 k5");
  CHECK(arrows() == std::map<std::string, int>{{"cuLaunchKernel -> step", 1}});
}

TEST_CASE_FIXTURE(Cuda,
                  "the CUDA example agrees with its events on the simulated GPU, graph included") {
  if (!is_missing(roots())) {
    check_roots(succeed({}, {fixture("cuda/simulated_roots")}, simulated()));
  }
}

TEST_CASE_FIXTURE(Cuda, "phases, start and stop choose simulated CUDA work by its launch") {
  if (is_left_out()) {
    return;
  }
  const auto traced = [this](const std::string& name, const Strings& flags) {
    play({name}, flags);
    CHECK(trust("lost_events") == 0);
    return sketch();
  };
  const auto phase = [](const std::string& name, const std::string& ranges) {
    return Strings{"--set", "DeviceTrace.phase=" + name, "--set", "DeviceTrace.ranges=" + ranges};
  };
  CHECK(traced("rounds", phase("enq", "2-3,6")) == "k2 k3 k6");
  CHECK(traced("rounds", phase("multi-enq", "2-4")) == "k2 c2 k3 c3 k4");
  CHECK(traced("rounds", phase("mem", "5")) == "c5");
  for (const char* name : {"shim_start", "profiler_start"}) {
    CHECK(traced(name, {"-t", "profile_api"}) == "k2 c2 k3 c3 k5 c5");
    CHECK(report()["device"]["windows"] == Json(2));
    CHECK(calls("cudaLaunchKernel") == 3);
  }
  CHECK(traced("profiler_start", {}) == "k1 c1 k2 c2 k3 c3 k4 c4 k5 c5 k6 c6");
}

TEST_CASE_FIXTURE(Cuda, "threads fill many of CUPTI's buffers, and dropped records are lost once") {
  if (is_left_out()) {
    return;
  }
  play({"threads", "2500"});
  CHECK(arrows() == std::map<std::string, int>{{"cudaLaunchKernel -> step", 10'000}});
  CHECK(report()["device"]["launches"]["streams"].items().size() == 4);
  CHECK(trust("lost_events") == 0);

  play({"threads", "25"}, {}, {"FAKE_CUPTI_DROPS=10"});
  CHECK(work().size() == 90);
  CHECK(trust("lost_events") == 10);
  CHECK_HAS(warnings(), "records of CUDA work that CUPTI dropped: 10");
  CHECK_LACKS(warnings(), "no record");

  profile({}, {fixture("cuda/cuda_cases"), "threads_and_kill", "25"},
          simulated() + Strings{"FAKE_CUPTI_DROPS=10"});
  CHECK(std::ssize(work()) + trust("lost_events") == 100);
}

TEST_CASE_FIXTURE(Cuda, "CUDA kernels that outlast the memory of their launches are not lost") {
  if (is_left_out()) {
    return;
  }
  const Outcome outcome = play({"backlog", "270000"}, {"-p", "DeviceTrace"});
  CHECK_HAS(outcome.err, "270,000 device events recorded in 1 process; 0 lost");
}

TEST_CASE_FIXTURE(Cuda, "simulated CUDA work is kept however the process ends") {
  if (is_left_out()) {
    return;
  }
  SUBCASE("a kill") {
    const Outcome outcome =
        shell(format("shim_ctl run -o out -- sh -c 'echo $$ >pid; exec {} waits_to_be_killed' &\n"
                     "until shim_ctl report out --json 2>/dev/null | grep -q '\"step\"'; do sleep "
                     "0.1; done\n"
                     "kill -KILL $(cat pid); wait $!",
                     fixture("cuda/cuda_cases")),
              simulated());
    CHECK(outcome.exit_code() == 128 + SIGKILL);
    CHECK(sketch() == "k10");
  }
  SUBCASE("_exit after a reset") {
    play({"reset_and_vanish"});
    CHECK(sketch() == "k10");
  }
  SUBCASE("_exit") {
    play({"vanishes"});
    CHECK(sketch() == "k10");
    CHECK(trust("lost_events") == 0);
  }
  SUBCASE("an exec that fails, and one that does not") {
    play({"becomes_another"});
    CHECK(sketch() == "k1 k2");
    CHECK(trust("lost_events") == 0);
  }
  SUBCASE("a kill while CUPTI holds records") {
    shell(format(R"(shim_ctl run -o out -- sh -c 'echo $$ >pid; exec {} hangs' &
        until test -e launched; do sleep 0.01; done
        shim_ctl report out >live; shim_ctl snapshot out -o saved; shim_ctl report saved >snapshot
        kill -KILL $(cat pid); wait $!)",
                 fixture("cuda/cuda_cases")),
          simulated());
    for (const char* name : {"live", "snapshot"}) {
      CHECK_HAS(read_text(*this / name), "; 0 lost");
      CHECK_HAS(read_text(*this / name), "that this report lacks: 3");
    }
    CHECK(work().empty());
    CHECK(trust("lost_events") == 3);
    CHECK_HAS(warnings(), "still held when their process ended: 3");
  }
  SUBCASE("an exit with work running") {
    play({"exits_early"});
    CHECK(sketch() == "k10");
    CHECK(trust("lost_events") == 1);
    CHECK_HAS(warnings(), "exits without waiting for it: 1");
  }
}

TEST_CASE_FIXTURE(Cuda,
                  "a CUDA step has its backward pass, and idle threads stay out of the lead") {
  if (is_left_out()) {
    return;
  }
  const Outcome outcome = play({"trains"});
  const Json document = report();
  std::map<std::string, int64_t> active_ns;
  for (const Json& range : document["device"]["ranges"].items()) {
    active_ns[range["name"].string()] = range["active_ns"].integer();
  }
  CHECK(active_ns == std::map<std::string, int64_t>{{"step", 600'000}, {"backward", 400'000}});
  CHECK(document["functions"].items().back()["name"] == Json("poll"));
  CHECK_HAS(outcome.err, "unfinished: poll, in which helper threads idled");
  CHECK_LACKS(outcome.err, "for at least");
}

TEST_CASE_FIXTURE(Cuda, "a forked child traces its own CUDA, and leaves its parent's alone") {
  if (is_left_out()) {
    return;
  }
  CHECK(play({"forks"}).out == "child: 0\nchild: 0\n");
  std::map<uint32_t, std::string> grids;
  for (const Event& event : work()) {
    grids[event.pid] += event.attributes["grid"].string().substr(0, 1);
  }
  std::set<std::string> by_process;
  for (const auto& [pid, sizes] : grids) {
    by_process.insert(sizes);
  }
  CHECK(by_process == std::set<std::string>{"1", "23"});
  CHECK(trust("lost_events") == 0);
}

TEST_CASE_FIXTURE(Cuda,
                  "CUPTI is loaded only when CUDA starts, and the program's own comes first") {
  if (is_left_out()) {
    return;
  }
  const Strings shows_loads{"LD_DEBUG=files"};
  CHECK_HAS(play({"kinds"}, {}, shows_loads).err, "/libcupti.so");
  for (const std::string& loads : {play({"nothing"}, {}, shows_loads).err,
                                   play({"kinds"}, {"--api", "posix"}, shows_loads).err}) {
    CHECK_LACKS(loads, "libcupti");
    CHECK_LACKS(loads, "libshim_cuda");
  }
  play({"kinds"}, {"--set", "DeviceTrace.cuda=false"});
  CHECK(work().empty());
  CHECK(calls("cudaLaunchKernel") == 2);
  play_with_own_cupti("kinds");
  CHECK(work().size() == 9);
}

TEST_CASE_FIXTURE(Cuda,
                  "when CUPTI is taken or refuses, the program runs and the report says why") {
  if (is_left_out()) {
    return;
  }
  SUBCASE("another subscriber") {
    const Outcome outcome = play_with_own_cupti("subscribes_first");
    CHECK(outcome.out == "done\n");
    CHECK_HAS(warnings(), "CUDA is not traced: CUPTI serves one tool at a time");
    CHECK(calls("puts") == 1);
  }
  SUBCASE("a later reader of records") {
    play_with_own_cupti("takes_the_records");
    CHECK(sketch() == "k1");
    CHECK(calls("cudaLaunchKernel") == 3);
    CHECK(trust("lost_events") == 2);
    CHECK_HAS(warnings(), "takes CUPTI's records: 2");
  }
  SUBCASE("no records") {
    play({"kinds"}, {}, {"FAKE_CUPTI_REFUSES=1"});
    CHECK_HAS(warnings(),
              "CUPTI cannot record a device's work: CUPTI_ERROR_INSUFFICIENT_PRIVILEGES");
    CHECK(calls("cudaLaunchKernel") == 2);
  }
  SUBCASE("a fatal error") {
    constexpr int kFirstVersionThatReports = 24;
    const int version = std::stoi(play({"fatal_error"}).out);
    CHECK_WHETHER_HAS(warnings(), "are missed: out of memory", version >= kFirstVersionThatReports);
  }
}

TEST_CASE_FIXTURE(Cuda, "a later user of CUPTI is undisturbed") {
  if (is_left_out()) {
    return;
  }
  SUBCASE("a subscriber") {
    CHECK(play_with_own_cupti("subscribes_later").out == "0 2\n");
    CHECK(sketch() == "k1");
    CHECK_HAS(warnings(), "subscribes to CUPTI itself");
  }
  SUBCASE("a reader of records") {
    CHECK(play_with_own_cupti("keeps_its_buffer").out == "0 1\n");
    CHECK_HAS(warnings(), "CUPTI's records");
  }
  SUBCASE("a library that needs a newer one") {
    CHECK(play({"needs_newer_cupti"}).out == "loaded\n");
    CHECK(sketch() == "k1 k2");
  }
}

TEST_CASE_FIXTURE(Cuda, "with no driver, the real CUPTI and the real runtime fail cleanly") {
  if (is_missing(roots())) {
    return;
  }
  if (is_present("/proc/driver/nvidia") || has_gpu()) {
    skip("there is a driver");
    return;
  }
  succeed({}, {fixture("cuda/cuda_cases"), "kinds"}, {"LD_LIBRARY_PATH="});
  CHECK_HAS(warnings(), "answers CUPTI_ERROR_");

  const Outcome bare = run({roots()});
  const Outcome profiled = profile({}, {roots()});
  CHECK(profiled.wait_status == bare.wait_status);
  CHECK_HAS(profiled.err, bare.err);
}

TEST_CASE_FIXTURE(Cuda, "advice, ranges, check and the HTML report work on simulated CUDA work") {
  if (is_left_out()) {
    return;
  }
  play({"needless_syncs", "50"}, {"-t", "cuda"});
  const Json document = report();
  CHECK_HAS(to_json(document["advice"]), "needless-syncs");
  CHECK(document["device"]["idle"]["gaps"] == Json(49));
  CHECK(document["device"]["idle"]["unknown_ns"] == Json(0));
  CHECK(document["device"]["ranges"].items().at(0)["launches"] == Json(50));
  // A kernel that ends while the thread is held up before its sync is not on the path.
  CHECK(document["device"]["critical_path"]["compute_ns"].integer() > 50'000'000);

  const auto check = [this](const char* limit) {
    const std::string rules = format(
        R"({{"rules": [{{"metric": "device.operations[step].max_ns", "max": "{}"}}]}})", limit);
    return ctl({"check", "out", write("rules.json", rules)}).exit_code();
  };
  CHECK(check("2000 us") == 0);
  CHECK(check("1999 us") == 1);
  CHECK(ctl({"report", "out", "--html", "report.html"}).exit_code() == 0);
  CHECK_HAS(read_text(*this / "report.html"), "Stream 7");
}

TEST_CASE_FIXTURE(Cuda, "on a GPU, the CUDA example agrees with its events") {
  if (is_missing(roots())) {
    return;
  }
  if (!has_gpu()) {
    skip("there is no GPU");
    return;
  }
  const Outcome outcome = succeed({"-t", "cuda"}, {roots()});
  CHECK_HAS(outcome.out, "the root of 2 is 1.4142");
  check_roots(outcome);
  CHECK_FALSE(report()["device"]["devices"].items().at(0)["model"].string().empty());
}

TEST_CASE_FIXTURE(Cuda, "on a GPU, a PyTorch step has its CUDA kernels and their launches") {
  if (is_left_out()) {
    return;
  }
  if (shell("python3 -c 'import torch; assert torch.cuda.is_available()'").wait_status != 0) {
    skip("there is no PyTorch with a GPU");
    return;
  }
  succeed({"-t", "cuda"}, {"python3", "-c", R"(
import torch
model = torch.nn.Linear(1024, 1024).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
model(torch.ones(256, 1024).cuda()).square().mean().backward()
optimizer.step()
torch.cuda.synchronize())"});
  const Json device = report()["device"];
  CHECK(device["compute_ns"].integer() > 0);
  CHECK(device["launches"]["launches"].integer() >= 8);
  CHECK_HAS(to_json(device["operations"]), "at::native::");
  CHECK_HAS(to_json(device["copies"]), SHIM_DIRECTION_TO_DEVICE);
  CHECK(trust("lost_events") == 0);
}

}  // namespace shim::test
