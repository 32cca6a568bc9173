#include "device/spread.hpp"

#include <algorithm>
#include <cmath>

#include "tools/sums.hpp"

namespace trace_analyzer::device {

Spread::Spread(std::vector<int64_t> durations_ns) : count(durations_ns.size()) {
  if (count == 0) {
    return;
  }
  std::ranges::sort(durations_ns);
  long double exact_sum_ns = 0;
  for (const int64_t duration_ns : durations_ns) {
    add_capped(sum_ns, duration_ns);
    exact_sum_ns += static_cast<long double>(duration_ns);
  }
  const auto nearest_rank = [&](size_t percent) {
    return durations_ns[(count * percent + 99) / 100 - 1];
  };
  min_ns = durations_ns.front();
  mean_ns = std::llround(exact_sum_ns / static_cast<long double>(count));
  p50_ns = nearest_rank(50);
  p90_ns = nearest_rank(90);
  p99_ns = nearest_rank(99);
  max_ns = durations_ns.back();
}

void Spread::report(const shim::Report& report, uint32_t mean_flags) const {
  if (count != 0) {
    report.time({"min_ns", mean_flags}, min_ns);
    report.time({"mean_ns", mean_flags}, mean_ns);
    report.time({"p50_ns", SHIM_EXTRA}, p50_ns);
    report.time({"p90_ns", SHIM_EXTRA}, p90_ns);
    report.time({"p99_ns", SHIM_EXTRA}, p99_ns);
    report.time("max_ns", max_ns);
  }
}

}  // namespace trace_analyzer::device
