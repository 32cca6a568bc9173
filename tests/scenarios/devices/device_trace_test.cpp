#include <shim/device.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "support/arrows.hpp"
#include "support/device_script.hpp"

namespace shim::test {
namespace {

struct OpenCl : Profile {
  // Kernels are compiled once for all tests.
  static Strings pocl() { return {"POCL_CACHE_DIR=" + built("tests/pocl_cache").string()}; }
  static Strings fake() { return {"OCL_ICD_VENDORS=" + fixture("opencl/libfake_icd.so")}; }

  Outcome play(const Strings& arguments, const Strings& flags = {}) {
    return succeed(flags, Strings{fixture("opencl/opencl_cases")} + arguments, pocl());
  }

  // In the order of their enqueues.
  std::vector<Event> commands(const std::string& name = "") const {
    std::vector<Event> found = events(name);
    std::erase_if(found, [](const Event& event) { return !event.attributes.has("launch"); });
    std::ranges::sort(found, {},
                      [](const Event& event) { return event.attributes["launch"].integer(); });
    return found;
  }

  Strings times_of(const std::string& name) const {
    Strings lines;
    for (const Event& event : commands(name)) {
      lines.push_back(format("{} {} {}", event.attributes[SHIM_KEY_QUEUED_NS].integer(),
                             event.attributes[SHIM_KEY_SUBMITTED_NS].integer(), event.duration_ns));
    }
    return lines;
  }

  // Counts each "from -name-> to", and checks that they point forward in time.
  std::map<std::string, int> arrows() const {
    const std::vector<Arrow> all = arrows_in(run_directory());
    std::map<std::string, int> counts;
    size_t backwards = 0;
    for (const Arrow& arrow : all) {
      backwards += arrow.delay_ns < 0 ? 1U : 0U;
      ++counts[format("{} -{}-> {}", arrow.from, arrow.name, arrow.to)];
    }
    // HostProfiler reads the clock after DeviceTrace, and a thread may be held up between them.
    CHECK(backwards <= 1 + all.size() / 50);
    return counts;
  }

  // Of the case "rounds": k3 is the third launch, and c3 the third copy.
  std::string traced_rounds(const Strings& settings, Strings flags = {}) {
    const bool starts_and_stops = !flags.empty();
    for (const std::string& setting : settings) {
      flags = flags + Strings{"--set", "DeviceTrace." + setting};
    }
    play({"rounds", starts_and_stops ? "1" : "0"}, flags);
    Strings names;
    for (const Event& event : commands()) {
      names.push_back(event.name == "bump"
                          ? "k" + event.attributes["global size"].string()
                          : format("c{}", event.attributes["bytes"].integer() / 4));
    }
    return join(names, " ");
  }
};

Strings lines_of(const std::string& text) { return lines_with(text, " "); }

}  // namespace

TEST_CASE_FIXTURE(OpenCl, "each kind of OpenCL command is recorded with its own times") {
  const Outcome outcome = play({"kinds"});
  CHECK(times_of("bump") == lines_of(outcome.out));
  Strings seen;
  for (const Event& event : commands()) {
    seen.push_back(
        format("{}, {}, {}{}{}", event.track, event.name, event.attributes["bytes"].integer(),
               event.attributes["global size"].string(), event.attributes["local size"].string()));
  }
  CHECK(seen == Strings{"Queue 1, WriteBuffer, 128", "Queue 1, bump, 08x24x1",
                        "Queue 1 markers, MarkerWithWaitList, 0",
                        "Queue 1 markers, BarrierWithWaitList, 0", "Queue 1, WriteImage, 96",
                        "Queue 1, MapBuffer, 64", "Queue 1, UnmapMemObject, 0"});
  const Json device = report()["device"];
  CHECK(device["events"] == Json(5));
  CHECK(device["simulated"] == Json(false));
  CHECK(device["compute_ns"].integer() == commands("bump").at(0).duration_ns);
  auto drawn = arrows();
  CHECK(drawn.size() == 9);
  CHECK(drawn["clEnqueueNDRangeKernel -enqueue-> bump"] == 1);
  CHECK(drawn["WriteBuffer -wait list-> bump"] == 1);
  CHECK(drawn["bump -wait list-> MarkerWithWaitList"] == 1);
}

TEST_CASE_FIXTURE(OpenCl, "a program cannot see DeviceTrace's flag or events") {
  const Outcome plain = run({fixture("opencl/opencl_cases"), "looks"}, pocl());
  CHECK(lines_with(plain.out, "times -7 1 7").size() == 4);
  CHECK(lines_with(plain.out, "times 0 0 8").size() == 2);
  CHECK(play({"looks"}).out == plain.out);
  CHECK(trust("device_events") == 6);
  CHECK(calls("clGetEventProfilingInfo") == 6);
  CHECK(calls("clGetEventInfo") == 6);
  CHECK(arrows()["clSetUserEventStatus -wait list-> bump"] == 6);
  CHECK(play({"looks"}, {"-t", "profile_api"}).out == plain.out);
}

TEST_CASE_FIXTURE(OpenCl, "threads share in-order and out-of-order queues") {
  play({"threads", "200"});
  CHECK(trust("device_events") == 1601);
  CHECK(trust("unfinished_commands") == 0);
  auto drawn = arrows();
  CHECK(drawn["clEnqueueTask -enqueue-> bump"] == 1601);
  CHECK(drawn["bump -wait list-> bump"] == 800);
}

TEST_CASE_FIXTURE(OpenCl, "a program that keeps making queues needs few lanes") {
  play({"many", "2000"});
  CHECK(trust("device_events") == 2000);
  CHECK(report()["device"]["devices"].items().at(0)["units"].items().at(0)["engines"] == Json(1));
}

TEST_CASE_FIXTURE(OpenCl, "commands that nobody waits for are recorded or counted") {
  for (const std::string name : {"abandon", "killed"}) {
    const Outcome outcome = profile({}, {fixture("opencl/opencl_cases"), name}, pocl());
    CHECK(outcome.signal() == (name == "killed" ? SIGKILL : 0));
    CHECK_HAS(outcome.err, "0 lost, 2 unfinished;");
    CHECK_HAS(outcome.err, " elapsed\n  device commands: 2 never completed\n");
    CHECK(trust("device_events") == 3);
    CHECK(trust("unfinished_commands") == 2);
  }
}

TEST_CASE_FIXTURE(OpenCl, "a failed command is flagged, and is not work") {
  const Outcome outcome = play({"fail"});
  CHECK(outcome.out == run({fixture("opencl/opencl_cases"), "fail"}, pocl()).out);
  CHECK_HAS(outcome.err, "device commands: 1 failed\n");
  CHECK(trust("device_events") == 0);
  CHECK(commands("bump").at(0).attributes["status"].integer() < 0);
}

TEST_CASE_FIXTURE(OpenCl, "DeviceTrace's phases and ranges choose the commands") {
  CHECK(traced_rounds({}) == "c1 k1 c2 k2 c3 k3 c4 k4 c5 k5 c6 k6");
  CHECK(traced_rounds({"phase=enq", "ranges=2-3,6"}) == "k2 k3 k6");
  CHECK(report()["device"]["windows"] == Json(3));
  CHECK(traced_rounds({"phase=multi-enq", "ranges=2-3,6"}) == "k2 c3 k3 k6");
  CHECK(traced_rounds({"ranges=5-"}) == "k5 c6 k6");
  CHECK(traced_rounds({"phase=mem", "ranges=1,4"}) == "c1 c4");
  CHECK(traced_rounds({}, {"-t", "default"}) == "c1 k1 c2 k2 c3 k3 c4 k4 c5 k5");
  CHECK(traced_rounds({}, {"-t", "profile_api"}) == "c3 k3 c4 k4 c5 k5");
  CHECK(traced_rounds({"ranges=1-2"}, {"-t", "profile_api"}) == "k3 c4 k4");
  CHECK(traced_rounds({"ranges=20-30"}).empty());
  CHECK_HAS(warnings(), "took none of the 12 commands");
}

TEST_CASE_FIXTURE(OpenCl,
                  "a plugin that holds an enqueue up does not make its command look early") {
  play({"rounds", "0"},
       {"-p", "DeviceTrace,FaultInjector,HostProfiler", "--set",
        "FaultInjector.functions=clEnqueue*", "--set", "FaultInjector.delay_us=20000"});
  CHECK(arrows()["clEnqueueNDRangeKernel -enqueue-> bump"] == 6);
}

TEST_CASE_FIXTURE(OpenCl, "PoCL's command buffers go through the chain") {
  CHECK(play({"command_buffer"}).out == "1\n");
  CHECK(calls("clCommandNDRangeKernelKHR") == 1);
  CHECK(arrows()["clEnqueueCommandBufferKHR -enqueue-> CommandBufferKHR"] == 1);

  // No plugin hooks the lookup itself.
  play({"command_buffer"}, {"-p", "HostProfiler", "--set", "HostProfiler.functions=clFinalize*"});
  CHECK(trust("calls") == 1);
}

TEST_CASE_FIXTURE(OpenCl, "two platforms keep their own functions and their drifting clocks") {
  const Outcome outcome =
      succeed({}, {fixture("opencl/opencl_platforms"), "300", "100000"}, fake());
  CHECK(outcome.out == "0 events left\n");
  const std::vector<Event> enqueues = events("clEnqueueMemcpyINTEL");
  const std::vector<Event> waits = events("clFinish");
  const std::vector<Event> copies = commands();
  REQUIRE(copies.size() == 1800);
  REQUIRE(enqueues.size() == 1800);
  std::set<std::string> durations;
  int ends_in_wait = 0;
  for (size_t index = 0; index < copies.size(); ++index) {
    const Event& copy = copies[index];
    const Event& wait = waits.at(index / 3);
    if (index > 0) {
      const Event& before = index % 3 == 0 ? waits.at(index / 3 - 1) : enqueues[index - 1];
      CHECK(copy.start_ns >= before.start_ns + before.duration_ns);
    }
    const int64_t end_ns = copy.start_ns + copy.duration_ns;
    ends_in_wait += end_ns <= wait.start_ns + wait.duration_ns ? 1 : 0;
    if (const size_t next_round = index / 3 * 3 + 3; next_round < enqueues.size()) {
      CHECK(end_ns <= enqueues[next_round].start_ns);
    }
    durations.insert(format("{} {}", copy.track, copy.duration_ns));
  }
  // As in arrows(), a few may lie between the two plugins' readings of the clock.
  CHECK(ends_in_wait > 1700);
  CHECK((durations == std::set<std::string>{"Queue 1 101000", "Queue 2 99000"}));
  CHECK(report()["device"]["devices"].items().size() == 2);
  CHECK(arrows()["MemcpyINTEL -wait list-> MemcpyINTEL"] == 600);
}

TEST_CASE_FIXTURE(OpenCl, "zero stamps are flagged and counted") {
  CHECK_HAS(succeed({}, {fixture("opencl/opencl_platforms"), "1", "0"}, fake()).err,
            "device commands: 6 had no usable start and end\n");
  CHECK(trust("device_events") == 0);
  CHECK(commands().at(0).attributes["problem"] == Json("no times"));
  succeed({}, {fixture("opencl/opencl_platforms"), "1", "1"}, fake());
  CHECK(trust("device_events") == 6);
  CHECK(trust("commands_without_delays") == 6);
  CHECK_FALSE(commands().at(0).attributes.has(SHIM_KEY_QUEUED_NS));
}

TEST_CASE_FIXTURE(OpenCl, "clpeak's launch latency is that of the recorded commands") {
  const Outcome outcome = succeed({}, {"clpeak", "--kernel-latency", "--use-event-timer"}, pocl());
  const std::vector<Event> launches = commands();
  REQUIRE(static_cast<int64_t>(launches.size()) == calls("clEnqueueNDRangeKernel"));
  // It leaves out two launches, and averages queued -> start in single precision.
  double total_us = 0;
  for (const Event& launch : std::span(launches).subspan(2)) {
    total_us += static_cast<double>(launch.attributes[SHIM_KEY_QUEUED_NS].integer() +
                                    launch.attributes[SHIM_KEY_SUBMITTED_NS].integer()) /
                1000;
  }
  const std::string line = lines_with(outcome.out, "Kernel launch latency").at(0);
  const double own_us = std::stod(line.substr(line.find(':') + 1));
  CHECK(std::abs(total_us / static_cast<double>(launches.size() - 2) - own_us) <
        0.05 + own_us / 1000);
}

TEST_CASE_FIXTURE(OpenCl, "CLBlast's kernels have their events' times") {
  const Outcome outcome = succeed({}, {fixture("opencl/opencl_gemv")}, pocl());
  CHECK(lines_of(outcome.out).size() == 5);
  CHECK(calls("clEnqueueNDRangeKernel") == 5);
  CHECK(times_of(commands().at(0).name) == lines_of(outcome.out));
  CHECK(commands().at(0).name.starts_with("Xgemv"));
}

TEST_CASE_FIXTURE(OpenCl, "pyopencl's kernels have their events' times") {
  const Outcome outcome = succeed({}, {"/usr/bin/python3", "-c", R"(
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
kernel = cl.Program(context, "kernel void idle() {}").build().idle
for _ in range(3):
    event = kernel(queue, (4,), None)
    event.wait()
    times = event.profile
    print(times.submit - times.queued, times.start - times.submit, times.end - times.start)
assert cl.CommandQueue(context).properties == 0)"},
                                  pocl());
  CHECK(lines_of(outcome.out).size() == 3);
  CHECK(times_of("idle") == lines_of(outcome.out));
}

TEST_CASE_FIXTURE(OpenCl, "the pipeline example reports its stages after a warm-up") {
  succeed({}, {built("examples/pipeline"), "20"}, pocl());
  auto drawn = arrows();
  CHECK(drawn["reader -wait list-> compute"] == 20);
  CHECK(drawn["compute -wait list-> reader"] == 17);
  const Json device = ctl({"report", "out", "--warm-up", "5", "--json"}).json()["device"];
  REQUIRE(device["operations"].items().size() == 3);
  for (const Json& stage : device["operations"].items()) {
    CHECK(stage["runs"] == Json(15));
  }
  const Event last = commands("writer").back();
  CHECK(device["pipeline"]["end_to_end_ns"].integer() ==
        last.start_ns + last.duration_ns - commands("reader").at(5).start_ns);
}

TEST_CASE_FIXTURE(ScriptedDevice, "overlap and end-to-end time are not sums of durations") {
  span("Queue 1", SHIM_KIND_COMPUTE, "reader", 0, 900, {"queued ns=999", "submitted ns=999"});
  span("Queue 2", SHIM_KIND_COMPUTE, "writer", 900, 1000);
  span("Queue 1", SHIM_KIND_COMPUTE, "reader", 1000, 1100, {"queued ns=10", "submitted ns=2"});
  span("Queue 1", SHIM_KIND_COMPUTE, "reader", 1100, 1400, {"queued ns=30", "submitted ns=4"});
  span("Queue 2", SHIM_KIND_COMPUTE, "writer", 1050, 1150);
  span("Queue 2", SHIM_KIND_COMPUTE, "writer", 1350, 1450);
  const std::string summary = play({"warm_up=1"});
  CHECK_HAS(summary, "each operation's first 1 run, 2 in all");
  CHECK_HAS(summary, "reader              writer       150 ns            75%");
  const Json device_figures = report()["device"];
  CHECK(
      to_json(device_figures["pipeline"]) ==
      R"({"warm_up":1,"cut_runs":2,"end_to_end_ns":450,"busy_ns":450,"sum_ns":600,)"
      R"("overlaps":[{"first":"reader","second":"writer","overlap_ns":150,"second_share":0.75}]})");
  CHECK_HAS(to_json(device_figures["operations"].items().at(0)),
            R"("min_ns":100,"mean_ns":200,"p50_ns":100,"p90_ns":300,"p99_ns":300,)"
            R"("max_ns":300,)"
            R"("queued":{"min_ns":10,"mean_ns":20,"max_ns":30},)"
            R"("submitted":{"min_ns":2,"mean_ns":3,"max_ns":4})");
  CHECK(device_figures["span_ns"] == Json(1450));
  CHECK_HAS(ctl({"report", "out", "--warm-up", "9"}).out, "nothing is left");
  CHECK_HAS(ctl({"report", "out", "--warm-up", "many"}).err, "warm_up");
}

}  // namespace shim::test
