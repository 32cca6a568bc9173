// The analyses' tools against plain computations, on seeded random input.
#include <doctest/doctest.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "tools/groups.hpp"
#include "tools/histogram.hpp"
#include "tools/intervals.hpp"
#include "tools/longest.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

constexpr int64_t kEndNs = 2000;

// In order of their starts.
std::vector<Interval> random_intervals(std::mt19937& random, size_t count) {
  std::vector<Interval> intervals(count);
  for (Interval& interval : intervals) {
    interval.start_ns = static_cast<int64_t>(random() % (kEndNs - 100));
    interval.end_ns = interval.start_ns + static_cast<int64_t>(random() % 100);
  }
  std::ranges::sort(intervals, {}, &Interval::start_ns);
  return intervals;
}

bool covers(const std::vector<Interval>& intervals, int64_t moment_ns) {
  return std::ranges::any_of(intervals, [moment_ns](const Interval& each) {
    return each.start_ns <= moment_ns && moment_ns < each.end_ns;
  });
}

}  // namespace

TEST_CASE("a mean size is the nearest whole number") {
  CHECK(mean_of(15'999, 1000) == 16);
  CHECK(mean_of(4, 3) == 1);
  CHECK(mean_of(5, 2) == 3);
  CHECK(mean_of(7, 1) == 7);
  CHECK(mean_of(UINT64_MAX, 2) == uint64_t{1} << 63);
}

TEST_CASE("a histogram's percentiles are exact for a few values, and within 0.2% for many") {
  std::mt19937 random(1);
  for (const size_t count : {1, 100, 20'000}) {
    std::vector<int64_t> values(count);
    Histogram singly;
    for (int64_t& value : values) {
      value = static_cast<int64_t>(random() >> random() % 32);
      singly.add(value, 1);
    }
    Histogram at_once;
    at_once.add_each(values, std::identity());
    std::ranges::sort(values);
    for (const uint64_t percent : {1, 50, 90, 99, 100}) {
      const auto rank = static_cast<size_t>(std::ceil(static_cast<double>(count * percent) / 100));
      const int64_t exact = values[rank - 1];
      CHECK(std::abs(singly.percentile(percent) - exact) <= (count <= 100 ? 0 : exact / 500));
      CHECK(at_once.percentile(percent) == singly.percentile(percent));
    }
  }
  CHECK(Histogram().percentile(50) == 0);
}

TEST_CASE("merged histograms are one of all values, on both sides of the limit of exact ones") {
  std::mt19937 random(4);
  for (const auto& counts : {std::array{64, 64}, {64, 65}, {3, 500}, {500, 3}, {500, 500}}) {
    Histogram whole;
    std::array<Histogram, 2> parts;
    for (size_t part = 0; part < parts.size(); ++part) {
      for (int count = 0; count < counts.at(part); ++count) {
        const auto value = static_cast<int64_t>(random() >> random() % 16);
        whole.add(value, 1);
        parts.at(part).add(value, 1);
      }
    }
    parts[0].merge(parts[1]);
    CHECK(parts[0].deviation() == whole.deviation());
    for (const uint64_t percent : {1, 50, 90, 100}) {
      CHECK(parts[0].percentile(percent) == whole.percentile(percent));
    }
  }
}

TEST_CASE("the longest of several sets keep their order, and a rank decides among equals") {
  struct Item {
    Interval time;
  };
  std::vector<Item> items{{{9, 14}}, {{1, 2}}, {{2, 7}}, {{3, 20}}, {{7, 12}}};
  keep_longest(items, 3, [](const Item& item) { return item.time.start_ns; });
  std::vector<int64_t> starts(items.size());
  std::ranges::transform(items, starts.begin(), [](Item item) { return item.time.start_ns; });
  CHECK(starts == std::vector<int64_t>{2, 3, 7});
}

TEST_CASE("unions and overlaps of intervals agree with a count of each nanosecond") {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::vector<Interval> first = random_intervals(random, 30);
    const std::vector<Interval> second = random_intervals(random, 30);
    Coverage coverage;
    IntervalSet first_set;
    IntervalSet second_set;
    for (size_t index = 0; index < first.size(); ++index) {
      coverage.add(first[index]);
      first_set.add(first[index]);
      second_set.add(second[index]);
    }
    int64_t covered_ns = 0;
    int64_t shared_ns = 0;
    for (int64_t moment_ns = 0; moment_ns < kEndNs; ++moment_ns) {
      covered_ns += covers(first, moment_ns) ? 1 : 0;
      shared_ns += covers(first, moment_ns) && covers(second, moment_ns) ? 1 : 0;
    }
    CHECK(coverage.length_ns() == covered_ns);
    CHECK(first_set.overlap_ns(second_set) == shared_ns);
  }
}

TEST_CASE("the longest items stay, in bounded room") {
  struct Item {
    Interval time;
  };
  std::vector<int64_t> lengths(1000);
  std::iota(lengths.begin(), lengths.end(), 1);
  std::ranges::shuffle(lengths, std::mt19937(2));
  Longest<Item> longest(20);
  for (const int64_t length_ns : lengths) {
    if (longest.admits(length_ns)) {
      longest.add({{0, length_ns}});
    }
  }
  const std::vector<Item> kept = longest.take();
  CHECK(kept.size() <= 20);
  CHECK(std::ranges::count_if(kept, [](const Item& item) { return item.time.end_ns > 990; }) == 10);
}

TEST_CASE("items that have gone to the scratch file come back with the others of their key") {
  struct Item {
    uint64_t key;
    uint64_t value;
  };
  std::mt19937 random(3);
  Groups<Item> groups;
  std::map<uint64_t, uint64_t> expected;
  for (int count = 0; count < 20'000; ++count) {
    const Item item{random() % 10, random()};
    groups.add(item);
    expected[item.key] += item.value;
  }
  std::map<uint64_t, uint64_t> sums;
  groups.drain([&sums](std::span<Item> items) {
    CHECK_FALSE(sums.contains(items.front().key));
    for (const Item& item : items) {
      sums[items.front().key] += item.value;
    }
  });
  CHECK(sums == expected);
}

}  // namespace trace_analyzer
