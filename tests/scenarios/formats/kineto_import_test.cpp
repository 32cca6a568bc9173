// Kineto's dialect of Chrome's format, and Shim's own.
#include "support/chrome_trace.hpp"

namespace shim::test {
namespace {

std::string call(const char* category, const char* name, int start, int duration, int id = 0) {
  return format("'ph':'X','cat':'{}','name':'{}','pid':40,'tid':41,'ts':{},'dur':{}{}", category,
                name, start, duration, id != 0 ? format(",'args':{{'correlation':{}}}", id) : "");
}

std::string work(const char* category, const char* name, int stream, int start, int duration,
                 int id) {
  return format(
      "'ph':'X','cat':'{}','name':'{}','pid':1,'tid':'stream {}','ts':{},'dur':{},"
      "'args':{{'stream':{},'correlation':{}}}",
      category, name, stream, start, duration, stream, id);
}

std::string small_trace() {
  return R"({"traceEvents":)" +
         ChromeTrace::array_of(
             {work("kernel", "gemm", 7, 20, 10, 1), work("Kernel", "ncclAllReduce", 20, 25, 10, 9),
              work("Memcpy", "Memcpy HtoD (Pageable -> Device)", 7, 40, 4, 2),
              work("kernel", "no length", 7, 44, 0, 4),
              "'ph':'X','cat':'gpu_user_annotation','name':'step','pid':1,'tid':7,'ts':20,'dur':24",
              work("cuda_sync", "Stream Sync", 7, 50, 9, 3),
              call("cpu_op", "ProfilerStep#1", 0, 70), call("cpu_op", "aten::mm", 10, 8),
              call("cuda_runtime", "cudaLaunchKernel", 10, 5, 1),
              call("cuda_runtime", "cudaEventQuery", 10, 0, 8),
              call("cuda_driver", "cuLaunchKernel", 19, 1, 4),
              call("Runtime", "cudaMemcpy", 38, 7, 2),
              call("cuda_runtime", "cudaStreamSynchronize", 50, 9, 3),
              "'ph':'f','cat':'ac2g','name':'ac2g','id':3,'pid':40,'tid':41,'ts':50,'bp':'e'",
              "'ph':'X','cat':'Trace','name':'PyTorch Profiler','pid':'Spans','ts':0,'dur':70"}) +
         R"(,"baseTimeNanoseconds":1711964646000000123,"distributedInfo":{"rank":"2","world_size":4.0},)"
         R"("deviceProperties":[{"id":0,"name":"other"},{"id":1,"name":"A100"}]})";
}

Strings sorted(Strings lines) {
  std::ranges::sort(lines);
  return lines;
}

// Each as "events span idle compute non-compute communication overlap".
std::string device_figures(const Json& report) {
  Strings figures;
  for (const char* key : {"events", "span_ns", "idle_ns", "compute_ns", "non_compute_ns",
                          "communication_ns", "communication_overlap_ns"}) {
    figures.push_back(to_json(report["device"][key]));
  }
  return join(figures, " ");
}

void check_round_trip(const ChromeTrace& box, const Path& input, const std::string& format) {
  CAPTURE(format);
  const Path copy = box.exported(input, format);
  const Json before = box.report_of(input);
  const Json after = box.report_of(copy);
  CHECK(after["functions"] == before["functions"]);
  CHECK(after["paths"] == before["paths"]);
  CHECK(device_figures(after) == device_figures(before));
  CHECK(after["device"]["simulated"] == before["device"]["simulated"]);
  CHECK(arrows(copy) == arrows(input));
  CHECK(open_input(copy).start_unix_ns() == open_input(input).start_unix_ns());
}

}  // namespace

TEST_CASE_FIXTURE(ChromeTrace,
                  "a Kineto trace gives calls, and the work that they put on streams") {
  const Path input = file(small_trace());
  const std::string all = join(describe_events(input), "\n");
  CHECK_HAS(all, "span compute gemm [GPU 1|A100|Stream|Stream 7|3] at 20000 for 10000");
  CHECK_HAS(all, "span communication ncclAllReduce [GPU 1|A100|Stream|Stream 20|3]");
  CHECK_HAS(all, "span sync Stream Sync [GPU 1|A100|Syncs|Stream 7 syncs|1]");
  CHECK_HAS(all, "span unknown step [GPU 1|A100|Ranges|Stream 7 ranges|1]");
  CHECK_HAS(all, "{blocking=1, correlation=2, direction=host to device, pageable=1, stream=7}");
  for (const char* part : {"call compute cudaLaunchKernel", "call copy cudaMemcpy ",
                           "call sync cudaStreamSynchronize", "span unknown PyTorch Profiler"}) {
    CHECK_HAS(all, part);
  }
  CHECK(arrows(input) == Strings{"cuLaunchKernel -enqueue-> no length",
                                 "cudaLaunchKernel -enqueue-> gemm",
                                 "cudaMemcpy -enqueue-> Memcpy HtoD (Pageable -> Device)",
                                 "cudaStreamSynchronize -enqueue-> Stream Sync"});
  const RunReader run = open_input(input);
  CHECK(run.warnings() == Strings{});
  CHECK(run.start_unix_ns() == 1711964646000000123);
  REQUIRE(run.tables().processes().size() == 1);
  const shim_process& process = run.tables().processes()[0];
  CHECK(format("{} {} {}", process.pid, process.rank, process.rank_count) == "40 2 4");
  CHECK(Strings(process.apis, process.apis + process.api_count) ==
        Strings{"user", "cpu_op", "cuda_runtime", "cuda_driver"});
  CHECK(device_figures(report_of(input)) == "4 24000 5000 10000 9000 10000 5000");
}

TEST_CASE_FIXTURE(ChromeTrace, "a stream is known however its number is written") {
  CHECK(
      imported({"'ph':'X','cat':'kernel','name':'a','pid':0,'ts':0,'dur':1,'args':{'stream':'7'}",
                "'ph':'X','cat':'kernel','name':'b','pid':0.0,'ts':1,'dur':1,'args':{'stream':7.0}",
                "'ph':'X','cat':'kernel','name':'c','tid':'t','ts':2,'dur':1"}) ==
      Strings{"Stream 7: span a 0+1000 stream=7", "Stream 7: span b 1000+1000 stream=7",
              "t: call c 2000+1000"});
}

TEST_CASE_FIXTURE(ChromeTrace, "work that the device did not time does not stretch the trace") {
  CHECK(imported({"'ph':'X','name':'a','tid':'t','ts':1712195495519689,'dur':1",
                  work("kernel", "lost", 7, 0, 0, 1)}) == Strings{"t: call a 0+1000"});
  CHECK_HAS(trace_warnings(), "work without a time from the device, which is left out: 1");
}

TEST_CASE_FIXTURE(ChromeTrace, "real Kineto traces give the exact figures") {
  const Path folder = shared_file("data/traces");
  if (folder.empty()) {
    return;
  }
  CHECK(device_figures(report_of(folder / "alexnet.json.gz")) ==
        "98 12920244000 12854103000 10630000 55511000 0 0");
  const Json report = report_of(folder / "multi_stream.json.gz");
  CHECK(device_figures(report) ==
        "7747 1231461000 793037000 210998000 227426000 187870000 2553000");
  const Json::Array& functions = report["functions"].items();
  const auto copies = std::ranges::find(functions, Json("cudaMemcpyAsync"),
                                        [](const Json& function) { return function["name"]; });
  REQUIRE(copies != functions.end());
  CHECK((*copies)["calls"] == Json(1250));
  CHECK((*copies)["total_ns"] == Json(766625000));
  CHECK(read_events(folder / "diff_base.json.gz", "ProfilerStep#1010").at(0).duration_ns ==
        122149000);
  check_round_trip(*this, folder / "alexnet.json.gz", "json");
}

TEST_CASE_FIXTURE(ChromeTrace, "an imported trace's exports read back as it was") {
  const Path input = file(small_trace());
  for (const std::string format : {"json", "gaudi-json", "hltv"}) {
    check_round_trip(*this, input, format);
    CHECK(describe_events(*this / ("copy." + format)) == describe_events(input));
    CHECK(sorted(outline(*this / ("copy." + format))) == sorted(outline(input)));
  }
  CHECK(outline(exported(input, "hltv", {"--name", "cudaLaunchKernel"})) ==
        Strings{"thread 41: call ProfilerStep#1@0>aten::mm@10000>cudaLaunchKernel 10000+5000 "
                "correlation=1"});
}

TEST_CASE_FIXTURE(ChromeTrace, "a simulated run's JSON reads back, and stays simulated") {
  succeed({}, Strings{fixture("gaudi_steps"), "launch", "launch"});
  REQUIRE(report_of("out")["device"]["simulated"] == Json(true));
  for (const char* format : {"json", "gaudi-json"}) {
    check_round_trip(*this, *this / "out", format);
  }
  shell("head -c -2000 copy.json >cut.json");
  CHECK(report_of("cut.json")["device"]["simulated"] == Json(true));
}

TEST_CASE_FIXTURE(ChromeTrace, "an export says that its MPI messages do not read back") {
  CHECK(imported({"'ph':'M','name':'shim_form','args':{'form':0,'type':'call','track name':'t'}",
                  "'ph':'X','shim':0,'name':'a','ts':0,'dur':1,'args':{'messages':[{}]}"}) ==
        Strings{"t: call a 0+1000 messages='[{}]'"});
  CHECK_HAS(trace_warnings(), "calls whose MPI messages are text only");
}

TEST_CASE_FIXTURE(ChromeTrace, "an event CSV's calls know their callers") {
  CHECK(outline(write("a.csv",
                      "Name,Trace Source,Engine,Event type,Timestamp[usec]\na,SW,t,BEGIN,1\n"
                      "b,SW,t,BEGIN,2\nb,SW,t,END,3\na,SW,t,END,4\n")) ==
        Strings{"t: call a@0>b 1000+1000", "t: call a 0+3000"});
}

TEST_CASE_FIXTURE(ChromeTrace, "a third party's plugin runs on an imported trace") {
  file(array_of({"'ph':'X','name':'read','ts':0,'dur':1,'args':{'file':'in.dat','bytes':70}",
                 "'ph':'X','name':'read','ts':2,'dur':1,'args':{'file':'in.dat','bytes':7}"}));
  const Outcome outcome = ctl({"report", "a.json", "-p", "BusiestFiles"},
                              {"HABANA_PLUGINS_LIB_PATH=" + built("examples/plugins").string()});
  CHECK_HAS(outcome.out + outcome.err, "77 bytes: in.dat");
}

}  // namespace shim::test
