// The critical path through host calls and device work.
#include <random>

#include "support/cuda_script.hpp"
#include "support/gaudi.hpp"

namespace shim::test {
namespace {

const std::string kCauses =
    "host_ns launch_delay_ns compute_ns copy_ns communication_ns other_work_ns kernel_wait_ns "
    "unknown_ns unobserved_ns";

void check_sums(const Json& path) {
  int64_t causes_ns = 0;
  for (const std::string& key : split(kCauses, ' ')) {
    CHECK(path[key].integer() >= 0);
    causes_ns += path[key].integer();
  }
  int64_t names_ns = 0;
  for (const Json& row : path["names"].items()) {
    names_ns += row["time_ns"].integer();
  }
  CHECK(path["length_ns"].integer() == causes_ns);
  CHECK(names_ns + path["unobserved_ns"].integer() == causes_ns);
  CHECK(path["end_ns"].integer() - path["start_ns"].integer() - path["sync_ns"].integer() ==
        causes_ns);
}

struct CriticalPath : CudaScript {
  Json path(const Strings& flags = {}) {
    Json found = report(flags)["device"]["critical_path"];
    check_sums(found);
    return found;
  }

  Strings names() { return rows_of(path()["names"], "name cause time_ns"); }
};

}  // namespace

TEST_CASE_FIXTURE(CriticalPath, "the path follows launches, streams and syncs, which weigh 0") {
  launch({0, 10}, "first", {14, 100});
  launch({20, 30}, "second", {102, 300});
  sync({40, 307});
  call("cudaMalloc", {310, 2310});
  copy({2320, 2400}, "DtoH (Device -> Pinned)", {2325, 2390}, 8, "cudaMemcpy");
  launch({2400, 2408}, "ncclAllReduce", {2409, 2500});
  stream = 8;
  launch({31, 35}, "beside", {40, 250});
  CHECK(values_of(path(), kCauses) == "2031000 10000 284000 65000 91000 0 2000 0 0");
  CHECK(values_of(path(), "sync_edges sync_ns inferred_edges") == "2 17000 0");
  CHECK(names() == Strings{"cudaMalloc host 2000000", "second compute 198000",
                           "ncclAllReduce communication 91000", "first compute 86000",
                           "Memcpy DtoH (Device -> Pinned) copy 65000",
                           "cudaLaunchKernel host 18000", "before cudaMemcpy host 13000",
                           "Memcpy DtoH (Device -> Pinned) launch delay 5000",
                           "first launch delay 4000", "before second kernel wait 2000",
                           "ncclAllReduce launch delay 1000"});
  CHECK(values_of(path({"--to", "305us"}), "compute_ns sync_edges") == "284000 0");
}

TEST_CASE_FIXTURE(CriticalPath, "a long wait that ends with another stream's work was for that") {
  launch({0, 5}, "producer", {5, 1000});
  stream = 8;
  launch({10, 15}, "consumer", {1003, 1100});
  CHECK(names() == Strings{"producer compute 995000", "consumer compute 97000",
                           "cudaLaunchKernel host 5000", "before consumer kernel wait 3000"});
  CHECK(path()["inferred_edges"] == Json(1));

  clear();
  launch({990, 995}, "independent", {1003, 1100});
  stream = 7;
  launch({0, 5}, "producer", {5, 1000});
  CHECK(values_of(path(), "host_ns launch_delay_ns compute_ns") == "995000 8000 97000");
}

TEST_CASE_FIXTURE(CriticalPath, "the path passes to a thread that fell silent") {
  thread = 101;
  launch({0, 5}, "old", {5, 10});
  launch({5010, 5015}, "backward", {5015, 5100});
  thread = 100;
  launch({20, 25}, "forward", {25, 5000});
  sync({30, 5000});
  CHECK(names().at(0) == "forward compute 4975000");
}

TEST_CASE_FIXTURE(CriticalPath, "the path's parts add up whatever the times") {
  std::mt19937_64 random(3);  // NOLINT(cert-msc51-cpp)
  for (const uint64_t limit : {5ULL, 300ULL, 20'000ULL, 5'000'000ULL, 1ULL << 50}) {
    clear();
    const auto any_time = [&] {
      const auto start = static_cast<int64_t>(random() % limit);
      return Time{start, start + static_cast<int64_t>(random() % (limit / 4 + 1))};
    };
    for (int index = 0; index < 200; ++index) {
      thread = 100 + static_cast<int>(random() % 3);
      device = static_cast<int>(random() % 2);
      stream = static_cast<int>(random() % 4);
      const Time called = any_time();
      if (index % 4 == 0) {
        sync(called);
      } else if (index % 4 == 1) {
        copy(called, "HtoD (Pageable -> Device)", any_time(), INT64_MAX);
      } else {
        launch(called, index % 4 == 2 ? "k" : "ncclKernel", any_time());
      }
    }
    const std::string json = text({"--json"});
    const Json whole = parse_json(json, "the report");
    check_sums(whole["device"]["critical_path"]);
    CHECK_LACKS(to_json(whole["device"]) + to_json(whole["advice"]), "\":-");
  }
}

TEST_CASE_FIXTURE(Gaudi, "the path goes through a recipe's nodes, and not between windows") {
  succeed(flags_for({"parseOptions.addEnqueuesFlow=true", "parseOptions.addDataFlow=true"}),
          {built("examples/network")});
  const Json path = report()["device"]["critical_path"];
  check_sums(path);
  CHECK(std::ranges::count(rows_of(path["names"], "name cause"), "down/gemm compute") == 1);
  CHECK(path["unobserved_ns"].integer() > 0);
}

TEST_CASE_FIXTURE(Profile, "the path follows OpenCL's wait lists across queues") {
  succeed({}, {built("examples/pipeline"), "10"},
          {"POCL_CACHE_DIR=" + built("tests/pocl_cache").string()});
  const Json figures = report()["device"];
  check_sums(figures["critical_path"]);
  CHECK(figures["critical_path"]["stream"] == Json("Queue 3"));
  CHECK(values_of(figures["launches"], "launches without_call") == "31 0");
  CHECK(rows_of(figures["copies"], "direction copies blocking bytes") ==
        Strings{"device to host 1 1 4"});
}

}  // namespace shim::test
