// Idle time, launches, copies and ranges of devices.
#include "support/cuda_script.hpp"
#include "support/device_script.hpp"
#include "support/gaudi.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(CudaScript, "each gap of a stream has one cause, and none is negative") {
  range("step", {0, 300});
  launch({0, 5}, "a", {10, 100});
  launch({6, 9}, "inside", {20, 50});
  launch({10, 15}, "b", {129, 140});
  launch({20, 25}, "c", {170, 200});
  launch({201, 205}, "d", {260, 270});
  work("orphan", {275, 280});
  stream = 8;
  launch({30, 35}, "e", {40, 50});
  launch({50, 55}, "f", {57, 60});
  const Json idle = report()["device"]["idle"];
  const std::string keys = "gaps idle_ns host_wait_ns kernel_wait_ns other_ns unknown_ns";
  CHECK(values_of(idle, keys) == "5 131000 60000 36000 30000 5000");
  CHECK(rows_of(idle["streams"], "stream " + keys) ==
        Strings{"Stream 7 4 124000 60000 29000 30000 5000", "Stream 8 1 7000 0 7000 0 0"});
  CHECK(rows_of(idle["longest"], "length_ns cause next call range") ==
        Strings{"60000 host wait d cudaLaunchKernel step", "30000 other c cudaLaunchKernel step",
                "29000 kernel wait b cudaLaunchKernel step",
                "7000 kernel wait f cudaLaunchKernel step", "5000 unknown orphan - -"});
  CHECK_HAS(text({"--show", "idle"}), "cudaLaunchKernel in step  host wait");
}

TEST_CASE_FIXTURE(CudaScript, "launch delays, outliers and queue depth") {
  launch({0, 10}, "k", {30, 35});
  launch({10, 20}, "k", {120, 130});
  launch({20, 71}, "k", {172, 173});
  launch({300, 310}, "k", {298, 400});  // by a clock that is behind
  work("k", {500, 502});
  sync({320, 401});
  sync({402, 403});
  const Json figures = report()["device"];
  const Json& launches = figures["launches"];
  CHECK(values_of(launches, "launches without_call long_delays slow_calls short_kernels") ==
        "4 1 1 1 1");
  CHECK(values_of(launches["delay"], "total_ns min_ns p50_ns p90_ns max_ns") ==
        "221000 0 20000 101000 101000");
  CHECK(rows_of(launches["streams"], "max_depth mean_depth") == Strings{"3 1.25"});
  CHECK(rows_of(figures["operations"], "runs p50_ns p90_ns") == Strings{"5 5000 102000"});
  CHECK(rows_of(figures["syncs"], "name calls total_ns max_ns") ==
        Strings{"cudaStreamSynchronize 2 82000 81000"});
}

TEST_CASE_FIXTURE(CudaScript, "copies that overlap share their time, and kinds are exact") {
  copy({0, 1}, "HtoD (Pinned -> Device)", {10, 30}, 1024);
  copy({2, 3}, "HtoD (Pageable -> Device)", {40, 41}, 0);
  copy({60, 90}, "DtoH (Device -> Pinned)", {70, 70}, 8, "cudaMemcpy");
  stream = 8;
  copy({4, 5}, "HtoD (Pinned -> Device)", {20, 35}, 1476);
  stream = 9;
  launch({6, 7}, "k", {32, 44});
  const Json figures = report()["device"];
  CHECK(rows_of(figures["copies"], "direction pageable copies blocking bytes active_ns total_ns") ==
        Strings{"host to device false 2 0 2500 25000 35000", "host to device true 1 0 0 1000 1000",
                "device to host false 1 1 8 0 0"});
  const Json::Array& copies = figures["copies"].items();
  CHECK(copies[0]["bytes_per_s"].number() == 1e8);
  CHECK_FALSE(copies[2].has("bytes_per_s"));
  CHECK(rows_of(copies[0]["sizes"], "from_bytes to_bytes copies") == Strings{"1024 2048 2"});
  CHECK(rows_of(figures["kinds"], "name time_ns") ==
        Strings{"copy 22000", "compute 8000", "compute+copy 4000"});
}

TEST_CASE_FIXTURE(CudaScript, "work belongs to the ranges of its call, whenever it ran") {
  range("step", {0, 50});
  range("layer", {1, 40});
  range("step", {2, 30});
  launch({5, 6}, "k", {100, 130});
  range("step", {60, 70});
  launch({61, 62}, "k", {200, 205});
  range("step", {80, 90});
  launch({95, 96}, "k", {300, 400});
  stream = 8;
  launch({45, 46}, "k", {120, 140});
  CHECK(rows_of(report()["device"]["ranges"],
                "name runs launches active_ns total_ns p50_ns max_ns") ==
        Strings{"step 2 3 45000 55000 5000 40000", "layer 1 1 30000 30000 30000 30000"});
}

TEST_CASE_FIXTURE(CudaScript, "the work of numbered ranges shares a row") {
  range("ProfilerStep#7", {0, 50});
  launch({5, 6}, "k", {100, 130});
  range("ProfilerStep#8", {60, 70});
  launch({61, 62}, "k", {200, 205});
  CHECK(rows_of(report()["device"]["ranges"], "name runs launches total_ns") ==
        Strings{"ProfilerStep#N 2 2 35000"});
}

TEST_CASE_FIXTURE(CudaScript, "a device section that is not chosen is left out") {
  call("cudaFree", {0, 1});
  CHECK_HAS(text({"--show", "idle"}), "no device work was recorded");
  launch({2, 3}, "void at::native::(anonymous namespace)::scale<float, at::Half>(float*, long)",
         {5, 9});
  CHECK_HAS(text({}), "\nscale<float, Half>(float*, long)  ");
  CHECK_LACKS(text({}), "critical path");
  CHECK(values_of(report({"--show", "copies"})["device"], "simulated copies idle operations") ==
        "false [] - -");
}

TEST_CASE_FIXTURE(CudaScript, "syncs beyond the room are counted, and the long one is kept") {
  launch({0, 1}, "k", {2, 1000});
  sync({2, 1001});
  for (int64_t time = 1001; time < 71001; ++time) {
    sync({time, time + 1});
  }
  launch({71001, 71002}, "k", {71002, 71003});
  const Json figures = report()["device"];
  CHECK(rows_of(figures["syncs"], "calls total_ns") == Strings{"70001 70999000"});
  CHECK(values_of(figures["critical_path"], "sync_edges compute_ns") == "1 999000");
}

TEST_CASE_FIXTURE(ScriptedDevice, "without host calls no cause is made up") {
  span("TPC 0", SHIM_KIND_COMPUTE, "a", 0, 100, {"window=1"});
  span("TPC 0", SHIM_KIND_COMPUTE, "a", 150, 200, {"window=1"});
  span("TPC 0", SHIM_KIND_COPY, "b", 900, 1000, {"window=2"});
  play();
  const Json figures = report()["device"];
  CHECK(values_of(figures["idle"], "idle_ns kernel_wait_ns unknown_ns unobserved_ns") ==
        "50 0 50 700");
  CHECK(values_of(figures["launches"], "launches without_call delay") == "0 3 -");
  CHECK(rows_of(figures["copies"], "direction bytes bytes_per_s") == Strings{"unknown - -"});
  CHECK_FALSE(figures.has("critical_path"));
  const std::string text = ctl({"report", "out", "--show", "all"}).out;
  CHECK_HAS(text, "causes: n/a");
  CHECK_HAS(text, "critical path, simulated: n/a");
}

TEST_CASE_FIXTURE(Gaudi, "a Synapse stream holds whole launches and copies, not engines' spans") {
  succeed(
      flags_for({"parseOptions.addEnqueuesFlow=true", "generalOptions.profilePhase=device-acq"}),
      {built("examples/network")});
  const Json whole = report();
  const Json& figures = whole["device"];
  const Strings streams = rows_of(figures["launches"]["streams"], "stream launches without_call");
  CHECK(streams.size() == 3);
  CHECK(std::ranges::count(streams, "Compute stream 0 6 0") == 1);
  int64_t bytes = 0;
  Names directions;
  for (const Json& copies : figures["copies"].items()) {
    directions.insert(copies["direction"].string());
    bytes += copies["bytes"].integer();
  }
  CHECK(directions == Names{"device to host", "host to device"});
  CHECK(bytes == function("synMemCopyAsync")["bytes"].integer());
  CHECK(figures["critical_path"]["host_ns"].integer() > 0);
  CHECK(whole["advice"].items().empty());
  CHECK_HAS(ctl({"report", "out", "--show", "launches"}).out, "launches, simulated: ");
}

TEST_CASE_FIXTURE(Sandbox, "alexnet's idle causes, delays, copies and syncs are the known ones") {
  const Path trace = shared_file("data/traces/alexnet.json.gz");
  if (trace.empty()) {
    return;
  }
  const Json whole = ctl({"report", trace, "--json"}).json();
  const Json& figures = whole["device"];
  CHECK(rows_of(figures["idle"]["streams"], "stream host_wait_ns kernel_wait_ns other_ns") ==
        Strings{"Stream 7 12855007000 104000 0", "Stream 20 12011718000 3000 0"});
  CHECK(figures["launches"]["launches"] == Json(98));
  CHECK(values_of(figures["launches"]["delay"], "total_ns max_ns") == "39283000 1533000");
  CHECK(rows_of(figures["copies"], "pageable copies bytes active_ns").at(0) ==
        "true 16 244403360 55503000");
  CHECK(rows_of(figures["syncs"], "name calls") ==
        Strings{"cudaDeviceSynchronize 5", "cudaStreamSynchronize 16"});
  CHECK(figures["critical_path"]["sync_edges"].integer() > 0);
  REQUIRE(rows_of(whole["advice"], "id") == Strings{"device-gaps", "pageable-copies"});
  CHECK_HAS(to_json(whole["advice"]), "6.53 s of it in cudaFree");
  CHECK_HAS(to_json(whole["advice"]), "16 copies with pageable memory (233 MiB) took 55.5 ms");
}

TEST_CASE_FIXTURE(Sandbox, "multi_stream has six streams, and no negative depth or rate") {
  const Path trace = shared_file("data/traces/multi_stream.json.gz");
  if (trace.empty()) {
    return;
  }
  const Json figures = ctl({"report", trace, "--json"}).json()["device"];
  Strings depths = rows_of(figures["launches"]["streams"], "stream max_depth");
  std::ranges::sort(depths);
  // HolisticTraceAnalysis has 946 for stream 7, since it leaves out what graphs launch.
  CHECK(depths == Strings{"Stream 25 4", "Stream 27 17", "Stream 285 4", "Stream 363 4",
                          "Stream 7 994", "Stream 84 3"});
  CHECK(figures["launches"]["without_call"].integer() > 0);
  for (const Json& stream : figures["launches"]["streams"].items()) {
    CHECK(stream["mean_depth"].number() > 0);
  }
  REQUIRE(figures["copies"].items().size() == 5);
  for (const Json& copies : figures["copies"].items()) {
    CHECK(copies["bytes_per_s"].number() > 0);
  }
  int64_t busy_ns = 0;
  for (const Json& kinds : figures["kinds"].items()) {
    busy_ns += kinds["time_ns"].integer();
  }
  CHECK(busy_ns == 1'231'461'000 - 793'037'000);
}

}  // namespace shim::test
