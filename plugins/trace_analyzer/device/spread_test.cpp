#include "device/spread.hpp"

#include <doctest/doctest.h>

namespace trace_analyzer::device {

TEST_CASE("the spread of durations goes by nearest rank") {
  const Spread spread({70, 10, 100, 40, 20, 90, 30, 60, 50, 1005});
  CHECK(spread.sum_ns == 1475);
  CHECK(spread.min_ns == 10);
  CHECK(spread.mean_ns == 148);
  CHECK(spread.p50_ns == 50);
  CHECK(spread.p90_ns == 100);
  CHECK(spread.p99_ns == 1005);
  CHECK(spread.max_ns == 1005);
}

}  // namespace trace_analyzer::device
