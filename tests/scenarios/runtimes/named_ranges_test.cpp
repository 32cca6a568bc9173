// Kokkos and NVTX.
#include "support/runtimes.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Runtimes, "Kokkos kernels, regions and sections are named ranges") {
  if (!has("kokkos_kernels")) {
    return;
  }
  CHECK(succeed({}, {program("kokkos_kernels")}).out == "499500\n");
  const Json ranges = whole_report()["ranges"];
  for (const char* name : {"step", "fill", "add up", "overlapping"}) {
    CHECK_MESSAGE(row(ranges, "name", name)["calls"] == Json(3), name);
  }
  CHECK(row(ranges, "name", "overlapping")["min_ns"].integer() >= 9'000'000);
  CHECK(events("fill").at(0).depth == 1);
  CHECK(calls("scan") == 1);
  CHECK(function("Kokkos::deep_copy")["bytes"] == Json(8000));
  CHECK(events("done").at(0).type == "instant");
  CHECK(check(R"({"metric": "ranges[add up].calls", "max": 2})") == 1);

  CHECK_HAS(run({program("kokkos_kernels")}, preloaded("1")).err, "add up");
  succeed({"--api", "posix"}, {program("kokkos_kernels")});
  CHECK(events("fill").empty());
}

TEST_CASE_FIXTURE(Runtimes, "a Kokkos tool that the user names is the one that Kokkos loads") {
  if (!has("kokkos_kernels")) {
    return;
  }
  const Strings kernels{program("kokkos_kernels")};
  const std::string tool = fixture("libsample.so");
  CHECK_HAS(succeed({}, kernels, {"KOKKOS_PROFILE_LIBRARY=" + tool}).err,
            "KOKKOS_PROFILE_LIBRARY names another tool");
  CHECK(events("fill").empty());
  CHECK_HAS(succeed({}, kernels + Strings{"--kokkos-tools-library=" + tool}).out, "499500");
  CHECK_HAS(warnings(), "--kokkos-tools-library names another tool");
}

TEST_CASE_FIXTURE(Runtimes, "NVTX ranges, marks and thread names are recorded in all their forms") {
  if (!has("nvtx_ranges")) {
    return;
  }
  CHECK(succeed({}, {program("nvtx_ranges")}).out == run({program("nvtx_ranges")}).out);
  CHECK(trust("unfinished_calls") == 0);
  const Json ranges = whole_report()["ranges"];
  CHECK(row(row(ranges, "name", "wide \u00E9\U0001F600")["functions"], "name", "fflush")["calls"] ==
        Json(3));
  CHECK(row(ranges, "name", "step")["calls"] == Json(3));
  CHECK(events("step").size() == 6);  // with the marks of that name
  CHECK(row(ranges, "name", "solver:iterate")["calls"] == Json(2));
  CHECK(row(ranges, "name", "crossing")["calls"] == Json(2));
  CHECK(row(ranges, "name", "(unnamed)")["calls"] == Json(2));
  if (run({program("nvtx_ranges")}).out.ends_with("payloads\n")) {
    CHECK(row(ranges, "name", "payloads:init")["calls"] == Json(1));
    CHECK(row(ranges, "name", "payloads:(unnamed)")["calls"] == Json(2));
  }
  CHECK(events("ending").at(0).track == "the thread that ends it");
  CHECK(events("never ended").at(0).type == "instant");
  CHECK_HAS(read_text(run_directory() / "timeline.json"), "nvtx ranges");
  CHECK_HAS(run({program("nvtx_ranges")}, preloaded("1")).err, "solver:iterate");
}

TEST_CASE_FIXTURE(Runtimes, "an NVTX range that ends on another thread has its whole time") {
  if (!has("nvtx_ranges")) {
    return;
  }
  for (const char* template_name : {"default", "totals"}) {
    succeed({"-t", template_name}, {program("nvtx_ranges")});
    CHECK(calls("handed over") == 1);
    CHECK(check(R"({"metric": "ranges[handed over].total_ns", "min": "49 ms"})") == 0);
  }
}

TEST_CASE_FIXTURE(Runtimes, "a program without these runtimes loads none of their adapters") {
  const std::string maps = succeed({}, {"cat", "/proc/self/maps"}).out;
  CHECK_HAS(maps, "libshim_posix");
  for (const char* library :
       {"libshim_openmp", "libshim_pthread", "libshim_kokkos", "libshim_nvtx", "libshim_roctx",
        "libshim_openacc", "libshim_hip", "libshim_level_zero"}) {
    CHECK_LACKS(maps, library);
  }
}

}  // namespace shim::test
