// The parts of steps, the finding about their loader, and the peak of memory.
#include "support/kineto_events.hpp"

namespace shim::test {
namespace {

using kineto::cells;
using kineto::launch;
using kineto::slice;
using kineto::table;

constexpr int64_t kMs = 1000;
constexpr const char* kParts = "time_ns loading_ns host_ns compute_ns communication_ns";

std::string range_ms(const std::string& name, int64_t start, int64_t end, int tid = 1,
                     int pid = 1) {
  return slice("user_annotation", name, start * kMs, end * kMs, "", tid, pid);
}

std::string loader_ms(int64_t start, int64_t end, int tid = 1, int pid = 1) {
  return range_ms("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", start, end, tid,
                  pid);
}

std::string operator_ms(int64_t start, int64_t end, int pid = 1) {
  return slice("cpu_op", "aten::mm", start * kMs, end * kMs, "", 1, pid);
}

// Its call ends at `called`.
Strings kernel_ms(int64_t called, int64_t start, int64_t end, const std::string& name = "gemm") {
  return launch(called * kMs - 1, name, start * kMs, end * kMs);
}

// Four of 100 ms.
template <class Fill>
Strings marked_steps(Fill fill, int pid = 1) {
  Strings events;
  for (int64_t start = 0; start < 400; start += 100) {
    events = events + fill(start) +
             Strings{range_ms(format("ProfilerStep#{}", start / 100), start, start + 100, 1, pid)};
  }
  return events;
}

std::string change(int at, int address, int bytes, int total, int device_type = 1, int tid = 1) {
  return format(
      "'ph':'i','cat':'cpu_instant_event','name':'[memory]','pid':1,'tid':{},'ts':{},'args':{{"
      "'Addr':{},'Bytes':{},'Total Allocated':{},'Total Reserved':{},'Device Type':{},'Device "
      "Id':0}}",
      tid, at, address, bytes, total, device_type * 4096, device_type);
}

class StepTrace : public ChromeTrace {
 public:
  Json report_on(const Strings& events) const { return report_of(file(array_of(events))); }
};

}  // namespace

TEST_CASE_FIXTURE(StepTrace,
                  "a step on the CPU is loading, operators, communication and the rest") {
  const Json report =
      report_on(marked_steps([](int64_t at) {
                  return Strings{loader_ms(at, at + 40), operator_ms(at + 10, at + 20),
                                 operator_ms(at + 45, at + 75),
                                 range_ms("gloo:all_reduce", at + 70, at + 90, 2),
                                 loader_ms(at + 90, at + 99, 3)};
                }) +
                Strings{range_ms("ProfilerStep#4", 400, 401)});
  CHECK(table(report["steps"]["each"], kParts) == Strings(4, "100000 40000 15000 30000 15000"));
  CHECK(cells(report["steps"], "count mean_ns loading_ns host_ns") == "4 100000 40000 15000");
  CHECK(table(report["advice"], "id stake_ns") == Strings{"slow-loader 160000"});
  const std::string summary = ctl({"report", "a.json"}).out;
  CHECK_HAS(summary, "num_workers above 0");
  CHECK_HAS(summary, "loading data 40.0 ms (40%); host work 15.0 ms (15%)");
}

TEST_CASE_FIXTURE(StepTrace,
                  "the loader's stake is the device's idle time, and in no other finding") {
  const Json report = report_on(marked_steps([](int64_t at) {
    return Strings{loader_ms(at, at + 70)} + kernel_ms(at + 71, at + 73, at + 85) +
           kernel_ms(at + 72, at + 85, at + 88, "ncclAllReduce") +
           kernel_ms(at + 74, at + 88, at + 110);
  }));
  const Strings steps =
      table(report["steps"]["each"], kParts + std::string(" stalled_ns in_loader_ns"));
  CHECK(steps.at(0) == "100000 70000 1000 24000 3000 2000 70000");
  CHECK(steps.at(1) == "100000 60000 1000 34000 3000 2000 70000");
  CHECK(table(report["advice"], "id stake_ns") == Strings{"slow-loader 240000"});
}

TEST_CASE_FIXTURE(StepTrace, "a loader that is hidden, or slow only to start, is no finding") {
  const Json hidden = report_on(marked_steps([](int64_t at) {
    return Strings{loader_ms(at, at + 70)} + kernel_ms(at + 75, at + 75, at + 175);
  }));
  CHECK(cells(hidden["steps"]["each"].items().at(2), kParts) == "100000 0 0 100000 0");
  CHECK(table(hidden["advice"], "id") == Strings{});

  const Json starting = report_on(marked_steps([](int64_t at) {
    return Strings{loader_ms(at, at + (at == 0 ? 80 : 1)), operator_ms(at + 80, at + 99)};
  }));
  CHECK(table(starting["advice"], "id") == Strings{});
}

TEST_CASE_FIXTURE(StepTrace, "loading is unknown where the trace shows no loader") {
  const Json report =
      report_on(marked_steps([](int64_t at) { return Strings{operator_ms(at, at + 30)}; }));
  CHECK(cells(report["steps"], "loading_ns host_ns compute_ns") == "- 70000 30000");
}

TEST_CASE_FIXTURE(StepTrace, "without marks, the last optimizer of each batch ends a step") {
  Strings events{operator_ms(0, 900)};
  Strings updates;
  for (int64_t at = 1000; at < 1300; at += 100) {
    events.push_back(loader_ms(at, at + 50));
    updates = updates + Strings{range_ms("Optimizer.step#Adam.step", at + 60, at + 70),
                                range_ms("Optimizer.step#Adam.step", at + 80, at + 100),
                                range_ms("Optimizer.step#SGD.step", at + 52, at + 55)};
  }
  const Json report = report_on(events + updates);
  CHECK(table(report["steps"]["each"], "start_ns time_ns loading_ns") ==
        Strings{"1000000 100000 50000", "1100000 100000 50000", "1200000 100000 50000"});
  CHECK(table(report["advice"], "id stake_ns") == Strings{"slow-loader 150000"});

  Strings plain{operator_ms(0, 900)};
  for (int64_t at = 1000; at < 1300; at += 100) {
    plain.push_back(range_ms("Optimizer.step#SGD.step", at, at + 10));
  }
  CHECK(table(report_on(plain)["steps"]["each"], "time_ns") == Strings(2, "100000"));
  CHECK_FALSE(report_on({operator_ms(0, 9)}).has("steps"));
}

TEST_CASE_FIXTURE(StepTrace, "processes have their own steps, however they are dealt out") {
  Strings events;
  for (int pid = 1; pid <= 3; ++pid) {
    events = events + marked_steps(
                          [pid](int64_t at) {
                            return Strings{loader_ms(at, at + 20 * int64_t{pid}, 1, pid),
                                           operator_ms(at + 70, at + 90, pid)};
                          },
                          pid);
  }
  const Json report = report_on(events);
  CHECK(cells(report["steps"], "count loading_ns") == "12 40000");
  CHECK(table(report["advice"], "stake_ns") == Strings{"240000"});
  CHECK(ctl({"report", "a.json", "--json"}, {"SHIM_CORES=3"}).json() == report);
}

TEST_CASE_FIXTURE(StepTrace, "the peak of each device's memory is held by what was live then") {
  const Json memory = report_on(
      {slice("user_annotation", "ProfilerStep#1", 0, 100),
       slice("user_annotation", "forward", 5, 40), slice("cpu_op", "aten::linear", 10, 20),
       slice("cpu_op", "aten::empty", 11, 14), change(12, 1, 100, 1100), change(15, 2, 50, 1150),
       change(16, 2, -50, 1100), change(17, 3, 20, 1120), change(30, 4, 7, 1127),
       change(35, 9, -200, 927), slice("cpu_op", "MmBackward0", 50, 60, "", 2),
       change(55, 2, 400, 1327, 1, 2), change(70, 1, -100, 1227), change(80, 5, 60, 1287),
       change(90, 1, 8, 8, 0)})["memory"];
  CHECK(table(memory["devices"], "name peak_bytes at_ns earlier_bytes reserved_bytes") ==
        Strings{"GPU 0 1327 55 800 4096", "CPU 8 90 0 -"});
  CHECK(table(memory["holders"], "device name range bytes blocks") ==
        Strings{"GPU 0 MmBackward0 - 400 1", "GPU 0 aten::linear forward 120 2",
                "CPU (no operator) - 8 1", "GPU 0 forward forward 7 1"});
  CHECK_HAS(ctl({"report", "a.json"}).out, "800 B from before the trace, 400 B from MmBackward0");

  const Json falling = report_on({change(5, 1, -300, 700), change(6, 2, 10, 710)})["memory"];
  CHECK(table(falling["devices"], "peak_bytes earlier_bytes") == Strings{"1000 1000"});
}

}  // namespace shim::test
