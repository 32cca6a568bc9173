#include <doctest/doctest.h>

#include "samples/reports.hpp"

namespace trace_analyzer::samples {
namespace {

// Two threads, with times in milliseconds and a sample for each.
struct SampledPair {
  static Time time_of(int64_t cpu_ms, int64_t spin_ms = 0) {
    return {static_cast<uint64_t>(cpu_ms), cpu_ms * 1'000'000, spin_ms * 1'000'000, 0};
  }

  void add_thread(const shim_track& track, const Time& time) {
    hotspots.threads.push_back({&track, time});
    hotspots.all += time;
  }

  int64_t stake_ms(int64_t run_ms) const {
    Advice advice;
    advise(advice, hotspots, run_ms * 1'000'000);
    REQUIRE(advice.all().size() == 1);
    return advice.all().front().stake_ns / 1'000'000;
  }

  shim_track first{};
  shim_track second{};
  WaitTally no_waits;
  Hotspots hotspots{Tally(), Idleness(no_waits)};
};

}  // namespace

TEST_CASE_FIXTURE(SampledPair, "other causes: a thread that spins for a timer has no stake") {
  add_thread(first, time_of(1000, 900));
  hotspots.unexplained_spins.push_back({{}, time_of(900, 900)});
  CHECK(stake_ms(1000) == 0);
  add_thread(second, time_of(1000));
  CHECK(stake_ms(1000) == 450);
}

TEST_CASE_FIXTURE(SampledPair, "other causes: a scalar loop beside a longer thread has no stake") {
  add_thread(first, time_of(600));
  add_thread(second, time_of(400));
  Loop loop{nullptr, 0};
  loop.scalar_float_instructions = 2;
  hotspots.loops.push_back({{"f", "m", "f.c", 1}, time_of(400), &loop, {{&second, time_of(400)}}});
  CHECK(stake_ms(600) == 0);
  CHECK(stake_ms(1000) == 120);
}

}  // namespace trace_analyzer::samples
