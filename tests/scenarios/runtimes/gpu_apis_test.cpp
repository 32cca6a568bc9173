// HIP, Level Zero and ROCTX, with no GPU.
#include "support/leaks.hpp"
#include "support/runtimes.hpp"

namespace shim::test {
namespace {

struct GpuApis : Leaks {
  // Empty, and the test counts as skipped, if it was not built.
  static std::string built_program(const std::string& name) {
    std::string path = fixture("gpu_apis/" + name);
    if (!is_present(path)) {
      skip("the build found no library for " + name);
      path.clear();
    }
    return path;
  }

  static Strings driver() {
    return {"ZE_ENABLE_ALT_DRIVERS=" + fixture("gpu_apis/libze_driver.so")};
  }

  // The newest run's calls of that API are those that ltrace counts.
  void compare_with_ltrace(const std::string& api, const std::string& glob,
                           const std::string& program, const Strings& variables = {},
                           std::map<std::string, int64_t> traced = {}) const {
    run({"ltrace", "-o", "ltrace.txt", "-e", glob + "@MAIN", program}, variables);
    for (const std::string& line : lines_with(read_text(*this / "ltrace.txt"), "->")) {
      const size_t start = line.find("->") + 2;
      ++traced[line.substr(start, line.find('(') - start)];
    }
    std::map<std::string, int64_t> recorded;
    const Json whole = ctl({"report", "out", "--json", "--show", "all"}).json();
    for (const Json& row : whole["functions"].items()) {
      if (row["api"].string() == api) {
        recorded[row["name"].string()] = row["calls"].integer();
      }
    }
    CHECK(recorded.size() > 5);
    CHECK(recorded == traced);
  }

  Json attribute(const std::string& name, const char* key, size_t index = 0) const {
    return events(name).at(index).attributes[key];
  }
};

}  // namespace

TEST_CASE_FIXTURE(GpuApis, "calls of the real HIP library are those that ltrace counts") {
  const std::string program = built_program("hip_without_gpu");
  if (program.empty()) {
    return;
  }
  const Strings no_gpu{"HIP_VISIBLE_DEVICES=-1"};
  CHECK(succeed({}, {program}, no_gpu).out == run({program}, no_gpu).out);
  compare_with_ltrace("hip", "hip*", program, no_gpu);
  CHECK(attribute("hipGetDeviceCount", "error") == Json("hipErrorNoDevice"));
  CHECK(attribute("hipGetLastError", "error").is_null());
  CHECK_LACKS(to_json(report()["trust"]["unseen"]), "hip");
}

TEST_CASE_FIXTURE(GpuApis, "HIP calls have bytes, kernels and handles, and newer ones are named") {
  const std::string program = built_program("hip_work_7");
  if (program.empty()) {
    return;
  }
  CHECK(succeed({}, {program}).out == "4.5\n");
  CHECK(calls("hipMalloc") == 3);  // and not the library's own
  CHECK(attribute("hipMalloc", "allocated_bytes") == Json(4096));
  CHECK(attribute("hipMalloc", "error", 1) == Json("hipErrorOutOfMemory"));
  CHECK(attribute("hipStreamQuery", "error").is_null());
  CHECK(function("hipMemcpy")["bytes"] == Json(3000));
  CHECK(function("hipMemcpy_spt")["bytes"] == Json(10));
  CHECK(function("hipMemsetD32")["bytes"] == Json(400));
  CHECK(attribute("hipLaunchKernel", "kernel") == Json("scale"));
  CHECK_HAS(ctl({"report", "out", "--group-by", "kernel"}).out, "gemm");
  CHECK_HAS(to_json(report()["trust"]["unseen"]), "hipOfALaterRelease");

  check({program}, {"--set", "LeakChecker.heap=false"});
  CHECK(findings() ==
        Strings{"a stream left: not_released 1/0", "memory left: not_released 1/512"});
}

TEST_CASE_FIXTURE(GpuApis, "a later major release of HIP is left alone, and named as unseen") {
  const std::string program = built_program("hip_work_8");
  if (program.empty()) {
    return;
  }
  CHECK(succeed({}, {program}).out == "4.5\n");
  CHECK(events("hipMalloc").empty());
  CHECK_HAS(to_json(report()["trust"]["unseen"]), "libamdhip64.so.8");
}

TEST_CASE_FIXTURE(GpuApis, "calls of the real Level Zero loader are those that ltrace counts") {
  const std::string program = built_program("ze_work");
  if (program.empty()) {
    return;
  }
  CHECK(succeed({}, {program}, driver()).out == run({program}, driver()).out);
  // ltrace cannot see a function that is fetched by name.
  compare_with_ltrace("level_zero", "ze*", program, driver(), {{"zeMemFreeExt", 1}});
  CHECK(attribute("zeMemAllocHost", "error") == Json("ZE_RESULT_ERROR_UNSUPPORTED_SIZE"));
  CHECK(attribute("zeCommandQueueSynchronize", "error").is_null());
  CHECK(function("zeCommandListAppendMemoryCopy")["bytes"] == Json(1000));
  CHECK(attribute("zeCommandListAppendLaunchKernel", "kernel") == Json("scale"));
  CHECK(attribute("zeCommandListAppendLaunchKernel", "kernel", 3).string().starts_with("kkkkkkkk"));
  CHECK(warnings().empty());
  CHECK_LACKS(to_json(report()["trust"]["unseen"]), "ze");

  check({program}, {"--set", "LeakChecker.heap=false"}, driver());
  CHECK(findings() == Strings{"kernels left: not_released 1/0", "kernels left: not_released 1/0",
                              "memory left: not_released 1/512"});
  succeed({}, {program, "table"}, driver());
  CHECK_HAS(warnings(), "dispatch tables");
}

TEST_CASE_FIXTURE(Runtimes,
                  "ROCTX ranges, marks and thread names are recorded, from two libraries") {
  const Strings command{fixture("gpu_apis/roctx_ranges"),
                        fixture("gpu_apis/roctx_new/librocprofiler-sdk-roctx.so.1")};
  CHECK(succeed({}, command).out == run(command).out);
  CHECK(trust("unfinished_calls") == 0);
  CHECK(warnings().empty());
  const Json ranges = whole_report()["ranges"];
  CHECK(row(ranges, "name", "step")["calls"] == Json(3));
  CHECK(row(row(ranges, "name", "inner")["functions"], "name", "fflush")["calls"] == Json(3));
  CHECK(row(ranges, "name", "second library")["calls"] == Json(6));
  CHECK(row(ranges, "name", "handed over")["calls"] == Json(1));
  CHECK(row(ranges, "name", "handed over")["total_ns"].integer() >= 19'000'000);
  CHECK(events("ending").at(0).track == "the thread that ends it");
  succeed({"--api", "posix"}, command);
  CHECK(events("step").empty());
}

}  // namespace shim::test
