#include "report/amounts.hpp"

#include "support/profile.hpp"

namespace shim::compare {

TEST_CASE("an amount is read in the unit that its metric's key ends in") {
  CHECK(parse_amount("0.07 s", unit_of("p99_ns")) == 70'000'000);
  CHECK(parse_amount("250\u00a0\u00b5s", unit_of("elapsed_ms")) == 0.25);
  CHECK(parse_amount("1.5 KiB", unit_of("bytes")) == 1536);
  CHECK(parse_amount("2 MB/s", unit_of("read_bytes_per_s")) == 2e6);
  CHECK(parse_amount("85%", unit_of("load_balance")) == 0.85);
  CHECK(parse_amount(12, unit_of("calls")) == 12);

  CHECK_THROWS_WITH(parse_amount("5 MiB", unit_of("total_ns")),
                    R"(cannot use "5 MiB": the metric takes ns, us, ms, s, min, h)");
  CHECK_THROWS_WITH(parse_amount("5 ms", unit_of("calls")),
                    R"(cannot use "5 ms": the metric has no unit)");
  CHECK_THROWS_AS(parse_amount("1,5 ms", unit_of("total_ns")), Error);
  CHECK_THROWS_AS(parse_amount("1 ms + 2 ms", unit_of("total_ns")), Error);
}

TEST_CASE("a tolerance is a share of the baseline's size plus an amount") {
  const Tolerance tolerance = parse_tolerance("10% + 1 us", unit_of("total_ns"));
  CHECK(tolerance.limit(50'000, 1) == 56'000);
  CHECK(tolerance.limit(50'000, -1) == 44'000);
  CHECK(tolerance.limit(-50'000, 1) == -44'000);
  CHECK_THROWS_AS(parse_tolerance("-5%", unit_of("total_ns")), Error);
  CHECK_THROWS_WITH(parse_tolerance(0.1, unit_of("calls")),
                    R"(cannot use 0.1: for a share of the baseline, write "10%")");
}

TEST_CASE("an amount is shown rounded, or with every digit") {
  CHECK(show_amount(-1'254'000, unit_of("total_ns")) == "-1.25 ms");
  CHECK(show_amount(2.5, unit_of("elapsed_s")) == "2.50 s");
  CHECK(show_amount(1234567, unit_of("calls")) == "1,234,567");
  CHECK(show_amount(0.916, unit_of("load_balance")) == "91.6%");
  CHECK(exact_text(1e15) == "1000000000000000");
}

}  // namespace shim::compare
