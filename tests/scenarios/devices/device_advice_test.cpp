// Advice about devices: each planted fault makes its one finding, and sound habits make none.
#include "support/cuda_script.hpp"

namespace shim::test {
namespace {

struct Habits : CudaScript {
  // Calls `step(start)` for each, a `period` apart.
  template <class Step>
  void repeat(int64_t count, int64_t period, Step step) {
    clear();
    for (int64_t index = 0; index < count; ++index) {
      step(index * period);
    }
  }

  Strings advice() { return rows_of(report()["advice"], "id stake_ns"); }
  std::string evidence() { return text({"--show", "advice"}); }
};

struct RealHabits : Profile {
  Strings advice_on(const std::string& habit) {
    succeed({"--api", "opencl"}, {fixture("opencl/opencl_habits"), habit},
            {"POCL_CACHE_DIR=" + built("tests/pocl_cache").string()});
    Strings ids = rows_of(report()["advice"], "id");
    ids.emplace_back("nothing");
    return ids;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Habits, "a sync between kernels is needless, unless something is copied back") {
  const auto step = [this](int64_t start) {
    range("solve", {start, start + 99});
    launch({start, start + 5}, "k", {start + 20, start + 30});
    sync({start + 5, start + 95});
  };
  // The kernels are tiny and the device is mostly idle too, but for the same reason.
  repeat(101, 100, step);
  CHECK(advice() == Strings{"needless-syncs 9000000"});
  CHECK_HAS(evidence(), "100 of cudaStreamSynchronize emptied the device");
  CHECK_HAS(evidence(), "the first at 0.000005 s: cudaStreamSynchronize in solve");

  repeat(101, 1000, [this](int64_t start) {
    launch({start, start + 5}, "k", {start + 20, start + 940});
    copy({start + 5, start + 9}, "DtoH (Device -> Pinned)", {start + 940, start + 942});
    sync({start + 10, start + 990});
  });
  CHECK(advice().empty());

  repeat(101, 1000, [this](int64_t start) {
    stream = 1 - stream % 2;
    launch({start, start + 5}, "k", {start + 20, start + 940});
    sync({start + 10, start + 990});
  });
  CHECK(advice().empty());
}

TEST_CASE_FIXTURE(Habits, "a sync is not blamed for the host's long work after it") {
  repeat(31, 10'000, [this](int64_t start) {
    launch({start, start + 5}, "k", {start + 5, start + 105});
    sync({start + 5, start + 105});
    call("cudaMalloc", {start + 300, start + 9100});
  });
  CHECK(advice() == Strings{"low-utilisation 293850000"});
  CHECK_HAS(evidence(), "8.80 ms of it in cudaMalloc");
  CHECK_HAS(evidence(), "The host is late");
}

TEST_CASE_FIXTURE(Habits, "tiny launches cost the pauses before them") {
  const auto step = [this](int64_t start) {
    launch({start, start + 8}, "axpy", {start + 9, start + 11});
  };
  repeat(1001, 10, step);
  CHECK(advice() == Strings{"tiny-launches 8000000"});
  CHECK_HAS(evidence(), "1,001 of axpy");

  // The thread loses its core for a while.
  repeat(1001, 10, [&step](int64_t start) { step(start + start / 2500 * 50'000); });
  CHECK(advice() == Strings{"tiny-launches 8204000"});

  repeat(1001, 10, [this](int64_t start) {
    launch({start, start + 8}, "long", {start * 10 + 9, start * 10 + 108});
  });
  CHECK(advice().empty());
}

TEST_CASE_FIXTURE(Habits, "a copy is pageable, blocking or exposed, and only one of them") {
  const auto advice_on = [this](const std::string& memory, const std::string& function) {
    repeat(21, 2010, [&](int64_t start) {
      copy({start, start + 1000}, "HtoD (" + memory + " -> Device)", {start, start + 1000}, 1 << 20,
           function);
      launch({start + 1000, start + 1005}, "k", {start + 1010, start + 2010});
    });
    return advice();
  };
  CHECK(advice_on("Pageable", "cudaMemcpyAsync") == Strings{"pageable-copies 21000000"});
  CHECK_HAS(evidence(), "21 copies with pageable memory (21.0 MiB) took 21.0 ms");
  // The first copy has no kernel to hide behind.
  CHECK(advice_on("Pageable", "cudaMemcpy") == Strings{"blocking-copies 20000000"});
  CHECK(advice_on("Pinned", "cudaMemcpyAsync") == Strings{"exposed-copies 20000000"});
}

TEST_CASE_FIXTURE(Habits, "communication is exposed only where no compute runs") {
  const auto advice_on = [this](int64_t offset) {
    repeat(10, 1000 + offset, [&](int64_t start) {
      stream = 7;
      work("k", {start, start + 1000});
      stream = 8;
      work("ncclAllReduce", {start + offset + 200, start + offset + 1000});
    });
    return advice();
  };
  CHECK(advice_on(0).empty());
  CHECK(advice_on(500) == Strings{"exposed-communication 5000000"});
}

TEST_CASE_FIXTURE(Habits, "a long gap is one finding, about the device that lost most") {
  launch({0, 5}, "k", {5, 1000});
  call("cudaFree", {2000, 700'000});
  launch({800'990, 800'995}, "k", {801'000, 802'000});
  device = 1;
  launch({10, 15}, "k", {15, 201'000});
  launch({800'980, 800'985}, "k", {801'000, 802'000});
  CHECK(advice() == Strings{"device-gaps 800000000"});
  CHECK_HAS(evidence(),
            "idle for 800 ms from 0.001000 s, until cudaLaunchKernel; 698 ms of it in cudaFree");
  CHECK_HAS(evidence(), "the worst of 2 devices");
}

TEST_CASE_FIXTURE(Habits, "low use is not laid on a host that was early, or is unknown") {
  repeat(31, 1000, [this](int64_t start) {
    launch({start / 100, start / 100 + 5}, "k", {start + 500, start + 600});
  });
  CHECK(advice() == Strings{"low-utilisation 27000000"});
  CHECK_HAS(evidence(), "The work was launched");
  repeat(31, 1000, [this](int64_t start) { work("k", {start, start + 100}); });
  CHECK(advice() == Strings{"low-utilisation 27000000"});
  CHECK_HAS(evidence(), "Record the host's calls too");
}

TEST_CASE_FIXTURE(RealHabits, "an OpenCL program's planted fault comes first in its advice") {
  // This one also fills PoCL's cache, so that compiling does not dwarf the others' faults.
  CHECK(advice_on("healthy").front() == "nothing");
  CHECK(advice_on("syncs").front() == "needless-syncs");
  CHECK(advice_on("tiny").front() == "tiny-launches");
}

}  // namespace shim::test
