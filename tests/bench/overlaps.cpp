// Exports of spans that are all open together, and so each need a row.
#include "bench.hpp"

namespace shim::test {

void bench_overlaps(Targets& targets) {
  constexpr int kFewSpans = 8000;
  const Sandbox box;
  for (const int count : {kFewSpans, 10 * kFewSpans}) {
    Strings spans;
    for (int index = 0; index < count; ++index) {
      spans.push_back(format(R"({{"ph":"X","name":"request","ts":{},"dur":{}}})", index, count));
    }
    box.write(std::to_string(count), "[" + join(spans, ",\n") + "]");
  }
  for (const char* name : {"json", "perfetto", "gaudi-json", "gaudi-csv", "hltv", "otf2"}) {
    const auto time_ns = [&](int count) {
      const std::string input = std::to_string(count);
      return measure_ctl(box, {"export", input, "--format", name, "-o", input + name}).time_ns;
    };
    targets.at_most(format("{}: time for a span, times that at a tenth", name),
                    time_ns(10 * kFewSpans) / time_ns(kFewSpans) / 10, kMostGrowth);
  }
}

}  // namespace shim::test
